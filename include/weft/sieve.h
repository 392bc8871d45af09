/* Which records are wanted: by thread, cpu, time, type, address and text. */
#ifndef WEFT_SIEVE_H
#define WEFT_SIEVE_H

#include "weft/pattern.h"
#include "weft/position.h"

/* Both ends are in it. */
struct interval {
    uint64_t first, last;
};

#define ANY_INTERVAL ((struct interval){ 0, UNKNOWN })

static inline bool interval_holds(struct interval interval, uint64_t value)
{
    return value >= interval.first && value <= interval.last;
}

static inline bool interval_is_any(struct interval interval)
{
    return interval.first == 0 && interval.last == UNKNOWN;
}

/* A plain value. A record must pass all of it. */
struct sieve {
    int64_t tid, cpu;         /* or NO_ID */
    const struct table *runs; /* a schedule's, if they and not the trace say what ran on the cpu */
    struct interval times, pcs, addresses;
    struct word type;               /* or empty */
    struct sentence expressions[2]; /* that compile; or empty */
};

struct sieve sieve_of_all(void);

/* "0x400-0x4ff", "0x400+0x100" or "0x400". */
bool sieve_parse_addresses(const char *text, struct interval *interval);
bool sieve_parse_type(const char *text, struct word *type);
extern const char sieve_types[];

/* Narrows a sieve by terms such as thread:162, cpu:3, type:read, pc:RANGE, address:RANGE, from:POS
 * and to:POS, and then a pattern. */
bool sieve_parse(const char *text, const struct survey *survey, struct sieve *sieve,
                 struct error *error);

/* True if only a complete survey can apply it. */
bool sieve_needs_survey(const struct sieve *sieve, const struct trace *trace);

/* It ignores case unless the expression has a capital letter. */
struct pattern *sieve_pattern(const char *expression, struct error *error);

/* A sieve at work, on one thread. It judges what a record holds. Where the record is, in a trace
 * with slices, is for a course (search.h) to judge. */
struct mesh;

struct mesh *mesh_new(const struct sieve *sieve, const struct trace *trace);
void mesh_free(struct mesh *mesh);

/* Room for the trace's format to remember what has failed. It starts zeroed, and keeps its size. */
void *mesh_memo(struct mesh *mesh, size_t size);

/* The two steps; the first needs no text. */
bool mesh_passes_record(const struct mesh *mesh, const struct record *record);
bool mesh_passes_text(struct mesh *mesh, const char *text);

/* True once a pattern has taken too many steps on some text. */
bool mesh_has_run_away(const struct mesh *mesh);

/* What a mesh knows of data records ahead of time, so that most need no text. */
struct data_screen {
    bool passes_none;
    struct interval pcs, addresses;
    size_t clue_count; /* if not 0, one of them must be in the address or in the pc */
    struct hex_clue {
        uint64_t digits;
        unsigned bits;
        bool leads;
    } clues[8];
};

/* `words` are all that such a text has besides numbers, in small letters. */
struct data_screen mesh_data_screen(const struct mesh *mesh, const char *words);

static inline bool hex_clue_fits(const struct hex_clue *clue, uint64_t value)
{
    unsigned bits = (67U - (unsigned)__builtin_clzll(value | 1)) & ~3U;
    if (clue->leads)
        return bits >= clue->bits && value >> (bits - clue->bits) == clue->digits;
    for (uint64_t mask = UINT64_MAX >> (64 - clue->bits); bits >= clue->bits;
         bits -= 4, value >>= 4) {
        if ((value & mask) == clue->digits)
            return true;
    }
    return false;
}

/* False only if the record cannot pass. A clue has three digits, so a smaller size cannot hold it.
 */
static inline bool data_screen_passes(const struct data_screen *screen, uint64_t address,
                                      uint64_t pc, uint64_t size)
{
    if (screen->passes_none || !interval_holds(screen->addresses, address) ||
        !interval_holds(screen->pcs, pc))
        return false;
    for (size_t i = 0; i < screen->clue_count; i++) {
        if (hex_clue_fits(&screen->clues[i], address) || hex_clue_fits(&screen->clues[i], pc))
            return true;
    }
    return screen->clue_count == 0 || size >= 100;
}

#endif
