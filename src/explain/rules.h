/* What the tables of rules share. A rule claims no more than the files show. */
#ifndef WEFT_EXPLAIN_RULES_H
#define WEFT_EXPLAIN_RULES_H

#include "weft/explain.h"

struct judgement {
    enum ruling ruling;
    struct sentence evidence;
    bool rests_on_counts; /* so it does not hold if one of them is incomplete */
};

static inline struct judgement judged(enum ruling ruling, struct sentence evidence)
{
    return (struct judgement){ ruling, evidence, false };
}

#define CONFIRMED(...) judged(RULING_CONFIRMED, text_sentence(__VA_ARGS__))
#define EXCLUDED(...) judged(RULING_EXCLUDED, text_sentence(__VA_ARGS__))
#define CANNOT_TELL(...) judged(RULING_CANNOT_TELL, text_sentence(__VA_ARGS__))

/* NULL if there are too many already. It is valid until the next is added. */
struct question *question_add(struct explanation *explanation, const char *topic, int64_t tid,
                              struct sentence text);

/* In `step`, the PROGRAM of "-- PROGRAM" becomes the command that `about` has measured, or else
 * that of any witness; it stays if none names one. */
void question_conclude(const struct explanation *explanation, struct question *question,
                       const char *cause, struct judgement judgement, const char *step,
                       const struct measurement *about);

/* The next witness after `after`, or the first if that is NULL, that comes from this tool. */
const struct witness *witness_by(const struct explanation *explanation, enum tool tool,
                                 const struct witness *after);

#define FOR_EACH_WITNESS(each, explanation, tool) \
    for (const struct witness *(each) = NULL; ((each) = witness_by(explanation, tool, each));)

/* "4.2%". */
struct word percent_text(double share);

void ask_about_instructions(struct explanation *explanation);
void ask_about_threads(struct explanation *explanation);
void ask_about_counters(struct explanation *explanation);

#endif
