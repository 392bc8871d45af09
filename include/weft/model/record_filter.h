/* Which records are wanted: by thread, cpu, time, type, address and text. */
#ifndef WEFT_MODEL_RECORD_FILTER_H
#define WEFT_MODEL_RECORD_FILTER_H

#include "weft/base/pattern.h"
#include "weft/model/position.h"

/* A plain value. A record must pass all of it. */
struct record_filter {
    int64_t tid, cpu;         /* or NO_ID */
    const struct table *runs; /* a schedule's, if they and not the trace say what ran on the cpu */
    struct interval times, pcs, addresses;
    uint32_t kinds;               /* 1 << kind for each that is wanted */
    struct str512 expressions[2]; /* that compile; or empty */
};

struct record_filter record_filter_of_all(void);

/* "0x400-0x4ff", "0x400+0x100" or "0x400". */
bool record_filter_parse_addresses(const char *text, struct interval *interval);

/* Narrows a filter by terms such as thread:162, cpu:3, type:read, pc:RANGE, address:RANGE, from:POS
 * and to:POS, and then a pattern. */
bool record_filter_parse(const char *text, const struct snapshot *snapshot,
                         struct record_filter *filter, struct error *error);

/* True if only a complete snapshot can apply it. */
bool record_filter_needs_snapshot(const struct record_filter *filter, const struct trace *trace);

/* It ignores case unless the expression has a capital letter. */
struct pattern *record_filter_pattern(const char *expression, struct error *error);

/* A filter at work, on one thread. It judges what a record holds. Where the record is, in a trace
 * with index entries, is for a course (search.h) to judge. */
struct matcher;

struct matcher *matcher_new(const struct record_filter *filter, const struct trace *trace);
void matcher_free(struct matcher *matcher);

/* Room for the trace's format to remember what has failed. It starts zeroed, and keeps its size. */
void *matcher_memo(struct matcher *matcher, size_t size);

/* The two steps; the first needs no text. */
bool matcher_passes_record(const struct matcher *matcher, const struct record *record);
bool matcher_passes_text(struct matcher *matcher, const char *text);

/* True once a pattern has taken too many steps on some text. */
bool matcher_hit_match_limit(const struct matcher *matcher);

/* What a matcher knows of data records ahead of time, so that most need no text. */
struct address_prefilter {
    bool passes_none;
    struct interval pcs, addresses;
    size_t literal_count; /* if not 0, one of them must be in the address or in the pc */
    struct hex_literal {
        uint64_t digits;
        unsigned bits;
        bool leads;
    } clues[8];
};

/* `words` are all that such a text has besides numbers, in small letters. */
struct address_prefilter matcher_address_prefilter(const struct matcher *matcher,
                                                   const char *words);

static inline bool hex_literal_fits(const struct hex_literal *literal, uint64_t value)
{
    unsigned bits = (67U - (unsigned)__builtin_clzll(value | 1)) & ~3U;
    if (literal->leads)
        return bits >= literal->bits && value >> (bits - literal->bits) == literal->digits;
    for (uint64_t mask = UINT64_MAX >> (64 - literal->bits); bits >= literal->bits;
         bits -= 4, value >>= 4) {
        if ((value & mask) == literal->digits)
            return true;
    }
    return false;
}

/* False only if the record cannot pass. A clue has three digits, so a smaller size cannot hold it.
 */
static inline bool address_prefilter_passes(const struct address_prefilter *screen,
                                            uint64_t address, uint64_t pc, uint64_t size)
{
    if (screen->passes_none || !interval_holds(screen->addresses, address) ||
        !interval_holds(screen->pcs, pc))
        return false;
    for (size_t i = 0; i < screen->literal_count; i++) {
        if (hex_literal_fits(&screen->clues[i], address) || hex_literal_fits(&screen->clues[i], pc))
            return true;
    }
    return screen->literal_count == 0 || size >= 100;
}

#endif
