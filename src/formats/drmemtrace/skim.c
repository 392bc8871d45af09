#include "skim.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_PASSED_ENCODINGS = 1 << 18,
    MOST_ENTRIES = BLOCK_BYTES / NARROW_ENTRY_BYTES,
    UNCOUNTED = 1 << 30,        /* accesses that are expected of an instruction that is not known */
    INSTRUCTIONS_AT_START = 64, /* a restartable sequence may reach in from the part before */
    INSTRUCTIONS_AFTER_ODDITY = 2, /* an interrupt may come that long after `sti` */
};

_Static_assert(MOST_ENTRIES <= UINT16_MAX, "a stretch's counts would overflow");

#define ODD_FACTS (FACT_SYSCALL | FACT_ENABLES_INTERRUPTS | FACT_MALFORMED)

void skim_start(struct skim *skim, const struct shard *shard, uint64_t phrase_bytes)
{
    *skim = (struct skim){
        .shard = shard,
        .decoder = isa_open(shard_isa(shard)),
        .book = codebook_new(),
        .phrases = phrasebook_new(phrase_bytes),
        /* What a cache has filtered does not repeat. */
        .uses_phrases = !shard_has(shard, FILE_INSTRUCTIONS_FILTERED | FILE_DFILTERED),
        .expected = { .accesses = { UNCOUNTED, UNCOUNTED },
                      .watched_instructions = INSTRUCTIONS_AT_START,
                      .watches_next_record = true },
        .open_calls = memory_resize(NULL, MOST_ENTRIES, sizeof(uint64_t)),
    };
}

void skim_clear(struct skim *skim)
{
    free(skim->events.items);
    free(skim->open_calls);
    free(skim->passed.items);
    pc_set_clear(&skim->pcs);
    codebook_clear(&skim->book);
    phrasebook_clear(&skim->phrases);
    isa_close(skim->decoder);
}

uint64_t skim_bytes(const struct skim *skim)
{
    return skim->events.capacity * sizeof(struct event) + MOST_ENTRIES * sizeof *skim->open_calls +
           skim->passed.capacity * sizeof(struct encoding) + codebook_bytes(&skim->book) +
           phrasebook_bytes(&skim->phrases) + pc_set_bytes(&skim->pcs);
}

static void add_event(struct skim *skim, enum event_kind kind, struct annotated entry)
{
    skim->stretch.last_instruction = skim->previous;
    for (size_t i = 0; i < skim->open_call_count; i++) {
        VECTOR_PUSH(&skim->events,
                    (struct event){
                        skim->stretch, EVENT_OPEN_CALL, 1, { .raw.value = skim->open_calls[i] } });
        skim->stretch = (struct stretch){ 0 };
    }
    VECTOR_PUSH(&skim->events, (struct event){ skim->stretch, kind, 1, entry });
    skim->stretch = (struct stretch){ 0 };
    skim->open_call_count = 0;
}

/* The likeliest next PC. skim_instruction knows the other possibilities. */
static inline uint64_t successor(struct raw raw, struct facts facts, uint64_t target)
{
    if (type_in(raw.type, TYPES_INDIRECT))
        return target;
    if (type_in(raw.type,
                TYPES_BRANCH & ~(TYPE_BIT(TYPE_UNTAKEN_JUMP) | TYPE_BIT(TYPE_CONDITIONAL_JUMP))))
        return raw.value + (uint64_t)facts.displacement;
    return raw.value + raw.size;
}

static inline int32_t accesses_of(uint8_t count)
{
    return count == ANY_ACCESSES ? UNCOUNTED : count;
}

/* True unless some access is certainly missing. */
static inline bool is_satisfied(const int32_t *accesses)
{
    return (uint32_t)(accesses[TYPE_READ] - 1) >= ANY_ACCESSES &&
           (uint32_t)(accesses[TYPE_WRITE] - 1) >= ANY_ACCESSES;
}

static inline void follow_call_stack(struct skim *skim, struct raw raw)
{
    if (type_in(raw.type, TYPES_CALL))
        skim->open_calls[skim->open_call_count++] = raw.value + raw.size;
    else if (raw.type == TYPE_RETURN && skim->open_call_count > 0)
        skim->open_call_count--;
    else if (raw.type == TYPE_RETURN)
        skim->stretch.returns++;
}

static bool facts_equal(struct facts a, struct facts b)
{
    return a.displacement == b.displacement && a.flags == b.flags && a.reads == b.reads &&
           a.writes == b.writes;
}

