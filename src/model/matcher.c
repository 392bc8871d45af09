/* Tests records against a filter, and derives a prefilter from the literals in its pattern. */
#include <ctype.h>
#include <stdlib.h>

#include "name_term.h"
#include "weft/model/brief_text.h"

enum {
    MIN_LITERAL_DIGITS = 3
};

struct matcher {
    struct record_filter filter;
    const struct trace *trace;
    struct pattern *patterns[2]; /* or NULL */
    struct name_term function, pc, address;
    void *memo;
    bool tests_brief_text;
    bool hit_limit;
};

static bool is_one_word(const char *expression)
{
    while (isalnum((unsigned char)*expression) || *expression == '_')
        expression++;
    return !*expression;
}

struct matcher *matcher_new(const struct record_filter *filter, const struct trace *trace)
{
    struct matcher *matcher = memory_zeroed(1, sizeof *matcher);
    struct error ignored;
    matcher->filter = *filter;
    matcher->trace = trace;
    for (size_t i = 0; i < LENGTH(matcher->patterns); i++)
        matcher->patterns[i] = *filter->expressions[i].text
                                   ? record_filter_pattern(filter->expressions[i].text, &ignored)
                                   : NULL;
    /* A brief text has no word that the full text lacks, except a capture's spelled-out markers. */
    matcher->tests_brief_text =
        filter->matches_listing &&
        (trace_has(trace, CAP_RECORD_TIMES) || !is_one_word(filter->expressions[0].text) ||
         !is_one_word(filter->expressions[1].text));
    struct record_filter *own = &matcher->filter;
    struct interval function_pcs = ANY_INTERVAL;
    name_term_resolve(&matcher->function, trace, own->function.text, true, &function_pcs, &ignored);
    name_term_resolve(&matcher->pc, trace, own->pc_name.text, true, &own->pcs, &ignored);
    name_term_resolve(&matcher->address, trace, own->address_name.text, false, &own->addresses,
                      &ignored);
    own->pcs = (struct interval){ max_u64(own->pcs.first, function_pcs.first),
                                  min_u64(own->pcs.last, function_pcs.last) };
    own->matches_overlap |= matcher->address.ranges.count > 0;
    return matcher;
}

void matcher_free(struct matcher *matcher)
{
    if (!matcher)
        return;
    for (size_t i = 0; i < LENGTH(matcher->patterns); i++)
        pattern_free(matcher->patterns[i]);
    name_term_clear(&matcher->function);
    name_term_clear(&matcher->pc);
    name_term_clear(&matcher->address);
    free(matcher->memo);
    free(matcher);
}

void *matcher_memo(struct matcher *matcher, size_t size)
{
    if (!matcher->memo)
        matcher->memo = memory_zeroed(1, size);
    return matcher->memo;
}

static bool holds_known(struct interval interval, uint64_t value)
{
    return interval_is_any(interval) || (value != UNKNOWN && interval_holds(interval, value));
}

static bool is_in_scope(const struct matcher *matcher, const struct record *record)
{
    const struct scope *scope = &matcher->filter.scope;
    return scope_is_whole(scope) ||
           scope_has_record(scope, record,
                            clock_time(&matcher->trace->clock, record->timestamp, UNKNOWN));
}

static bool passes_data_address(const struct matcher *matcher, const struct record *record)
{
    const struct record_filter *filter = &matcher->filter;
    if (interval_is_any(filter->addresses))
        return true;
    uint64_t first = record->data_address;
    uint64_t last = filter->matches_overlap ? sat_add(first, sat_sub(record->size, 1)) : first;
    return first != UNKNOWN && first <= filter->addresses.last && last >= filter->addresses.first &&
           name_term_overlaps(&matcher->address, (struct interval){ first, last });
}

