/* Gathers a trace's findings: those of the scan, and those that need all of its streams. */
#ifndef WEFT_CHECK_H
#define WEFT_CHECK_H

#include "weft/diff.h"

struct report {
    struct findings findings;         /* sorted: the first violation is first */
    const char *skipped[CHECK_COUNT]; /* why a check does not apply, or NULL */
};

/* On a partial survey, only what the scan has found so far. */
void check_run(struct recording recording, struct report *report);
/* The same on a complete survey, for a caller that has no use for the schedule of its markers. */
void check_survey(const struct survey *survey, struct report *report);

/* Only the threads that the schedule files name and a complete survey lacks. */
void check_missing_shards(const struct survey *survey, struct findings *findings);

/* True for a thread's missing exit if that is the only sign of a cut between two records. */
bool check_tells_of_cut_file(const struct survey *survey, const struct finding *finding);

/* Adds a survey's own findings that say why it does not cover its whole input. */
void check_list_damage(const struct survey *survey, struct findings *findings);

void report_clear(struct report *report);

/* Whether a journal runs only what its recording has. `name` is that of its file. */
void check_journal_fits(const struct survey *survey, const struct journal *journal,
                        const char *name, struct findings *findings);

/* How many of the findings, from the first, are errors or warnings. */
size_t report_violations(const struct report *report);

#endif
