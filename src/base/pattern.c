#include "weft/base/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <stdlib.h>

#include "weft/base/map.h"

enum {
    BACKTRACKING_KIB = 64 * 1024 /* the most heap memory for one match */
};

struct pattern {
    pcre2_code *code;
    pcre2_match_data *match;
    pcre2_match_context *limits;
    unsigned uses;
    int outcome; /* of the latest match */
};

static _Thread_local struct limit_hits limit_hits;
static _Thread_local struct map cache = { .value_size = sizeof(struct pattern *) };

struct pattern *pattern_new(const char *expression, unsigned options, struct error *error)
{
    int failure;
    PCRE2_SIZE offset;
    uint32_t flags = (options & PATTERN_ANY_CASE ? PCRE2_CASELESS : 0) |
                     (options & PATTERN_SPACED ? PCRE2_EXTENDED : 0);
    pcre2_code *code = pcre2_compile((PCRE2_SPTR)expression, PCRE2_ZERO_TERMINATED, flags, &failure,
                                     &offset, NULL);
    if (!code) {
        PCRE2_UCHAR cause[256];
        pcre2_get_error_message(failure, cause, sizeof cause);
        error_set(error, "pattern \"%s\", at character %zu: %s", expression, offset + 1,
                  (const char *)cause);
        return NULL;
    }
    struct pattern *pattern = memory_zeroed(1, sizeof *pattern);
    pattern->code = code;
    pattern->match = pcre2_match_data_create_from_pattern(code, NULL);
    pattern->limits = pcre2_match_context_create(NULL);
    if (!pattern->match || !pattern->limits)
        memory_fail("out of memory");
    pcre2_set_heap_limit(pattern->limits, BACKTRACKING_KIB);
    return pattern;
}

struct pattern *pattern_new_builtin(const char *expression, unsigned options)
{
    struct error error;
    struct pattern *pattern = pattern_new(expression, options, &error);
    if (!pattern)
        memory_fail(error.message);
    return pattern;
}

void pattern_free(struct pattern *pattern)
{
    if (!pattern)
        return;
    pcre2_match_data_free(pattern->match);
    pcre2_match_context_free(pattern->limits);
    pcre2_code_free(pattern->code);
    free(pattern);
}

void patterns_compile(struct pattern **patterns, const char *const *expressions, size_t count,
                      unsigned options)
{
    for (size_t i = 0; i < count; i++)
        patterns[i] = pattern_new_builtin(expressions[i], options);
}

void patterns_free(struct pattern **patterns, size_t count)
{
    for (size_t i = 0; i < count; i++)
        pattern_free(patterns[i]);
}

bool pattern_match(struct pattern *pattern, const char *subject)
{
    return pattern_match_from(pattern, subject, 0);
}

static int run_match(struct pattern *pattern, const char *subject, size_t offset, uint32_t options)
{
    return pcre2_match(pattern->code, (PCRE2_SPTR)subject, PCRE2_ZERO_TERMINATED, offset, options,
                       pattern->match, pattern->limits);
}

bool pattern_match_from(struct pattern *pattern, const char *subject, size_t offset)
{
    enum {
        USES_WORTH_COMPILING = 200
    };
    if (pattern->uses <= USES_WORTH_COMPILING && pattern->uses++ == USES_WORTH_COMPILING)
        pcre2_jit_compile(pattern->code, PCRE2_JIT_COMPLETE);
    pattern->outcome = run_match(pattern, subject, offset, 0);
    /* Compiled code backtracks on a stack of 32 KiB. The interpreter uses the heap. */
    if (pattern->outcome == PCRE2_ERROR_JIT_STACKLIMIT)
        pattern->outcome = run_match(pattern, subject, offset, PCRE2_NO_JIT);
    if (pattern->outcome == PCRE2_ERROR_NOMEMORY)
        memory_fail("out of memory");
    if (pattern_hit_limit(pattern)) {
        limit_hits.count++;
        limit_hits.latest = str64_printf("%s", text_excerpt(subject, 40).text);
    }
    return pattern->outcome > 0;
}

const struct pattern *pattern_search(const char *expression, const char *subject)
{
    struct pattern **pattern = map_get_or_add(&cache, (uintptr_t)expression, NULL);
    if (!*pattern)
        *pattern = pattern_new_builtin(expression, 0);
    return pattern_match(*pattern, subject) ? *pattern : NULL;
}

void pattern_clear_cache(void)
{
    for (size_t i = 0; i < cache.count; i++)
        pattern_free(*(struct pattern **)map_value(&cache, i));
    map_clear(&cache);
}

struct limit_hits pattern_limit_hits(void)
{
    return limit_hits;
}

bool pattern_hit_limit(const struct pattern *pattern)
{
    return pattern->outcome < 0 && pattern->outcome != PCRE2_ERROR_NOMATCH;
}

size_t pattern_match_start(const struct pattern *pattern)
{
    return pcre2_get_ovector_pointer(pattern->match)[0];
}

size_t pattern_match_end(const struct pattern *pattern)
{
    return pcre2_get_ovector_pointer(pattern->match)[1];
}

bool pattern_has_group(const struct pattern *pattern, const char *name)
{
    return pcre2_substring_number_from_name(pattern->code, (PCRE2_SPTR)name) !=
           PCRE2_ERROR_NOSUBSTRING;
}

size_t pattern_count_named_groups(const struct pattern *pattern)
{
    uint32_t count = 0;
    pcre2_pattern_info(pattern->code, PCRE2_INFO_NAMECOUNT, &count);
    return count;
}

bool pattern_group(const struct pattern *pattern, const char *name, struct str512 *text)
{
    PCRE2_SIZE size = sizeof text->text;
    int status = pcre2_substring_copy_byname(pattern->match, (PCRE2_SPTR)name,
                                             (PCRE2_UCHAR *)text->text, &size);
    if (status != PCRE2_ERROR_NOMEMORY)
        return status == 0;
    char *whole = pattern_copy(pattern, name);
    *text = str512_printf("%s", whole);
    free(whole);
    return true;
}

char *pattern_copy(const struct pattern *pattern, const char *name)
{
    PCRE2_SIZE size;
    if (pcre2_substring_length_byname(pattern->match, (PCRE2_SPTR)name, &size) != 0)
        return NULL;
    char *text = memory_resize(NULL, ++size, 1);
    pcre2_substring_copy_byname(pattern->match, (PCRE2_SPTR)name, (PCRE2_UCHAR *)text, &size);
    return text;
}

struct str512 pattern_text(const struct pattern *pattern, const char *name)
{
    struct str512 text;
    return pattern_group(pattern, name, &text) ? text : (struct str512){ "" };
}