bool matcher_passes_record(const struct matcher *matcher, const struct record *record)
{
    const struct record_filter *filter = &matcher->filter;
    const struct interval pc = { record->pc, record->pc };
    return (trace_has(matcher->trace, CAP_INSTRUCTIONS) || is_in_scope(matcher, record)) &&
           holds_known(filter->pcs, record->pc) && passes_data_address(matcher, record) &&
           filter->kinds >> record->kind & 1 && name_term_overlaps(&matcher->function, pc) &&
           name_term_overlaps(&matcher->pc, pc);
}

static bool matches_name(const struct matcher *matcher, struct pattern *pattern,
                         const struct frame *frame)
{
    if (!frame->function && !frame->module)
        return false;
    return pattern_match(pattern, frame->function ? frame->function : module_name(frame->module)) ||
           (matcher->filter.matches_listing && !pattern_hit_limit(pattern) &&
            pattern_match(pattern, frame_text(frame).text));
}

/* Returns true if a pattern matches one of a record's texts, or is given up on one. */
static bool matches_text(const struct matcher *matcher, struct pattern *pattern,
                         const struct record *record, const char *text, const struct frame *frame)
{
    const struct snapshot *names = matcher->filter.thread_names;
    const char *thread = names ? brief_thread_name(names, record) : "";
    return pattern_match(pattern, text) || pattern_hit_limit(pattern) ||
           (*thread && pattern_match(pattern, thread)) || pattern_hit_limit(pattern) ||
           matches_name(matcher, pattern, frame) || pattern_hit_limit(pattern) ||
           (matcher->tests_brief_text &&
            pattern_match(pattern, brief_text(record, text, frame).text));
}

bool matcher_matches_frame(struct matcher *matcher, const struct frame *frame)
{
    for (size_t i = 0; i < LENGTH(matcher->patterns); i++) {
        struct pattern *pattern = matcher->patterns[i];
        if (pattern && (matches_name(matcher, pattern, frame) || pattern_hit_limit(pattern)))
            return true;
    }
    return false;
}

bool matcher_passes_text(struct matcher *matcher, const struct record *record, const char *text,
                         const struct frame *frame)
{
    if (!name_term_passes_frame(&matcher->function, frame) ||
        !name_term_passes_frame(&matcher->pc, frame))
        return false;
    for (size_t i = 0; i < LENGTH(matcher->patterns); i++) {
        struct pattern *pattern = matcher->patterns[i];
        if (pattern &&
            (!matches_text(matcher, pattern, record, text, frame) || pattern_hit_limit(pattern))) {
            matcher->hit_limit |= pattern_hit_limit(pattern);
            return false;
        }
    }
    return true;
}

bool matcher_hit_match_limit(const struct matcher *matcher)
{
    return matcher->hit_limit;
}

/* Returns false for options, verbs, quoting and comments, which change what the rest means. */
static bool is_plain(const char *expression)
{
    for (const char *at = expression; *at; at++) {
        if (at[0] == '(' && (at[1] == '*' || (at[1] == '?' && !strchr(":=!<>", at[2]))))
            return false;
        if (at[0] == '[' && at[1] == ':')
            return false;
        if (*at == '\\' && (!*++at || (isalnum((unsigned char)*at) && !strchr("dDsSwWbBhH", *at))))
            return false;
    }
    return true;
}

/* Skips a class, an escape, a counted repeat or any one character. */
static const char *skip_item(const char *at)
{
    if (*at == '\\')
        return at + 2;
    if (*at == '{')
        return at + 1 + strspn(at + 1, "0123456789, ") +
               (at[1 + strspn(at + 1, "0123456789, ")] == '}');
    if (*at != '[')
        return at + 1;
    at += 1 + (at[1] == '^');
    for (at += *at == ']'; *at && *at != ']';)
        at += *at == '\\' ? 2 : 1;
    return at + (*at == ']');
}

/* Sets `words` to literals, in lower case and between blanks, that every match of the first
 * alternative contains. It may miss some. Returns the other alternatives, or NULL after the
 * last. */
