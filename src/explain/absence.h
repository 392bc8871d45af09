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
    const struct question *so_far;
};

/* Its instructions, or else its run time in nanoseconds; or NAN. */
double thread_work(const struct thread_figures *thread);

/* Adds a question, and what each rule makes of it.
 *
 * A thread of another run only stands in for the missing one, as the least busy candidate. What is
 * excluded for it is excluded for all, but nothing about it is confirmed. */
void absence_explain(struct explanation *explanation, struct absence absence, bool is_stand_in,
                     struct sentence text);

#endif
