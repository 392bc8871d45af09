/* Explains why measurements of one program disagree.
 *
 * The measurements of all files are *inputs*. Where they disagree, or one lacks something, that is
 * a *discrepancy*. Each known cause of one is a rule, which gives a conclusion. */
#ifndef WEFT_ANALYSIS_EXPLAIN_H
#define WEFT_ANALYSIS_EXPLAIN_H

#include "weft/model/report.h"
#include "weft/model/snapshot.h"

struct explain_input {
    struct str512 name; /* of its file, and its line there if the file has several */
    const char *path;
    const struct measurement *measurement;
};

enum rule_verdict {
    VERDICT_CONFIRMED,
    VERDICT_CANNOT_TELL,
    VERDICT_EXCLUDED,
    VERDICT_COUNT,
};

struct conclusion {
    const char *cause;
    enum rule_verdict verdict;
    struct str512 evidence;
    char *next_step; /* a command that would settle it */
};

struct discrepancy {
    const char *topic;
    struct str512 text;
    int64_t tid;
    VECTOR(struct conclusion) conclusions;
};

/* The result of `weft explain`. Zeroed, it is empty. */
struct explanation {
    VECTOR(struct explain_input) inputs;
    VECTOR(struct discrepancy) discrepancies;
    VECTOR(struct str512) caveats;
    uint64_t omitted;           /* discrepancies that were left out, past the limit */
    struct report traces;       /* has the measurements that were made of snapshots */
    VECTOR(char *) name_blocks; /* of their threads, one for each snapshot */
    struct pager *pager; /* of those snapshots, with whose budget their threads are counted */
    uint64_t reserved_bytes;
};

/* Add the inputs. The report and the path must outlive the explanation. A snapshot need not, but
 * its pager must. */
void explanation_add_report(struct explanation *explanation, const char *path,
                            const struct report *report);
void explanation_add_snapshot(struct explanation *explanation, const char *path,
                              const struct snapshot *snapshot);

/* Finds the discrepancies and applies the rules, once all inputs are added. */
void explanation_conclude(struct explanation *explanation);
void explanation_clear(struct explanation *explanation);

/* Prints the instructions, the threads and the counter groups of all inputs, side by side. */
void explanation_print_inputs(const struct explanation *explanation, struct text_block *block);

const char *verdict_name(enum rule_verdict verdict);

struct missing_threads {
    const struct measured_thread **items; /* by tid */
    size_t count, capacity;
};

/* Returns the threads of the same program and run that a thread list has and a report lacks. The
 * caller frees `items`. */
struct missing_threads missing_threads_of(const struct measurement *report,
                                          const struct measurement *thread_list);

#endif
