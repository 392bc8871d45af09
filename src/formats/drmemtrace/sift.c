/* Searching a shard at about the speed of a scan. Making a record's text costs a hundred times more
 * than passing it, so an instruction or a marker that has failed once is remembered, and most data
 * is ruled out by its address. */
#include <stdlib.h>

#include "describe.h"
#include "reading.h"
#include "weft/sieve.h"

enum {
    REJECTION_BITS = 16
};

struct rejections {
    uint64_t mesh;    /* that they are for */
    uint64_t changes; /* of the encodings, by then */
    struct data_screen screen;
    uint64_t keys[1 << REJECTION_BITS];
};

/* A bijection of the value for each type and size, which scatters well. 0 stands for none. */
static inline uint64_t key_of(uint64_t value, uint32_t type_and_size)
{
    return (value ^ (uint64_t)type_and_size * UINT64_C(0xc2b2ae3d27d4eb4f)) *
           UINT64_C(0x9e3779b97f4a7c15);
}

static inline uint64_t *slot_of(struct rejections *rejected, uint64_t key)
{
    return &rejected->keys[key >> (64 - REJECTION_BITS)];
}

static uint64_t key_of_record(const struct record *record)
{
    uint32_t type_and_size = record->type | (uint32_t)record->size << 16;
    if (record->class == RECORD_INSTRUCTION)
        return key_of(record->address ^ record->value * UINT64_C(0xff51afd7ed558ccd),
                      type_and_size);
    return record->type == TYPE_MARKER ? key_of(record->value, type_and_size) : 0;
}

static struct rejections *rejections_for(struct reader *reader, const struct mesh *mesh)
{
    struct rejections *rejected = reader->rejected;
    if (rejected && rejected->mesh == mesh_serial(mesh) &&
        rejected->changes == reader->encodings.changes)
        return rejected;
    free(rejected);
    rejected = reader->rejected = memory_zeroed(1, sizeof *rejected);
    rejected->mesh = mesh_serial(mesh);
    rejected->changes = reader->encodings.changes;
    rejected->screen = mesh_data_screen(mesh, describe_data_words);
    return rejected;
}

/* Passes plain instructions and data for as long as they are sure to fail. */
static void pass_rejected(struct reader *reader, struct rejections *rejected, uint64_t last)
{
    const uint64_t fetched = TYPES_FETCHED & ~TYPES_INDIRECT;
    const unsigned entry_bytes = reader->blocks.entry_bytes;
    const unsigned char *entries = reader->blocks.bytes + reader->offset;
    const struct data_screen screen = rejected->screen;
    struct decoder *decoder = &reader->decoder;
    size_t most = (size_t)lesser(last - decoder->record,
                                 (reader->blocks.size - reader->offset) / entry_bytes);
    size_t count = 0;
    size_t latest = SIZE_MAX;
    uint64_t instructions = 0;
    uint64_t pc = decoder->pc;
    for (; count < most; count++) {
        struct raw raw = raw_load(entries + count * entry_bytes, entry_bytes);
        bool is_instruction = type_in(raw.type, fetched);
        /* Data would be looked up all over the table, and miss the cache. */
        uint64_t key =
            key_of(raw.value, raw.type | (uint32_t)raw.size << 16) & -(uint64_t)is_instruction;
        bool is_known = (is_instruction & (*slot_of(rejected, key) == key)) |
                        (type_in(raw.type, TYPES_DATA) & screen.passes_none);
        if (!is_known && (!type_in(raw.type, TYPES_DATA) ||
                          data_screen_passes(&screen, raw.value, pc, raw.size)))
            break;
        instructions += is_instruction;
        pc = is_instruction ? raw.value : pc;
        latest = is_instruction ? count : latest;
    }
    if (latest != SIZE_MAX)
        decoder_note_instruction(decoder, raw_load(entries + latest * entry_bytes, entry_bytes));
    decoder->record += count;
    decoder->instruction += instructions;
    reader->offset += count * entry_bytes;
}

static bool passes(struct reader *reader, struct mesh *mesh)
{
    struct rejections *rejected = rejections_for(reader, mesh);
    const struct record *record = &reader->latest;
    uint64_t key = key_of_record(record);
    if (record->class == RECORD_DATA
            ? !data_screen_passes(&rejected->screen, record->address, record->value, record->size)
            : key != 0 && *slot_of(rejected, key) == key)
        return false;
    if (mesh_passes_record(mesh, record) && mesh_passes_text(mesh, shard_reader_text(reader).text))
        return true;
    *slot_of(rejected, key) = key;
    return false;
}

bool shard_reader_sift(struct reader *reader, struct mesh *mesh, uint64_t last,
                       struct record *record)
{
    bool is_found = reader->is_ahead && passes(reader, mesh);
    reader->is_ahead = false;
    while (!is_found && reader->decoder.record < last && !mesh_has_run_away(mesh)) {
        if (reader->pending.size == 0)
            pass_rejected(reader, rejections_for(reader, mesh), last);
        if (reader->decoder.record == last)
            break;
        if (reader_take_entry(reader))
            is_found = passes(reader, mesh);
        else if (!reader_take_block(reader))
            break;
    }
    *record = reader->latest;
    return is_found;
}
