/* What `weft diff` prints for all but two schedules of one recording. */
#ifndef WEFT_CLI_DIFF_H
#define WEFT_CLI_DIFF_H

#include "output.h"
#include "weft/analysis/equality.h"

static inline const char *diff_side_key(enum side side)
{
    return side == SIDE_A ? "a" : "b";
}

/* Writes the key `equal`: true, false or null. */
static inline void diff_json_equality(struct json *json, enum equality equality)
{
    if (equality == EQUALITY_UNKNOWN)
        json_string(json, "equal", NULL);
    else
        json_bool(json, "equal", equality == EQUALITY_EQUAL);
}

static inline enum status diff_status(enum equality equality)
{
    if (equality == EQUALITY_UNKNOWN)
        return STATUS_TROUBLE;
    return equality == EQUALITY_EQUAL ? STATUS_CLEAN : STATUS_FOUND;
}

/* Begins a document with the keys that every diff has, but for `divergences`. */
struct json diff_begin_json(const struct diff_inputs *inputs, enum equality equality);

/* Two different runs, or two captures. */
void diff_write_threads(const struct invocation *invocation, const struct diff_inputs *inputs,
                        const struct comparison *comparison);

enum status diff_reports(const struct invocation *invocation, const struct diff_inputs *inputs);
enum status diff_addresses(const struct invocation *invocation, const struct diff_inputs *inputs);

#endif
