#include "decoder.h"

struct decoder decoder_start(const struct shard *shard)
{
    /* The markers before the first THREAD entry belong to that thread. */
    return (struct decoder){
        .tid = shard->tid,
        .entry_bytes = (uint8_t)shard->entry_bytes,
        .previous.type = TYPE_INSTR,
    };
}

bool decoder_may_follow(const struct decoder *later, const struct decoder *start)
{
    return later->entry_bytes == start->entry_bytes && later->bundle_index < sizeof(uint64_t) &&
           memory_is_bool(&later->chunked) && memory_is_bool(&later->hiding) &&
           memory_is_bool(&later->lost);
}

void decoder_lose_track(struct decoder *decoder, const struct shard *shard, uint32_t part)
{
    decoder->lost = true;
    decoder->chunked = true;
    decoder->hiding = true;
    decoder->bundle_index = 0;
    if (!shard_has(shard, FILE_CORE_SHARDED))
        decoder->tid = shard->tid;
    decoder->hiding_tid = decoder->tid;
    decoder->instructions_before_part = sat_mul(shard->chunk_instructions, part);
}

static bool take_instruction(struct decoder *decoder, struct raw raw, struct record *record)
{
    if (raw.type == TYPE_MAYBE_FETCH)
        raw.type = raw.value == decoder->previous.value ? TYPE_NO_FETCH : TYPE_INSTR;
    if (raw.size == 0) {
        /* A filtered trace gives just the PC of the data that follows. */
        decoder->pc = raw.value;
        return false;
    }
    decoder_note_instruction(decoder, raw);
    decoder->instruction += raw.type != TYPE_NO_FETCH;
    record->kind = instruction_kind(raw.type);
    record->type = raw.type;
    record->pc = raw.value;
    record->value = 0;
    if (type_in(raw.type, TYPES_INDIRECT)) {
        record->value = decoder->branch_target;
        decoder->branch_target = 0;
    }
    return true;
}

static bool take_bundle_member(struct decoder *decoder, struct raw raw, struct record *record)
{
    record->kind = instruction_kind(decoder->previous.type);
    record->type = decoder->previous.type;
    record->size = raw.value >> 8 * decoder->bundle_index & 0xff;
    record->pc = decoder->pc = decoder->bundle_pc;
    record->value = 0;
    decoder->bundle_pc += record->size;
    decoder->instruction++;
    if (++decoder->bundle_index == raw.size)
        decoder->bundle_index = 0;
    return true;
}

static enum record_kind data_kind(uint32_t type)
{
    switch (type) {
    case TYPE_READ:
        return RECORD_READ;
    case TYPE_WRITE:
        return RECORD_WRITE;
    case TYPE_INSTR_FLUSH:
        return RECORD_IFLUSH;
    case TYPE_DATA_FLUSH:
        return RECORD_DFLUSH;
    default:
        return RECORD_PREFETCH;
    }
}

static bool take_data(const struct decoder *decoder, struct raw raw, struct record *record)
{
    record->kind = data_kind(record->type);
    record->data_address = raw.value;
    record->pc = decoder->pc;
    return true;
}

/* A flush too long for the size field is a start with size 0, then an end. */
static bool take_flush(struct decoder *decoder, struct raw raw, struct record *record)
{
    if (raw.type == TYPE_INSTR_FLUSH || raw.type == TYPE_DATA_FLUSH) {
        decoder->flush_start = raw.value;
        return take_data(decoder, raw, record) && raw.size > 0;
    }
    record->type = raw.type - 1U;
    record->size = raw.value - decoder->flush_start;
    raw.value = decoder->flush_start;
    return take_data(decoder, raw, record);
}

static void find_track(struct decoder *decoder, uint64_t records_before_part)
{
    /* Ordinals never fall, even if garbage was counted on the way. */
    decoder->record = max_u64(decoder->record, min_u64(records_before_part, INT64_MAX));
    decoder->instruction =
        max_u64(decoder->instruction, min_u64(decoder->instructions_before_part, INT64_MAX));
    decoder->lost = false;
}

