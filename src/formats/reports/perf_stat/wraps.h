/* Joins the lines of perf stat that a mail has wrapped. */
#ifndef WEFT_REPORTS_PERF_STAT_WRAPS_H
#define WEFT_REPORTS_PERF_STAT_WRAPS_H

#include "../report_builder.h"

/* How -v begins a list of groups, as a regular expression. */
#define GROUPS_LEAD "^\\s*(?:adding|Parsing metric events)"

struct wrap_patterns *wrap_patterns_new(void);
void wrap_patterns_free(struct wrap_patterns *patterns);

/* The line at `*index` with those that belong to it, past which `*index` moves. The caller frees
 * it. */
char *stat_unwrap(struct wrap_patterns *patterns, const struct report_builder *builder,
                  size_t *index);

#endif
