#include "phrases.h"

#include <stdlib.h>
#include <string.h>

#include "skim.h"

#define INLINED inline __attribute__((always_inline))

enum {
    FEWEST_PHRASES_LOG = 5,
    MOST_PHRASES_LOG = 15,
    USUAL_WORDS = 16, /* of text for a phrase */
};

/* Only what every use reads. A large program's phrases must still fit the L2 cache. */
struct phrase {
    uint64_t fixed; /* a bit for every four bytes of its entries that must match */
    uint64_t first_pc, next_pc;
    uint64_t return_address;
    uint8_t fetched, non_fetched, loads, stores, prefetches;
    uint8_t returns : 1, calls : 1; /* in this order */
    uint16_t number;                /* of its aftermath */
    unsigned char entries[];
};

/* The skim's state after a phrase. */
struct aftermath {
    struct expectation expected;
    struct annotated last_instruction;
    uint16_t late_reads, late_writes;
};

/* A bucket has two slots, the newer in its low half. A slot is
 *
 *     | the phrase's place in the text, 19 | more bits of its hash, 7 | its size in fours, 6 |
 */
enum {
    SIZE_BITS = 6,
    PLACE_SHIFT = SIZE_BITS + 7,
    SIZE_MASK = (1 << SIZE_BITS) - 1,
    TAG_MASK = (1 << PLACE_SHIFT) - 1 - SIZE_MASK,
    LONGEST_WORDS = (sizeof(struct phrase) + PHRASE_BYTES) / sizeof(uint64_t),
};

_Static_assert((uint64_t)USUAL_WORDS << MOST_PHRASES_LOG << PLACE_SHIFT <= UINT64_C(1) << 32,
               "a slot cannot reach all of the text");

struct phrasebook phrasebook_new(uint64_t bytes)
{
    size_t each = (1 + USUAL_WORDS) * sizeof(uint64_t) + sizeof(struct aftermath);
    unsigned log = MOST_PHRASES_LOG;
    while (log > FEWEST_PHRASES_LOG && each << log > bytes)
        log--;
    uint32_t capacity = UINT32_C(1) << log;
    return (struct phrasebook){
        .buckets = memory_zeroed(capacity, sizeof(uint64_t)),
        .shift = 64 - log,
        .text = memory_resize(NULL, capacity, USUAL_WORDS * sizeof(uint64_t)),
        .aftermaths = memory_resize(NULL, capacity, sizeof(struct aftermath)),
        .capacity = capacity,
        .text_size = 1, /* so that a free slot leads to nothing valid */
        .first_valid = 1,
    };
}

void phrasebook_clear(struct phrasebook *book)
{
    free(book->buckets);
    free(book->text);
    free(book->aftermaths);
}

uint64_t phrasebook_bytes(const struct phrasebook *book)
{
    return ((uint64_t)book->capacity + book->text_size) * sizeof(uint64_t) +
           book->count * sizeof(struct aftermath);
}

/* An entry's first eight bytes have its type and the low half of its value. */
static INLINED uint64_t hash_of(const unsigned char *at, unsigned entry_bytes)
{
    /* A marker gives a branch's target, and the next entry the branch. */
    uint64_t branch = little_endian(at + entry_bytes + 4, 4) & (0 - (uint64_t)(*at == TYPE_MARKER));
    return (little_endian(at, 8) + branch) * UINT64_C(0x9e3779b97f4a7c15);
}

static INLINED uint32_t tag_of(uint64_t hash)
{
    return (uint32_t)(hash >> (64 - MOST_PHRASES_LOG - PLACE_SHIFT)) & TAG_MASK;
}