static bool take_marker(struct decoder *decoder, struct raw raw, struct record *record)
{
    /* A core that never saw a chunk size shows the copies, as in DynamoRIO, but they say nothing.
     */
    bool is_copy = decoder->hiding && decoder->tid == decoder->hiding_tid;
    switch (raw.size) {
    case MARKER_TIMESTAMP:
        record->kind = is_copy ? RECORD_MARKER : RECORD_TIMESTAMP_MARKER;
        record->timestamp = raw.value;
        return !is_copy || !decoder->chunked;
    case MARKER_CPU_ID:
        record->kind = is_copy ? RECORD_MARKER : RECORD_CPU_MARKER;
        decoder->hiding &= !is_copy;
        return !is_copy || !decoder->chunked;
    case MARKER_RECORD_ORDINAL:
        if (decoder->lost)
            find_track(decoder, raw.value);
        return false;
    case MARKER_BRANCH_TARGET:
        decoder->branch_target = raw.value;
        return false;
    case MARKER_CHUNK_INSTR_COUNT:
        decoder->chunked = raw.value != 0;
        return true;
    case MARKER_CHUNK_FOOTER:
        decoder->hiding = true;
        decoder->hiding_tid = decoder->tid;
        decoder->lost = false;
        return true;
    case MARKER_CORE_IDLE:
    case MARKER_CORE_WAIT:
        record->tid = NO_ID;
        return true;
    default:
        return true;
    }
}

static bool take_valid(struct decoder *decoder, struct raw raw, struct record *record)
{
    if (type_in(raw.type, TYPES_INSTRUCTION | TYPE_BIT(TYPE_MAYBE_FETCH)))
        return take_instruction(decoder, raw, record);
    if (type_in(raw.type, TYPES_DATA))
        return take_data(decoder, raw, record);
    if (type_in(raw.type, TYPE_RANGE(TYPE_INSTR_FLUSH, TYPE_DATA_FLUSH_END)))
        return take_flush(decoder, raw, record);
    if (raw.type == TYPE_MARKER)
        return take_marker(decoder, raw, record);
    if (raw.type == TYPE_BUNDLE)
        return take_bundle_member(decoder, raw, record);
    if (raw.type == TYPE_THREAD || raw.type == TYPE_THREAD_EXIT)
        record->tid = decoder->tid = id_from_value(raw.value);
    record->kind = RECORD_EXIT;
    return raw.type == TYPE_THREAD_EXIT;
}

bool decoder_take(struct decoder *decoder, struct raw raw, struct record *record)
{
    *record = record_blank(RECORD_MARKER, 0);
    record->tid = decoder->tid;
    record->type = raw.type;
    record->size = raw.size;
    record->value = raw.value;
    if (!raw_is_valid(raw, decoder->entry_bytes)) {
        record->kind = RECORD_INVALID;
        record->type = TYPE_INVALID;
        record->size = raw.type;
    } else if (!take_valid(decoder, raw, record)) {
        return false;
    }
    record->number = ++decoder->record;
    record->instruction = decoder->instruction;
    return true;
}

size_t decoder_skip(struct decoder *decoder, const unsigned char *entries, size_t most)
{
    const uint64_t fetched = TYPES_FETCHED & ~TYPES_INDIRECT;
    const unsigned entry_bytes = decoder->entry_bytes;
    size_t count = 0;
    uint64_t instructions = 0;
    for (; count < most; count++) {
        uint64_t type = little_endian(entries + count * entry_bytes, 2);
        uint64_t size = little_endian(entries + count * entry_bytes + 2, 2);
        if (!type_in((uint32_t)type, fetched | TYPES_DATA) || size == 0)
            break;
        instructions += fetched >> type & 1;
    }
    decoder->record += count;
    decoder->instruction += instructions;
    for (size_t i = count; instructions > 0 && i-- > 0;) {
        struct raw raw = raw_load(entries + i * entry_bytes, entry_bytes);
        if (type_in(raw.type, fetched)) {
            decoder_note_instruction(decoder, raw);
            break;
        }
    }
    return count;
}
