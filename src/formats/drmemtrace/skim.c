#include "skim.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_ENTRIES = BLOCK_BYTES / NARROW_ENTRY_BYTES,
    UNCOUNTED = 1 << 30,        /* accesses that are expected of an instruction that is not known */
    INSTRUCTIONS_AT_START = 64, /* a restartable sequence may reach in from the part before */
    INSTRUCTIONS_AFTER_ODDITY = 2, /* an interrupt may come that long after `sti` */
};

_Static_assert(MOST_ENTRIES <= UINT16_MAX, "a stretch's counts would overflow");

#define ODD_FACTS (FACT_SYSCALL | FACT_ENABLES_INTERRUPTS | FACT_MALFORMED)
#define TYPES_CALL TYPE_RANGE(TYPE_DIRECT_CALL, TYPE_INDIRECT_CALL)

static enum isa isa_of(const struct shard *shard)
{
    static const struct {
        uint64_t file_type;
        enum isa isa;
    } isas[] = {
        { FILE_REGDEPS, ISA_REGDEPS }, { FILE_X86_64, ISA_X86_64 }, { FILE_X86_32, ISA_X86_32 },
        { FILE_AARCH64, ISA_AARCH64 }, { FILE_ARM32, ISA_ARM32 },
    };
    for (size_t i = 0; i < LENGTH(isas); i++) {
        if (shard_has(shard, isas[i].file_type))
            return isas[i].isa;
    }
    return ISA_NONE;
}

