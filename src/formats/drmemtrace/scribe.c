#include "scribe.h"

#include <inttypes.h>
#include <string.h>

#include "decoder.h"

static void put(struct scribe *scribe, uint32_t type, uint64_t size, uint64_t value)
{
    archive_put(scribe->archive, type, 2);
    archive_put(scribe->archive, size, 2);
    archive_put(scribe->archive, value, scribe->model->entry_bytes - 4);
}

static void begin_chunk(struct scribe *scribe)
{
    archive_begin_member(scribe->archive, text_word("chunk.%08" PRIu64, scribe->chunk).text);
    map_clear(&scribe->encodings);
}

void scribe_begin(struct scribe *scribe)
{
    scribe->encodings.value_size = sizeof(struct origin);
    begin_chunk(scribe);
    put(scribe, TYPE_HEADER, 0, scribe->model->version);
}

void scribe_write_marker(struct scribe *scribe, enum marker_kind kind, uint64_t value)
{
    if (!scribe->has_named_thread && kind != MARKER_VERSION && kind != MARKER_FILETYPE) {
        put(scribe, TYPE_THREAD, 4, (uint64_t)scribe->tid);
        put(scribe, TYPE_PID, 4, (uint64_t)scribe->pid);
        scribe->has_named_thread = true;
    }
    put(scribe, TYPE_MARKER, kind, value);
    scribe->records++;
    if (kind == MARKER_TIMESTAMP)
        scribe->timestamp = value;
    if (kind == MARKER_INSTRUCTION_COUNT)
        scribe->instruction_count = value;
    if (kind == MARKER_CPU_ID) {
        scribe->cpu = value;
        table_append(scribe->entries,
                     &(struct entry){ scribe->tid, (int64_t)value, scribe->timestamp,
                                      .start = scribe->instructions });
    }
}

static void turn_chunk(struct scribe *scribe)
{
    scribe_write_marker(scribe, MARKER_CHUNK_FOOTER, scribe->chunk++);
    begin_chunk(scribe);
    put(scribe, TYPE_MARKER, MARKER_RECORD_ORDINAL, scribe->records);
    put(scribe, TYPE_MARKER, MARKER_TIMESTAMP, scribe->timestamp);
    put(scribe, TYPE_MARKER, MARKER_CPU_ID, scribe->cpu);
}

static void write_encoding(struct scribe *scribe, uint64_t pc, const struct origin *origin)
{
    struct origin *known = map_obtain(&scribe->encodings, pc, NULL);
    if (known->code_size == origin->code_size &&
        memcmp(known->code, origin->code, origin->code_size) == 0)
        return;
    *known = *origin;
    for (unsigned at = 0, size; at < origin->code_size; at += size) {
        uint64_t bytes = 0;
        size = (unsigned)lesser(origin->code_size - at, scribe->model->entry_bytes - 4);
        for (unsigned i = 0; i < size; i++)
            bytes |= (uint64_t)origin->code[at + i] << 8 * i;
        put(scribe, TYPE_ENCODING, size, bytes);
    }
}

static void write_instruction(struct scribe *scribe, const struct hit *hit)
{
    const struct record *record = &hit->record;
    uint64_t quota = scribe->model->chunk_instructions;
    bool is_fetched = record->type != TYPE_NO_FETCH;
    if (is_fetched && quota > 0 && scribe->instructions == (scribe->chunk + 1) * quota)
        turn_chunk(scribe);
    write_encoding(scribe, record->address, &hit->origin);
    if (record->value != 0)
        put(scribe, TYPE_MARKER, MARKER_BRANCH_TARGET, record->value);
    put(scribe, record->type, record->size, record->address);
    scribe->instructions += is_fetched;
    scribe->pc = record->address;
}

static void write_data(struct scribe *scribe, const struct record *record)
{
    if (record->value != scribe->pc) /* its instruction is filtered out */
        put(scribe, TYPE_INSTR, 0, record->value);
    scribe->pc = record->value;
    put(scribe, record->type, record->size > UINT16_MAX ? 0 : record->size, record->address);
    if (record->size > UINT16_MAX)
        put(scribe, record->type + 1, 0, record->address + record->size);
}

void scribe_write(struct scribe *scribe, const struct hit *hit)
{
    const struct record *record = &hit->record;
    if (record->type == TYPE_MARKER) {
        if (record->size != MARKER_CHUNK_FOOTER)
            scribe_write_marker(scribe, (enum marker_kind)record->size, record->value);
        return;
    }
    if (record->class == RECORD_INSTRUCTION) {
        write_instruction(scribe, hit);
    } else if (record->class == RECORD_DATA) {
        write_data(scribe, record);
    } else {
        struct raw raw = raw_load(hit->origin.bytes, scribe->model->entry_bytes);
        put(scribe, raw.type, raw.size, raw.value);
        scribe->has_exited |= raw.type == TYPE_THREAD_EXIT;
    }
    scribe->records++;
}

bool scribe_end(struct scribe *scribe)
{
    if (!scribe->has_exited &&
        shard_has(scribe->model, FILE_INSTRUCTIONS_FILTERED | FILE_DFILTERED))
        scribe_write_marker(scribe, MARKER_INSTRUCTION_COUNT,
                            greater(scribe->instruction_count, scribe->instructions));
    if (!scribe->has_exited)
        put(scribe, TYPE_THREAD_EXIT, 4, (uint64_t)scribe->tid);
    put(scribe, TYPE_FOOTER, 0, 0);
    map_clear(&scribe->encodings);
    return archive_close(scribe->archive);
}
