/* The rules for a thread that a profile lacks. */
#ifndef WEFT_ANALYSIS_EXPLAIN_MISSING_THREAD_RULES_H
#define WEFT_ANALYSIS_EXPLAIN_MISSING_THREAD_RULES_H

#include "rules.h"

struct missing_thread {
    const struct explain_input *profile, *thread_list;
    const struct explain_input *summary;  /* of the same collection, or NULL */
    const struct measured_thread *thread; /* NULL if the list has only a number of threads */
    double expected;                      /* samples, or NAN */
    struct str512 basis;                  /* why that many are expected */
    double
        period_uncertainty; /* how many times longer than assumed the time between samples may be */
    const struct discrepancy *discrepancy;
};

/* Returns a thread's instructions, or else its run time in nanoseconds, or NAN. */
double thread_work(const struct measured_thread *thread);

/* Returns VTune's summary of the same collection as a profile: the one beside it in its file, or
 * else the only one of other files, if that can be of the same collection. NULL if there is
 * none. */
const struct explain_input *summary_of(const struct explanation *explanation,
                                       const struct explain_input *profile);

/* Adds a discrepancy, and what each rule makes of it.
 *
 * A thread of another run only stands in for the missing one, as the least busy candidate. Its
 * figures confirm and exclude nothing, since work may be spread differently in each run. */
void explain_missing_thread(struct explanation *explanation, struct missing_thread missing,
                            bool is_proxy, struct str512 text);

#endif