/* The compiler turns this into whatever vectors the target has. */
static INLINED bool matches(const struct phrase *phrase, const unsigned char *at)
{
    typedef uint32_t vector __attribute__((vector_size(32)));
    const vector bits = { 1, 2, 4, 8, 16, 32, 64, 128 };
    vector differences = { 0 };
#pragma GCC unroll 6
    for (size_t i = 0; i < PHRASE_BYTES / sizeof(vector); i++) {
        vector found;
        vector wanted;
        memcpy(&found, at + i * sizeof(vector), sizeof found);
        memcpy(&wanted, phrase->entries + i * sizeof(vector), sizeof wanted);
        differences |=
            (vector)(found != wanted) & (uint32_t)(phrase->fixed >> i / 4 * 32) & bits << i % 4 * 8;
    }
    uint64_t quarters[4];
    memcpy(quarters, &differences, sizeof quarters);
    return (quarters[0] | quarters[1] | quarters[2] | quarters[3]) == 0;
}

static INLINED uint32_t find_slot(const struct phrasebook *book, uint64_t hash)
{
    uint64_t bucket = book->buckets[hash >> book->shift];
    /* Nearly always the newer, so a branch costs less than waiting for the comparison. */
    if (__builtin_expect_with_probability((bucket & TAG_MASK) == tag_of(hash), 1, 0.99))
        return (uint32_t)bucket;
    return (uint32_t)(bucket >> 32);
}

/* The hot loop. It has no branch that depends on the program, other than its end. */
static INLINED const unsigned char *follow(struct skim *skim, const unsigned char *at,
                                           const unsigned char *end, unsigned entry_bytes)
{
    struct stretch stretch = skim->stretch;
    uint64_t *open_calls = skim->open_calls;
    size_t depth = skim->open_call_count;
    uint64_t pc = phrase_opening(at, entry_bytes).value;
    const struct phrase *last = NULL;
    const struct phrasebook book = skim->phrases;
    while (end - at >= PHRASE_REACH) {
        uint32_t slot = find_slot(&book, hash_of(at, entry_bytes));
        const struct phrase *phrase = (const struct phrase *)(book.text + (slot >> PLACE_SHIFT));
        if (slot >> PLACE_SHIFT < book.first_valid || phrase->first_pc != pc ||
            !matches(phrase, at))
            break;
        stretch.fetched += phrase->fetched;
        stretch.non_fetched += phrase->non_fetched;
        stretch.loads += phrase->loads;
        stretch.stores += phrase->stores;
        stretch.prefetches += phrase->prefetches;
        stretch.returns += (uint16_t)(phrase->returns & (depth == 0));
        depth -= phrase->returns & (depth > 0);
        open_calls[depth] = phrase->return_address;
        depth += phrase->calls;
        pc = phrase->next_pc;
        at += (size_t)(slot & SIZE_MASK) * 4;
        last = phrase;
    }
    if (last) {
        const struct aftermath *aftermath = &skim->phrases.aftermaths[last->number];
        stretch.late_reads = aftermath->late_reads;
        stretch.late_writes = aftermath->late_writes;
        skim->stretch = stretch;
        skim->open_call_count = depth;
        skim->expected = aftermath->expected;
        skim->previous = aftermath->last_instruction;
    }
    return at;
}

#ifdef __x86_64__
__attribute__((target("avx2,bmi2"))) static const unsigned char *
follow_with_avx2(struct skim *skim, const unsigned char *at, const unsigned char *end)
{
    return follow(skim, at, end, WIDE_ENTRY_BYTES);
}
#endif

const unsigned char *phrases_follow(struct skim *skim, const unsigned char *at,
                                    const unsigned char *end)
{
    if (skim->phrases.revision != skim->book.revision) {
        skim->phrases.revision = skim->book.revision;
        skim->phrases.first_valid = skim->phrases.text_size;
    }
    if (skim->shard->entry_bytes == NARROW_ENTRY_BYTES)
        return follow(skim, at, end, NARROW_ENTRY_BYTES);
#ifdef __x86_64__

    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2"))
        return follow_with_avx2(skim, at, end);
#endif
    return follow(skim, at, end, WIDE_ENTRY_BYTES);
}

