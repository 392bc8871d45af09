/* Two counts of instructions that are set against each other. Private to src/explain. */
#ifndef WEFT_EXPLAIN_DISPUTE_H
#define WEFT_EXPLAIN_DISPUTE_H

#include <math.h>

#include "rules.h"

#define NEAR 0.02       /* two runs of one program differ by about this much */
#define MINOR_SHARE 0.1 /* a cause of less of the gap than this does not account for it */

struct dispute {
    const struct explanation *explanation;
    const struct witness *counter, *reference;
    const char *name; /* of the counter's tool */
    double count;
    double total, user, kernel; /* the reference's; NAN if it does not say */
};

static inline bool is_near(double a, double b)
{
    return fabs(a - b) <= NEAR * fmax(a, b);
}

static inline bool is_hardware(const struct measurement *measurement)
{
    return measurement->tool == TOOL_PERF_STAT || measurement->tool == TOOL_VTUNE;
}

static inline struct word figure(double value)
{
    return text_figure(value, 0);
}

/* What the counter should have reached: the user instructions, as far as those are known. */
static inline double target(const struct dispute *dispute)
{
    return isnan(dispute->user) ? dispute->total : dispute->user;
}

static inline bool falls_short(const struct dispute *dispute)
{
    return dispute->count < target(dispute) && !is_near(dispute->count, target(dispute));
}

/* Marks a judgement as resting on the sizes of the two counts. */
static inline struct judgement by_counts(struct judgement judgement)
{
    judgement.rests_on_counts = true;
    return judgement;
}

static inline struct judgement nothing_is_lacking(const struct dispute *dispute)
{
    return by_counts(EXCLUDED("%s is not below the %s instructions: %s against %s", dispute->name,
                              isnan(dispute->user) ? "reference's" : "user",
                              figure(dispute->count).text, figure(target(dispute)).text));
}

/* True if a command starts with a shell, a script, or a program that only starts another. */
bool is_wrapper(const char *command);

/* The rules that concern processes and threads. */
struct judgement child_processes(const struct dispute *dispute);
struct judgement wrapper_script(const struct dispute *dispute);
struct judgement racing_counter(const struct dispute *dispute);
struct judgement shared_output(const struct dispute *dispute);

#endif
