#include "prescan.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_PASSED_ENCODINGS = 1 << 18,
    MAX_ENTRIES = BLOCK_BYTES / NARROW_ENTRY_BYTES,
    UNCOUNTED = 1 << 30,        /* accesses that are expected of an instruction that is not known */
    INSTRUCTIONS_AT_START = 64, /* a restartable sequence may reach in from the part before */
    INSTRUCTIONS_AFTER_ODDITY = 2, /* an interrupt may come that long after `sti` */
};

_Static_assert(MAX_ENTRIES <= UINT16_MAX, "a stretch's counts would overflow");

#define ODD_INSTR_FLAGS (INSTR_SYSCALL | INSTR_ENABLES_INTERRUPTS | INSTR_MALFORMED)

void prescan_start(struct prescan *prescan, const struct shard *shard, uint64_t cached_block_bytes)
{
    *prescan = (struct prescan){
        .shard = shard,
        .decoder = isa_open(shard_isa(shard)),
        .book = decode_cache_new(),
        .cached_blocks = block_cache_new(cached_block_bytes),
        /* What a cache has filtered does not repeat. */
        .uses_block_cache = !shard_has(shard, FILE_INSTRUCTIONS_FILTERED | FILE_DFILTERED),
        .expected = { .accesses = { UNCOUNTED, UNCOUNTED },
                      .watched_instructions = INSTRUCTIONS_AT_START,
                      .watches_next_record = true },
        .open_calls = memory_resize(NULL, MAX_ENTRIES, sizeof(uint64_t)),
    };
}

void prescan_clear(struct prescan *prescan)
{
    free(prescan->events.items);
    free(prescan->open_calls);
    free(prescan->passed.items);
    pc_set_clear(&prescan->pcs);
    decode_cache_clear(&prescan->book);
    block_cache_clear(&prescan->cached_blocks);
    isa_close(prescan->decoder);
}

uint64_t prescan_bytes(const struct prescan *prescan)
{
    return prescan->events.capacity * sizeof(struct event) +
           MAX_ENTRIES * sizeof *prescan->open_calls +
           prescan->passed.capacity * sizeof(struct encoding) + decode_cache_bytes(&prescan->book) +
           block_cache_bytes(&prescan->cached_blocks) + pc_set_bytes(&prescan->pcs);
}

static void add_event(struct prescan *prescan, enum event_kind kind, struct annotated entry)
{
    prescan->stretch.last_instruction = prescan->previous;
    for (size_t i = 0; i < prescan->open_call_count; i++) {
        VECTOR_PUSH(&prescan->events, (struct event){ prescan->stretch,
                                                      EVENT_OPEN_CALL,
                                                      1,
                                                      { .raw.value = prescan->open_calls[i] } });
        prescan->stretch = (struct stretch){ 0 };
    }
    VECTOR_PUSH(&prescan->events, (struct event){ prescan->stretch, kind, 1, entry });
    prescan->stretch = (struct stretch){ 0 };
    prescan->open_call_count = 0;
}

