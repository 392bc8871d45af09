/* A thread that a profile lacks. Private to src/explain. */
#ifndef WEFT_EXPLAIN_ABSENCE_H
#define WEFT_EXPLAIN_ABSENCE_H

#include "rules.h"

struct absence {
    const struct witness *profile, *roster;
    const struct witness *summary; /* of the same collection, or NULL */
    const struct thread_figures
        *thread;           /* the roster's; NULL if that only has a number of threads */
    double expected;       /* samples, or NAN */
    struct sentence basis; /* for that */
    double period_doubt;   /* how many times longer than assumed the time between samples may be */
    const struct question *so_far;
};

/* Its instructions, or else its run time in nanoseconds; or NAN. */
double thread_work(const struct thread_figures *thread);

/* VTune's summary of the same collection as a profile: the one beside it in its file, or else the
 * only one of other files, if that can be of the same collection. NULL if there is none. */
const struct witness *summary_of(const struct explanation *explanation,
                                 const struct witness *profile);

/* Adds a question, and what each rule makes of it.
 *
 * A thread of another run only stands in for the missing one, as the least busy candidate. Its
 * figures confirm and exclude nothing, since work may be spread differently in each run. */
void absence_explain(struct explanation *explanation, struct absence absence, bool is_stand_in,
                     struct sentence text);

#endif
