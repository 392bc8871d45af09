/* Sieves as people type them. */
#include "weft/sieve.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

const char sieve_types[] =
    "ifetch, non-fetched, read, write, prefetch, iflush, dflush, marker, exit, invalid, entry, "
    "line, "
    "switch, switch-out, switch-in, wake-up, migration, runtime, sample, event, figure";

struct sieve sieve_of_all(void)
{
    return (struct sieve){ .tid = NO_ID,
                           .cpu = NO_ID,
                           .times = ANY_INTERVAL,
                           .pcs = ANY_INTERVAL,
                           .addresses = ANY_INTERVAL };
}

static const char *read_hex(const char *text, uint64_t *value)
{
    char *end;
    errno = 0;
    *value = strtoull(text, &end, 16);
    return isxdigit((unsigned char)*text) && errno == 0 ? end : NULL;
}

bool sieve_parse_addresses(const char *text, struct interval *interval)
{
    const char *rest = read_hex(text, &interval->first);
    interval->last = interval->first;
    if (!rest || !*rest)
        return rest;
    const char *end = strchr("-+", *rest) ? read_hex(rest + 1, &interval->last) : NULL;
    if (end && *rest == '+' &&
        (interval->last == 0 ||
         __builtin_add_overflow(interval->first, interval->last - 1, &interval->last)))
        return false;
    return end && !*end && interval->first <= interval->last;
}

bool sieve_parse_type(const char *text, struct word *type)
{
    *type = text_word("%.40s", text);
    return strstr(text_sentence(" %s,", sieve_types).text, text_word(" %.40s,", text).text);
}

static bool parse_time(const char *text, const struct survey *survey, uint64_t *time,
                       struct error *error)
{
    struct position position;
    if (!survey->complete)
        return error_set(error, "a time needs the whole trace to be read; try again then");
    return position_parse(text, &position, error) && position_time(&position, survey, time, error);
}

enum term {
    TERM_THREAD,
    TERM_CPU,
    TERM_TYPE,
    TERM_PC,
    TERM_ADDRESS,
    TERM_FROM,
    TERM_TO,
    TERM_COUNT,
};

static bool parse_term(enum term term, const char *value, const struct survey *survey,
                       struct sieve *sieve, struct error *error)
{
    if (term == TERM_THREAD || term == TERM_CPU)
        return text_parse_id(value, term == TERM_CPU ? "cpu" : "T",
                             term == TERM_CPU ? &sieve->cpu : &sieve->tid) ||
               error_set(error, "\"%s\" is not a number", value);
    if (term == TERM_TYPE)
        return sieve_parse_type(value, &sieve->type) ||
               error_set(error, "\"%s\" is not one of %s", value, sieve_types);
    if (term == TERM_FROM || term == TERM_TO)
        return parse_time(value, survey,
                          term == TERM_FROM ? &sieve->times.first : &sieve->times.last, error);
    return sieve_parse_addresses(value, term == TERM_PC ? &sieve->pcs : &sieve->addresses) ||
           error_set(error, "\"%s\" is not a range such as 0x401000-0x401fff or 0x401000+0x40",
                     value);
}

bool sieve_parse(const char *text, const struct survey *survey, struct sieve *sieve,
                 struct error *error)
{
    static const char *const leads[TERM_COUNT] = { "thread:",  "cpu:",  "type:", "pc:",
                                                   "address:", "from:", "to:" };

    for (;; text += strspn(text, " ")) {
        enum term term = 0;
        while (term < TERM_COUNT && strncmp(text, leads[term], strlen(leads[term])) != 0)
            term++;
        if (term == TERM_COUNT)
            break;
        text += strlen(leads[term]);
        if (!parse_term(term, text_word("%.*s", (int)lesser(strcspn(text, " "), 60), text).text,
                        survey, sieve, error))
            return false;
        text += strcspn(text, " ");
    }
    struct pattern *pattern = sieve_pattern(text, error);
    sieve->expressions[*sieve->expressions[0].text != '\0'] = text_sentence("%s", text);
    pattern_free(pattern);
    return pattern;
}

bool sieve_needs_survey(const struct sieve *sieve, const struct trace *trace)
{
    /* An old file may hold several threads, and a new one is named for its only one. */
    bool mixes_threads = trace->sharding == BY_CORE || trace->streams.count == 1;
    return trace_has_instructions(trace) &&
           (sieve->cpu != NO_ID || !interval_is_any(sieve->times) ||
            (sieve->tid != NO_ID && mixes_threads));
}

struct pattern *sieve_pattern(const char *expression, struct error *error)
{
    bool has_capital = false;
    for (const char *at = expression; *at; at += 1 + (*at == '\\' && at[1]))
        has_capital |= isupper((unsigned char)*at) != 0;
    if (strlen(expression) >= sizeof(struct sentence)) {
        error_set(error, "pattern \"%.40s...\": it is longer than %zu bytes", expression,
                  sizeof(struct sentence) - 1);
        return NULL;
    }
    return pattern_new(expression, has_capital ? 0 : PATTERN_ANY_CASE, error);
}