void skim_start(struct skim *skim, const struct shard *shard)
{
    *skim = (struct skim){
        .shard = shard,
        .decoder = isa_open(isa_of(shard)),
        .book = codebook_new(),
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
    pc_set_clear(&skim->pcs);
    codebook_clear(&skim->book);
    isa_close(skim->decoder);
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

/* Looks an instruction up, and gives it the encoding that came before it, if any. */
static struct code *look_up(struct skim *skim, struct raw raw)
{
    const struct shard *shard = skim->shard;
    struct code *code = codebook_obtain(&skim->book, raw.value, raw.size);
    uint8_t counted = code->facts.flags & CODE_COUNTED;
    if (skim->encoding_size > 0) {
        bool fits = skim->encoding_size <= MAX_INSTRUCTION_BYTES &&
                    (skim->encoding_size == raw.size || shard_has(shard, FILE_REGDEPS));
        code->facts =
            fits ? isa_decode(skim->decoder, raw.value, skim->encoding, skim->encoding_size)
                 : facts_unknown();
        code->facts.flags |= counted | (fits ? CODE_ENCODED : 0);
        if (shard_has(shard, FILE_INSTRUCTIONS_FILTERED | FILE_DFILTERED | FILE_INSTRUCTION_ONLY))
            code->facts.reads = code->facts.writes = ANY_ACCESSES;
        skim->stretch.encodings++;
        skim->encoding_size = 0;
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
    if (odd || watched || !is_satisfied(expected->accesses) ||
        (raw.value != expected->pc && !is_other_plain_step(skim, raw))) {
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

static void skim_encoding(struct skim *skim, struct raw raw)
{
    for (unsigned i = 0; i < raw.size; i++, skim->encoding_size++) {
        if (skim->encoding_size < MAX_INSTRUCTION_BYTES)
            skim->encoding[skim->encoding_size] = (uint8_t)(raw.value >> 8 * i);
    }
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

/* Takes any valid entry. The loop below is a faster way through the commonest of them. */
static void skim_entry(struct skim *skim, struct raw raw)
{
    if (type_in(raw.type, TYPES_INSTRUCTION | TYPE_BIT(TYPE_MAYBE_FETCH))) {
        if (raw.size > 0)
            skim_instruction(skim, raw);
    } else if (type_in(raw.type, TYPES_DATA)) {
        skim_data(skim, raw);
    } else if (raw.type == TYPE_ENCODING) {
        skim_encoding(skim, raw);
    } else if (raw_is_marker(raw, MARKER_BRANCH_TARGET)) {
        skim->branch_target = raw.value;
    } else {
        skim_other(skim, raw);
    }
}

static inline bool is_common(struct raw raw, const struct code *code)
{
    enum {
        MASK = ODD_FACTS | CODE_ENCODED | CODE_COUNTED | FACT_DIRECT_BRANCH,
    };
    unsigned wanted =
        CODE_ENCODED | CODE_COUNTED | (raw.type == TYPE_INSTR ? 0 : FACT_DIRECT_BRANCH);
    return code->size == raw.size && raw.size > 0 && (code->facts.flags & MASK) == wanted;
}

/* Takes reads, writes, non-branches and direct branches for as long as they are what is expected,
 * with its state in registers. Returns the first entry that it has not taken. */
static inline __attribute__((always_inline)) const unsigned char *
skim_common(struct skim *skim, const unsigned char *at, const unsigned char *end,
            unsigned entry_bytes)
{
    const uint64_t types = TYPE_BIT(TYPE_INSTR) | TYPE_BIT(TYPE_DIRECT_JUMP) |
                           TYPE_RANGE(TYPE_TAKEN_JUMP, TYPE_UNTAKEN_JUMP);
    const struct codebook book = skim->book;
    const unsigned char *start = at;
    const unsigned char *latest = NULL; /* instruction */
    const struct code *latest_code = NULL;
    uint64_t pc = skim->expected.pc;
    int32_t accesses[2] = { skim->expected.accesses[TYPE_READ],
                            skim->expected.accesses[TYPE_WRITE] };
    unsigned loads = 0;
    unsigned stores = 0;
    for (; at < end; at += entry_bytes) {
        struct raw raw = raw_load(at, entry_bytes);
        if (raw.type <= TYPE_WRITE) {
            if ((raw.type == TYPE_READ ? accesses[TYPE_READ] : accesses[TYPE_WRITE]) == 0)
                break;
            accesses[TYPE_READ] -= raw.type == TYPE_READ;
            accesses[TYPE_WRITE] -= raw.type;
            loads += raw.type == TYPE_READ;
            stores += raw.type;
            continue;
        }
        if (raw.value != pc || !type_in(raw.type, types) || !is_satisfied(accesses))
            break;
        const struct code *code = codebook_slot(&book, pc);
        if (!is_common(raw, code))
            break;
        bool falls_through = raw.type == TYPE_INSTR || raw.type == TYPE_UNTAKEN_JUMP;
        pc += falls_through ? raw.size : (uint64_t)code->facts.displacement;
        accesses[TYPE_READ] = accesses_of(code->facts.reads);
        accesses[TYPE_WRITE] = accesses_of(code->facts.writes);
        latest = at;
        latest_code = code;
    }

    struct stretch *stretch = &skim->stretch;
    if (latest) {
        skim->previous = (struct annotated){ raw_load(latest, entry_bytes), latest_code->facts, 0 };
        stretch->late_reads =
            (uint16_t)(accesses_of(latest_code->facts.reads) - accesses[TYPE_READ]);
        stretch->late_writes =
            (uint16_t)(accesses_of(latest_code->facts.writes) - accesses[TYPE_WRITE]);
    } else {
        stretch->late_reads += (uint16_t)loads;
        stretch->late_writes += (uint16_t)stores;
    }
    stretch->fetched += (uint16_t)((size_t)(at - start) / entry_bytes - loads - stores);
    stretch->loads += (uint16_t)loads;
    stretch->stores += (uint16_t)stores;
    skim->expected.pc = pc;
    for (size_t kind = 0; kind < LENGTH(accesses); kind++)
        skim->expected.accesses[kind] = accesses[kind] > ANY_ACCESSES ? UNCOUNTED : accesses[kind];
    return at;
}

static inline bool is_at_ease(const struct skim *skim)
{
    const struct expectation *expected = &skim->expected;
    return expected->watched_instructions == 0 && !expected->watches_next_record &&
           expected->knows_instruction && skim->encoding_size == 0 && !skim->in_rseq;
}

static inline __attribute__((always_inline)) void
skim_entries(struct skim *skim, struct blocks *blocks, unsigned entry_bytes)
{
    const unsigned char *end = blocks->bytes + blocks->size;
    for (const unsigned char *at = blocks->bytes; at < end; at += entry_bytes) {
        if (is_at_ease(skim) && (at = skim_common(skim, at, end, entry_bytes)) == end)
            break;
        struct raw raw = raw_load(at, entry_bytes);
        if (raw_is_valid(raw, entry_bytes))
            skim_entry(skim, raw);
        else if (blocks_tolerate_invalid(blocks))
            skim_other(skim, raw);
        else
            break;
    }
}

void skim_block(struct skim *skim, struct blocks *blocks)
{
    skim->events.count = 0;
    /* Compiled once for each width. */
    if (blocks->entry_bytes == WIDE_ENTRY_BYTES)
        skim_entries(skim, blocks, WIDE_ENTRY_BYTES);
    else
        skim_entries(skim, blocks, NARROW_ENTRY_BYTES);
    add_event(skim, EVENT_NONE, (struct annotated){ 0 });
}