/* Looks an instruction up, and gives it the encoding that came before it, if any. */
static struct code *look_up(struct skim *skim, struct raw raw)
{
    const struct shard *shard = skim->shard;
    struct code *code = codebook_obtain(&skim->book, raw.value, raw.size);
    uint8_t counted = code->facts.flags & CODE_COUNTED;
    if (skim->encoding.size > 0) {
        struct facts old = code->facts;
        bool fits = skim->encoding.size <= MAX_INSTRUCTION_BYTES &&
                    (skim->encoding.size == raw.size || shard_has(shard, FILE_REGDEPS));
        code->facts = fits ? isa_decode(skim->decoder, raw.value, skim->encoding.bytes,
                                        (size_t)skim->encoding.size)
                           : facts_unknown();
        code->facts.size = old.size;
        code->facts.flags |= counted | (fits ? CODE_ENCODED : 0);
        if (shard_has(shard, FILE_INSTRUCTIONS_FILTERED | FILE_DFILTERED | FILE_INSTRUCTION_ONLY))
            code->facts.reads = code->facts.writes = ANY_ACCESSES;
        skim->book.revision += old.flags & CODE_ENCODED && !facts_equal(old, code->facts);
        skim->encoding.pc = raw.value;
        if (!shard->container.is_zip && skim->passed.count < MOST_PASSED_ENCODINGS)
            VECTOR_PUSH(&skim->passed, skim->encoding);
        skim->stretch.encodings++;
        skim->encoding.size = 0;
    } else if (!shard_has(shard, FILE_ENCODINGS) || shard_has(shard, FILE_CORE_SHARDED)) {
        code->facts.flags |= CODE_ENCODED; /* that is, none is owed */
    }
    if (!counted && type_in(raw.type, TYPES_FETCHED)) {
        pc_set_add(&skim->pcs, raw.value);
        code->facts.flags |= CODE_COUNTED;
    }
    return code;
}

/* The steps that are fine although they do not lead to the likeliest PC. */
static bool is_other_plain_step(const struct skim *skim, struct raw raw)
{
    const struct annotated *previous = &skim->previous;
    if (shard_has(skim->shard, FILE_INSTRUCTIONS_FILTERED) ||
        (raw.type == TYPE_NO_FETCH && raw.value == previous->raw.value))
        return true;
    if (!type_in(previous->raw.type, TYPES_BRANCH) || previous->raw.type == TYPE_UNTAKEN_JUMP)
        return false;
    if (type_in(previous->raw.type, TYPES_INDIRECT))
        return skim->shard->version < VERSION_WITH_BRANCH_TARGETS;
    return !(previous->facts.flags & FACT_DIRECT_BRANCH) ||
           raw.value == previous->raw.value + (uint64_t)previous->facts.displacement;
}

static bool is_plain_step(const struct skim *skim, struct raw raw)
{
    return is_satisfied(skim->expected.accesses) &&
           (raw.value == skim->expected.pc || is_other_plain_step(skim, raw));
}

/* Whether the inspector must see an instruction for its own sake, and those after it too. */
static bool is_odd(const struct skim *skim, const struct annotated *instruction)
{
    uint32_t type = instruction->raw.type;
    uint8_t flags = instruction->facts.flags;
    if (flags & ODD_FACTS || !(flags & CODE_ENCODED) || type == TYPE_MAYBE_FETCH ||
        (type_in(type, TYPES_BRANCH & ~TYPES_INDIRECT) && flags & FACT_DECODED &&
         !(flags & FACT_DIRECT_BRANCH)))
        return true;
    if (skim->shard->version < VERSION_WITH_BRANCH_TARGETS)
        return false;
    if (shard_has(skim->shard, FILE_INSTRUCTIONS_FILTERED))
        return instruction->target != 0;
    return type == TYPE_CONDITIONAL_JUMP ||
           (type_in(type, TYPES_INDIRECT) && instruction->target == 0);
}

/* True while every instruction matters, because it is in a restartable sequence or leaves one. */
static bool follow_rseq(struct skim *skim, struct raw raw)
{
    if (!skim->in_rseq)
        return false;
    skim->rseq_start = skim->rseq_start ? skim->rseq_start : raw.value;
    if (raw.type != TYPE_NO_FETCH && (raw.value + raw.size == skim->rseq_end ||
                                      raw.value < skim->rseq_start || raw.value >= skim->rseq_end))
        skim->in_rseq = false;
    return true;
}

static void skim_instruction(struct skim *skim, struct raw raw)
{
    struct expectation *expected = &skim->expected;
    struct annotated instruction = { raw, look_up(skim, raw)->facts, 0 };
    if (type_in(raw.type, TYPES_INDIRECT)) {
        instruction.target = skim->branch_target;
        skim->branch_target = 0;
    }
    bool odd = is_odd(skim, &instruction);
    bool watched = follow_rseq(skim, raw) || expected->watched_instructions > 0 ||
                   expected->watches_next_record;
    if (odd || watched || !is_plain_step(skim, raw)) {
        add_event(skim, EVENT_ENTRY, instruction);
    } else {
        follow_call_stack(skim, raw);
        ++*(raw.type == TYPE_NO_FETCH ? &skim->stretch.non_fetched : &skim->stretch.fetched);
        skim->stretch.late_reads = skim->stretch.late_writes = 0;
    }
    skim->previous = instruction;
    *expected = (struct expectation){
        .pc = successor(raw, instruction.facts, instruction.target),
        .accesses = { accesses_of(instruction.facts.reads), accesses_of(instruction.facts.writes) },
        .watched_instructions =
            (unsigned)greater(odd ? INSTRUCTIONS_AFTER_ODDITY : 0,
                              capped_difference(expected->watched_instructions, 1)),
        .knows_instruction = true,
    };
}