static const char *extract_literals(const char *expression, struct str512 *words)
{
    *words = (struct str512){ "" };
    if (!is_plain(expression))
        return NULL;
    int depth = 0;
    const char *at = expression;
    for (const char *next; *at && (*at != '|' || depth > 0); at = next) {
        next = skip_item(at);
        depth += (*at == '(') - (*at == ')');
        bool is_literal = depth == 0 && (*at == '\\' ? !isalnum((unsigned char)at[1])
                                                     : !strchr("^$.[]()|?*+{}", *at));
        bool is_optional = *next && strchr("?*{", *next);
        str512_append(words, "%c",
                      is_literal && !is_optional ? tolower((unsigned char)next[-1]) : ' ');
    }
    return *at ? at + 1 : NULL;
}

/* Finds the longest number among the pieces. Returns false if one cannot occur in a data record. */
static bool find_literal(char *pieces, const char *words, struct hex_literal *literal)
{
    static const char separators[] = " <+>"; /* as in "0x4010 <table+0x10>" */
    char *rest;
    *literal = (struct hex_literal){ 0 };
    for (const char *piece = strtok_r(pieces, separators, &rest); piece;
         piece = strtok_r(NULL, separators, &rest)) {
        const char *digits = piece + (strncmp(piece, "0x", 2) == 0 ? 2 : *piece == 'x');
        size_t count = strlen(digits);
        if (strstr(words, piece))
            continue;
        if (strspn(digits, "0123456789abcdef") < count)
            return false;
        if (count >= MIN_LITERAL_DIGITS && count <= 16 && 4 * count > literal->bits)
            *literal = (struct hex_literal){ strtoull(digits, NULL, 16), 4 * (unsigned)count,
                                             digits > piece };
    }
    return true;
}

struct address_prefilter matcher_address_prefilter(const struct matcher *matcher, const char *words)
{
    const struct record_filter *filter = &matcher->filter;
    struct address_prefilter prefilter = { .passes_none = true,
                                           .pcs = filter->pcs,
                                           .addresses = filter->addresses };
    const uint32_t data_kinds = (2U << RECORD_DFLUSH) - (1U << RECORD_READ);
    bool lacks_literal = false;
    for (const char *rest = filter->expressions[*filter->expressions[1].text != '\0'].text; rest;) {
        struct str512 pieces;
        struct hex_literal literal;
        rest = extract_literals(rest, &pieces);
        if (!find_literal(pieces.text, words, &literal))
            continue;
        prefilter.passes_none = false;
        lacks_literal |= literal.bits == 0 || prefilter.literal_count == LENGTH(prefilter.literals);
        if (!lacks_literal)
            prefilter.literals[prefilter.literal_count++] = literal;
    }
    prefilter.literal_count = lacks_literal ? 0 : prefilter.literal_count;
    prefilter.depends_on_text =
        filter->kinds & data_kinds && (prefilter.passes_none || prefilter.literal_count > 0);
    prefilter.passes_none |= !(filter->kinds & data_kinds);
    if (filter->matches_overlap) /* an entry's size has 16 bits */
        prefilter.addresses.first = sat_sub(prefilter.addresses.first, UINT16_MAX);
    return prefilter;
}

bool matcher_may_match_name(const struct matcher *matcher, const char *words, const char *name)
{
    char *more_words = memory_printf("%s %s", words, name);
    for (char *at = more_words; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    struct address_prefilter without = matcher_address_prefilter(matcher, words);
    struct address_prefilter with = matcher_address_prefilter(matcher, more_words);
    free(more_words);
    bool differs =
        with.passes_none != without.passes_none || with.literal_count != without.literal_count;
    for (size_t i = 0; i < with.literal_count && !differs; i++)
        differs = with.literals[i].digits != without.literals[i].digits ||
                  with.literals[i].bits != without.literals[i].bits ||
                  with.literals[i].is_prefix != without.literals[i].is_prefix;
    return differs;
}
