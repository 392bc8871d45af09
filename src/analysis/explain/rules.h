/* Declarations shared by the tables of rules. A rule claims no more than the files show. */
#pragma once

#include "weft/analysis/explain.h"

struct rule_result {
    enum rule_verdict verdict;
    struct str512 evidence;
    bool depends_on_counts; /* the verdict does not hold if a count is incomplete */
};

/* Returns a verdict with its evidence. */
struct rule_result rule_result(enum rule_verdict verdict, const char *format, ...)
    PRINTF_LIKE(2, 3);

#define CONFIRMED(...) rule_result(VERDICT_CONFIRMED, __VA_ARGS__)
#define EXCLUDED(...) rule_result(VERDICT_EXCLUDED, __VA_ARGS__)
#define CANNOT_TELL(...) rule_result(VERDICT_CANNOT_TELL, __VA_ARGS__)

/* These give the verdict "cannot tell" unless the condition holds. */
#define CONFIRMED_IF(holds, ...) \
    rule_result((holds) ? VERDICT_CONFIRMED : VERDICT_CANNOT_TELL, __VA_ARGS__)
#define EXCLUDED_IF(holds, ...) \
    rule_result((holds) ? VERDICT_EXCLUDED : VERDICT_CANNOT_TELL, __VA_ARGS__)

/* Adds a discrepancy, which is valid until the next is added. Returns NULL if there are too
 * many. */
struct discrepancy *discrepancy_add(struct explanation *explanation, const char *topic, int64_t tid,
                                    struct str512 text);

/* Adds a conclusion. In `step`, the PROGRAM of "-- PROGRAM" is replaced by the command that `about`
 * measured, or else by any input's command, if there is one. */
void discrepancy_conclude(const struct explanation *explanation, struct discrepancy *discrepancy,
                          const char *cause, struct rule_result result, const char *step,
                          const struct measurement *about);

/* Returns the next input after `after`, or the first if that is NULL, that comes from this tool. */
const struct explain_input *next_input(const struct explanation *explanation, enum tool tool,
                                       const struct explain_input *after);

#define FOR_EACH_INPUT(each, explanation, tool) \
    for (const struct explain_input *(each) = NULL; ((each) = next_input(explanation, tool, each));)

/* Formats a share as "4.2%". */
struct str64 percent_text(double share);

void explain_instruction_counts(struct explanation *explanation);
void explain_missing_threads(struct explanation *explanation);
void explain_uncounted_events(struct explanation *explanation);
