/* Regular expressions with named groups, through PCRE2. A pattern belongs to one thread. */
#pragma once

#include "weft/base/error.h"
#include "weft/base/text.h"

enum pattern_option {
    PATTERN_ANY_CASE = 1 << 0,
    PATTERN_SPACED = 1 << 1, /* blanks in the expression are only layout */
};

struct pattern;

struct pattern *pattern_new(const char *expression, unsigned options, struct error *error);

/* Compiles an expression that is part of the program, and so cannot fail. */
__attribute__((returns_nonnull)) struct pattern *pattern_new_builtin(const char *expression,
                                                                     unsigned options);
void pattern_free(struct pattern *pattern);

/* Compile and free an array of the program's own expressions. */
void patterns_compile(struct pattern **patterns, const char *const *expressions, size_t count,
                      unsigned options);
void patterns_free(struct pattern **patterns, size_t count);

/* Match a subject, which must last for as long as its groups are asked for. */
bool pattern_match(struct pattern *pattern, const char *subject);
bool pattern_match_from(struct pattern *pattern, const char *subject, size_t offset);

/* Matches a subject against a constant of the program. Returns the pattern, for its groups, or NULL
 * if it does not match. An expression is compiled on its first use and cached by its address, until
 * the same thread calls pattern_clear_cache. */
const struct pattern *pattern_search(const char *expression, const char *subject);
void pattern_clear_cache(void);

/* Returns true if the latest match was given up, since it took too many steps or too much memory.
 * Whether the subject matches is then unknown, and the caller must not take it for a subject that
 * does not.
 */
bool pattern_hit_limit(const struct pattern *pattern);

/* The matches that the calling thread has given up, of any pattern. A parser with many patterns
 * compares the count before and after its work, instead of asking each. */
struct limit_hits {
    uint64_t count;
    struct str64 latest; /* the start of its subject, without leading blanks */
};

struct limit_hits pattern_limit_hits(void);

/* Return the offsets of the latest match in its subject. */
size_t pattern_match_start(const struct pattern *pattern);
size_t pattern_match_end(const struct pattern *pattern);

bool pattern_has_group(const struct pattern *pattern, const char *name);
size_t pattern_count_named_groups(const struct pattern *pattern);

/* Copies a group of the latest match. Returns false if that has no such group, or did not use it.
 */
bool pattern_group(const struct pattern *pattern, const char *name, struct str512 *text);

/* Returns a group of the latest match, or an empty string. */
struct str512 pattern_text(const struct pattern *pattern, const char *name);

/* Returns a group at any length, or NULL. The caller frees it. */
char *pattern_copy(const struct pattern *pattern, const char *name);