size_t phrase_extent(const unsigned char *at, unsigned entry_bytes)
{
    const uint64_t choices =
        TYPE_RANGE(TYPE_TAKEN_JUMP, TYPE_UNTAKEN_JUMP) | TYPES_INDIRECT | TYPE_BIT(TYPE_NO_FETCH);
    bool has_target = raw_is_marker(raw_load(at, entry_bytes), MARKER_BRANCH_TARGET);
    size_t first = has_target ? entry_bytes : 0;
    size_t extent = 0;
    uint64_t stoppers = 0; /* the instructions that it cannot go on with */
    for (size_t offset = first; offset <= PHRASE_BYTES; offset += entry_bytes) {
        struct raw raw = raw_load(at + offset, entry_bytes);
        if (offset > first && type_in(raw.type, TYPES_DATA))
            continue;
        extent = offset > first ? offset : 0;
        /* An encoding or a timestamp will not be there next time, when the phrase can be longer. */
        if (!type_in(raw.type, TYPES_INSTRUCTION) || raw.size == 0)
            return raw_is_marker(raw, MARKER_BRANCH_TARGET) ? extent : 0;
        if (type_in(raw.type, stoppers))
            break;
        stoppers |= type_in(raw.type, TYPES_CALL) ? choices | TYPES_CALL : choices;
        /* These do not say where they lead. */
        if (raw.type == TYPE_CONDITIONAL_JUMP || raw.type == TYPE_NO_FETCH ||
            (type_in(raw.type, TYPES_INDIRECT) && !has_target))
            stoppers = TYPES_INSTRUCTION;
    }
    return extent;
}

/* It takes the slot of the phrase that starts the same way, or else the older of its bucket. */
static struct phrase *add_phrase(struct phrasebook *book, uint64_t hash, size_t size)
{
    if (book->count == book->capacity ||
        book->text_size + LONGEST_WORDS > book->capacity * USUAL_WORDS) {
        memset(book->buckets, 0, book->capacity * sizeof *book->buckets);
        book->count = 0;
        book->text_size = book->first_valid = 1;
    }
    uint64_t *bucket = &book->buckets[hash >> book->shift];
    uint32_t kept = (uint32_t)((*bucket & TAG_MASK) == tag_of(hash) ? *bucket >> 32 : *bucket);
    *bucket = (uint64_t)kept << 32 | book->text_size << PLACE_SHIFT | tag_of(hash) | size / 4;
    struct phrase *phrase = (struct phrase *)(book->text + book->text_size);
    book->text_size += (uint32_t)((sizeof *phrase + size + 7) / 8);
    return phrase;
}

void phrases_learn(struct skim *skim, const unsigned char *at, size_t size,
                   const struct stretch *before)
{
    struct phrasebook *book = &skim->phrases;
    const struct stretch *after = &skim->stretch;
    unsigned entry_bytes = skim->shard->entry_bytes;
    struct phrase *phrase = add_phrase(book, hash_of(at, entry_bytes), size);
    *phrase = (struct phrase){
        .first_pc = phrase_opening(at, entry_bytes).value,
        .next_pc = skim->expected.pc,
        .fetched = (uint8_t)(after->fetched - before->fetched),
        .non_fetched = (uint8_t)(after->non_fetched - before->non_fetched),
        .loads = (uint8_t)(after->loads - before->loads),
        .stores = (uint8_t)(after->stores - before->stores),
        .prefetches = (uint8_t)(after->prefetches - before->prefetches),
        .number = (uint16_t)book->count,
    };
    memcpy(phrase->entries, at, PHRASE_BYTES); /* all that `matches` reads */
    for (size_t offset = 0; offset < size; offset += entry_bytes) {
        struct raw raw = raw_load(at + offset, entry_bytes);
        uint64_t fixed = type_in(raw.type, TYPES_DATA) ? 1 : (1U << entry_bytes / 4) - 1;
        phrase->fixed |= fixed << offset / 4;
        phrase->returns |= raw.type == TYPE_RETURN;
        phrase->calls |= type_in(raw.type, TYPES_CALL);
    }
    if (phrase->calls)
        phrase->return_address = skim->open_calls[skim->open_call_count - 1];
    book->aftermaths[book->count++] =
        (struct aftermath){ skim->expected, skim->previous, after->late_reads, after->late_writes };
}