/* The likeliest next PC. prescan_instruction knows the other possibilities. */
static inline uint64_t successor(struct raw raw, struct instr_info info, uint64_t target)
{
    if (type_in(raw.type, TYPES_INDIRECT))
        return target;
    if (type_in(raw.type,
                TYPES_BRANCH & ~(TYPE_BIT(TYPE_UNTAKEN_JUMP) | TYPE_BIT(TYPE_CONDITIONAL_JUMP))))
        return raw.value + (uint64_t)info.displacement;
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

static inline void follow_call_stack(struct prescan *prescan, struct raw raw)
{
    if (type_in(raw.type, TYPES_CALL))
        prescan->open_calls[prescan->open_call_count++] = raw.value + raw.size;
    else if (raw.type == TYPE_RETURN && prescan->open_call_count > 0)
        prescan->open_call_count--;
    else if (raw.type == TYPE_RETURN)
        prescan->stretch.returns++;
}

static bool instr_info_equal(struct instr_info a, struct instr_info b)
{
    return a.displacement == b.displacement && a.flags == b.flags && a.reads == b.reads &&
           a.writes == b.writes;
}

/* Looks an instruction up, and gives it the encoding that came before it, if any. */
static struct code *look_up(struct prescan *prescan, struct raw raw)
{
    const struct shard *shard = prescan->shard;
    struct code *code = decode_cache_get_or_add(&prescan->book, raw.value, raw.size);
    uint8_t counted = code->info.flags & CODE_COUNTED;
    if (prescan->encoding.size > 0) {
        struct instr_info old = code->info;
        bool fits = prescan->encoding.size <= MAX_INSTRUCTION_BYTES &&
                    (prescan->encoding.size == raw.size || shard_has(shard, FILE_REGDEPS));
        code->info = fits ? isa_decode(prescan->decoder, raw.value, prescan->encoding.bytes,
                                       (size_t)prescan->encoding.size)
                          : instr_info_unknown();
        code->info.size = old.size;
        code->info.flags |= counted | (fits ? CODE_ENCODED : 0);
        if (shard_has(shard, FILE_INSTRUCTIONS_FILTERED | FILE_DFILTERED | FILE_INSTRUCTION_ONLY))
            code->info.reads = code->info.writes = ANY_ACCESSES;
        prescan->book.revision += old.flags & CODE_ENCODED && !instr_info_equal(old, code->info);
        prescan->encoding.pc = raw.value;
        if (!shard->container.is_zip && prescan->passed.count < MAX_PASSED_ENCODINGS)
            VECTOR_PUSH(&prescan->passed, prescan->encoding);
        prescan->stretch.encodings++;
        prescan->encoding.size = 0;
    } else if (!shard_has(shard, FILE_ENCODINGS) || shard_has(shard, FILE_CORE_SHARDED)) {
        code->info.flags |= CODE_ENCODED; /* that is, none is owed */
    }
    if (!counted && type_in(raw.type, TYPES_FETCHED)) {
        pc_set_add(&prescan->pcs, raw.value);
        code->info.flags |= CODE_COUNTED;
    }
    return code;
}

/* The steps that are fine although they do not lead to the likeliest PC. */
static bool is_other_plain_step(const struct prescan *prescan, struct raw raw)
{
    const struct annotated *previous = &prescan->previous;
    if (shard_has(prescan->shard, FILE_INSTRUCTIONS_FILTERED) ||
        (raw.type == TYPE_NO_FETCH && raw.value == previous->raw.value))
        return true;
    if (!type_in(previous->raw.type, TYPES_BRANCH) || previous->raw.type == TYPE_UNTAKEN_JUMP)
        return false;
    if (type_in(previous->raw.type, TYPES_INDIRECT))
        return prescan->shard->version < VERSION_WITH_BRANCH_TARGETS;
    return !(previous->info.flags & INSTR_DIRECT_BRANCH) ||
           raw.value == previous->raw.value + (uint64_t)previous->info.displacement;
}

static bool is_plain_step(const struct prescan *prescan, struct raw raw)
{
    return is_satisfied(prescan->expected.accesses) &&
           (raw.value == prescan->expected.pc || is_other_plain_step(prescan, raw));
}

/* Whether the checker must see an instruction for its own sake, and those after it too. */
static bool is_odd(const struct prescan *prescan, const struct annotated *instruction)
{
    uint32_t type = instruction->raw.type;
    uint8_t flags = instruction->info.flags;
    if (flags & ODD_INSTR_FLAGS || !(flags & CODE_ENCODED) || type == TYPE_MAYBE_FETCH ||
        (type_in(type, TYPES_BRANCH & ~TYPES_INDIRECT) && flags & INSTR_DECODED &&
         !(flags & INSTR_DIRECT_BRANCH)))
        return true;
    if (prescan->shard->version < VERSION_WITH_BRANCH_TARGETS)
        return false;
    if (shard_has(prescan->shard, FILE_INSTRUCTIONS_FILTERED))
        return instruction->target != 0;
    return type == TYPE_CONDITIONAL_JUMP ||
           (type_in(type, TYPES_INDIRECT) && instruction->target == 0);
}

/* True while every instruction matters, because it is in a restartable sequence or leaves one. */
static bool follow_rseq(struct prescan *prescan, struct raw raw)
{
    if (!prescan->in_rseq)
        return false;
    prescan->rseq_start = prescan->rseq_start ? prescan->rseq_start : raw.value;
    if (raw.type != TYPE_NO_FETCH &&
        (raw.value + raw.size == prescan->rseq_end || raw.value < prescan->rseq_start ||
         raw.value >= prescan->rseq_end))
        prescan->in_rseq = false;
    return true;
}

static void prescan_instruction(struct prescan *prescan, struct raw raw)
{
    struct expectation *expected = &prescan->expected;
    struct annotated instruction = { raw, look_up(prescan, raw)->info, 0 };
    if (type_in(raw.type, TYPES_INDIRECT)) {
        instruction.target = prescan->branch_target;
        prescan->branch_target = 0;
    }
    bool odd = is_odd(prescan, &instruction);
    bool watched = follow_rseq(prescan, raw) || expected->watched_instructions > 0 ||
                   expected->watches_next_record;
    if (odd || watched || !is_plain_step(prescan, raw)) {
        add_event(prescan, EVENT_ENTRY, instruction);
    } else {
        follow_call_stack(prescan, raw);
        ++*(raw.type == TYPE_NO_FETCH ? &prescan->stretch.non_fetched : &prescan->stretch.fetched);
        prescan->stretch.late_reads = prescan->stretch.late_writes = 0;
    }
    prescan->previous = instruction;
    *expected = (struct expectation){
        .pc = successor(raw, instruction.info, instruction.target),
        .accesses = { accesses_of(instruction.info.reads), accesses_of(instruction.info.writes) },
        .watched_instructions = (unsigned)max_u64(odd ? INSTRUCTIONS_AFTER_ODDITY : 0,
                                                  sat_sub(expected->watched_instructions, 1)),
        .knows_instruction = true,
    };
}

static void prescan_data(struct prescan *prescan, struct raw raw)
{
    struct expectation *expected = &prescan->expected;
    struct stretch *stretch = &prescan->stretch;
    int32_t *left = &expected->accesses[raw.type == TYPE_WRITE];
    bool is_judged = shard_has(prescan->shard, FILE_ENCODINGS) &&
                     !shard_has(prescan->shard, FILE_INSTRUCTIONS_FILTERED | FILE_DFILTERED);
    if (*left == 0 || expected->watches_next_record ||
        (is_judged && !expected->knows_instruction)) {
        add_event(prescan, EVENT_ENTRY, (struct annotated){ .raw = raw });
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

static void prescan_other(struct prescan *prescan, struct raw raw)
{
    struct event *latest =
        prescan->events.count > 0 ? &prescan->events.items[prescan->events.count - 1] : NULL;
    if (raw_is_marker(raw, MARKER_CORE_IDLE) && prescan->expected.watches_next_record && latest &&
        latest->kind == EVENT_ENTRY && raw_is_marker(latest->entry.raw, MARKER_CORE_IDLE)) {
        latest->repeats++;
        return;
    }
    add_event(prescan, EVENT_ENTRY, (struct annotated){ .raw = raw, .info = instr_info_unknown() });
    prescan->expected.watches_next_record = true;
    prescan->expected.watched_instructions += prescan->expected.watched_instructions == 0;
    /* The checker's current instruction may no longer be the prescan's. */
    prescan->expected.knows_instruction = false;
    if (raw_is_marker(raw, MARKER_RSEQ_ENTRY)) {
        prescan->rseq_start = 0;
        prescan->rseq_end = raw.value;
        prescan->in_rseq = true;
    }
}

/* Takes any valid entry. */
static void prescan_entry(struct prescan *prescan, struct raw raw)
{
    if (type_in(raw.type, TYPES_INSTRUCTION | TYPE_BIT(TYPE_MAYBE_FETCH))) {
        if (raw.size > 0)
            prescan_instruction(prescan, raw);
    } else if (type_in(raw.type, TYPES_DATA) && !raw_is_zeros(raw)) {
        prescan_data(prescan, raw);
    } else if (raw.type == TYPE_ENCODING) {
        encoding_extend(&prescan->encoding, raw);
    } else if (raw_is_marker(raw, MARKER_BRANCH_TARGET)) {
        prescan->branch_target = raw.value;
    } else {
        prescan_other(prescan, raw);
    }
}

static bool is_at_ease(const struct prescan *prescan)
{
    const struct expectation *expected = &prescan->expected;
    return expected->watched_instructions == 0 && !expected->watches_next_record &&
           expected->knows_instruction && prescan->encoding.size == 0 && !prescan->in_rseq &&
           prescan->branch_target == 0 && is_satisfied(expected->accesses);
}

/* Takes a cached block's worth of entries one by one, and keeps them as a cached block if all were
 * plain. */
static const unsigned char *learn_cached_block(struct prescan *prescan, const unsigned char *at)
{
    unsigned entry_bytes = prescan->shard->entry_bytes;
    size_t size = cached_block_extent(at, entry_bytes);
    size_t events = prescan->events.count;
    uint64_t revision = prescan->book.revision;
    struct stretch before = prescan->stretch;
    for (size_t offset = 0; offset < size; offset += entry_bytes)
        prescan_entry(prescan, raw_load(at + offset, entry_bytes));
    if (size > 0 && prescan->events.count == events && prescan->book.revision == revision &&
        is_at_ease(prescan))
        block_cache_learn(prescan, at, size, &before);
    return at + size;
}

/* Returns the first entry that it has not taken. */
static const unsigned char *prescan_cached_blocks(struct prescan *prescan, const unsigned char *at,
                                                  const unsigned char *end)
{
    while (end - at >= CACHED_BLOCK_REACH && is_at_ease(prescan) &&
           is_plain_step(prescan, cached_block_opening(at, prescan->shard->entry_bytes))) {
        const unsigned char *start = at;
        if ((at = block_cache_follow(prescan, at, end)) == start &&
            (at = learn_cached_block(prescan, at)) == start)
            break;
    }
    return at;
}

void prescan_block(struct prescan *prescan, struct blocks *blocks)
{
    const unsigned char *end = blocks->bytes + blocks->size;
    prescan->events.count = 0;
    for (const unsigned char *at = blocks->bytes; at < end; at += blocks->entry_bytes) {
        if (prescan->uses_block_cache && (at = prescan_cached_blocks(prescan, at, end)) == end)
            break;
        struct raw raw = raw_load(at, blocks->entry_bytes);
        if (raw_is_valid(raw, blocks->entry_bytes))
            prescan_entry(prescan, raw);
        else if (blocks_tolerate_invalid(blocks))
            prescan_other(prescan, raw);
        else
            break;
    }
    add_event(prescan, EVENT_NONE, (struct annotated){ 0 });
}