static void skim_data(struct skim *skim, struct raw raw)
{
    struct expectation *expected = &skim->expected;
    struct stretch *stretch = &skim->stretch;
    int32_t *left = &expected->accesses[raw.type == TYPE_WRITE];
    bool is_judged = shard_has(skim->shard, FILE_ENCODINGS) &&
                     !shard_has(skim->shard, FILE_INSTRUCTIONS_FILTERED | FILE_DFILTERED);
    if (*left == 0 || expected->watches_next_record ||
        (is_judged && !expected->knows_instruction)) {
        add_event(skim, EVENT_ENTRY, (struct annotated){ .raw = raw });
    } else if (raw.type == TYPE_WRITE) {
        stretch->stores++;
        stretch->late_writes++;
    } else {
        ++*(raw.type == TYPE_READ ? &stretch->loads : &stretch->prefetches);
        stretch->late_reads++;
    }
    *left = *left > ANY_ACCESSES ? UNCOUNTED : *left - (*left > 0);
    expected->watches_next_record = false;
}

static void skim_other(struct skim *skim, struct raw raw)
{
    struct event *latest =
        skim->events.count > 0 ? &skim->events.items[skim->events.count - 1] : NULL;
    if (raw_is_marker(raw, MARKER_CORE_IDLE) && skim->expected.watches_next_record && latest &&
        latest->kind == EVENT_ENTRY && raw_is_marker(latest->entry.raw, MARKER_CORE_IDLE)) {
        latest->repeats++;
        return;
    }
    add_event(skim, EVENT_ENTRY, (struct annotated){ .raw = raw, .facts = facts_unknown() });
    skim->expected.watches_next_record = true;
    skim->expected.watched_instructions += skim->expected.watched_instructions == 0;
    /* The inspector's current instruction may no longer be the skim's. */
    skim->expected.knows_instruction = false;
    if (raw_is_marker(raw, MARKER_RSEQ_ENTRY)) {
        skim->rseq_start = 0;
        skim->rseq_end = raw.value;
        skim->in_rseq = true;
    }
}

/* Takes any valid entry. */
static void skim_entry(struct skim *skim, struct raw raw)
{
    if (type_in(raw.type, TYPES_INSTRUCTION | TYPE_BIT(TYPE_MAYBE_FETCH))) {
        if (raw.size > 0)
            skim_instruction(skim, raw);
    } else if (type_in(raw.type, TYPES_DATA) && !raw_is_zeros(raw)) {
        skim_data(skim, raw);
    } else if (raw.type == TYPE_ENCODING) {
        encoding_extend(&skim->encoding, raw);
    } else if (raw_is_marker(raw, MARKER_BRANCH_TARGET)) {
        skim->branch_target = raw.value;
    } else {
        skim_other(skim, raw);
    }
}

static bool is_at_ease(const struct skim *skim)
{
    const struct expectation *expected = &skim->expected;
    return expected->watched_instructions == 0 && !expected->watches_next_record &&
           expected->knows_instruction && skim->encoding.size == 0 && !skim->in_rseq &&
           skim->branch_target == 0 && is_satisfied(expected->accesses);
}

/* Takes a phrase's worth of entries one by one, and keeps them as a phrase if all were plain. */
static const unsigned char *learn_phrase(struct skim *skim, const unsigned char *at)
{
    unsigned entry_bytes = skim->shard->entry_bytes;
    size_t size = phrase_extent(at, entry_bytes);
    size_t events = skim->events.count;
    uint64_t revision = skim->book.revision;
    struct stretch before = skim->stretch;
    for (size_t offset = 0; offset < size; offset += entry_bytes)
        skim_entry(skim, raw_load(at + offset, entry_bytes));
    if (size > 0 && skim->events.count == events && skim->book.revision == revision &&
        is_at_ease(skim))
        phrases_learn(skim, at, size, &before);
    return at + size;
}

/* Returns the first entry that it has not taken. */
static const unsigned char *skim_phrases(struct skim *skim, const unsigned char *at,
                                         const unsigned char *end)
{
    while (end - at >= PHRASE_REACH && is_at_ease(skim) &&
           is_plain_step(skim, phrase_opening(at, skim->shard->entry_bytes))) {
        const unsigned char *start = at;
        if ((at = phrases_follow(skim, at, end)) == start && (at = learn_phrase(skim, at)) == start)
            break;
    }
    return at;
}

void skim_block(struct skim *skim, struct blocks *blocks)
{
    const unsigned char *end = blocks->bytes + blocks->size;
    skim->events.count = 0;
    for (const unsigned char *at = blocks->bytes; at < end; at += blocks->entry_bytes) {
        if (skim->uses_phrases && (at = skim_phrases(skim, at, end)) == end)
            break;
        struct raw raw = raw_load(at, blocks->entry_bytes);
        if (raw_is_valid(raw, blocks->entry_bytes))
            skim_entry(skim, raw);
        else if (blocks_tolerate_invalid(blocks))
            skim_other(skim, raw);
        else
            break;
    }
    add_event(skim, EVENT_NONE, (struct annotated){ 0 });
}
