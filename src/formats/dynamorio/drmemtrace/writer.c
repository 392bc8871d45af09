#include "writer.h"

#include <inttypes.h>
#include <string.h>

#include "decoder.h"

static void put(struct shard_writer *writer, uint32_t type, uint64_t size, uint64_t value)
{
    zip_writer_put(writer->zip_writer, type, 2);
    zip_writer_put(writer->zip_writer, size, 2);
    zip_writer_put(writer->zip_writer, value, writer->model->entry_bytes - 4);
}

static void begin_chunk(struct shard_writer *writer)
{
    zip_writer_begin_member(writer->zip_writer,
                            str64_printf("chunk.%08" PRIu64, writer->chunk).text);
    map_clear(&writer->encodings);
}

void shard_writer_begin(struct shard_writer *writer)
{
    writer->encodings.value_size = sizeof(struct raw_record);
    begin_chunk(writer);
    put(writer, TYPE_HEADER, 0, writer->model->version);
}

void shard_writer_write_marker(struct shard_writer *writer, enum marker_kind kind, uint64_t value)
{
    if (!writer->has_named_thread && kind != MARKER_VERSION && kind != MARKER_FILETYPE) {
        put(writer, TYPE_THREAD, 4, (uint64_t)writer->tid);
        put(writer, TYPE_PID, 4, (uint64_t)writer->pid);
        writer->has_named_thread = true;
    }
    put(writer, TYPE_MARKER, kind, value);
    writer->records++;
    if (kind == MARKER_TIMESTAMP)
        writer->timestamp = value;
    if (kind == MARKER_INSTRUCTION_COUNT)
        writer->instruction_count = value;
    if (kind == MARKER_CPU_ID) {
        writer->cpu = value;
        table_append(writer->entries,
                     &(struct schedule_entry){ writer->tid, (int64_t)value, writer->timestamp,
                                               .start = writer->instructions });
    }
}

static void turn_chunk(struct shard_writer *writer)
{
    shard_writer_write_marker(writer, MARKER_CHUNK_FOOTER, writer->chunk++);
    begin_chunk(writer);
    put(writer, TYPE_MARKER, MARKER_RECORD_ORDINAL, writer->records);
    put(writer, TYPE_MARKER, MARKER_TIMESTAMP, writer->timestamp);
    put(writer, TYPE_MARKER, MARKER_CPU_ID, writer->cpu);
}

static void write_encoding(struct shard_writer *writer, uint64_t pc, const struct raw_record *raw)
{
    struct raw_record *known = map_get_or_add(&writer->encodings, pc, NULL);
    if (known->code_size == raw->code_size && memcmp(known->code, raw->code, raw->code_size) == 0)
        return;
    *known = *raw;
    for (unsigned at = 0, size; at < raw->code_size; at += size) {
        uint64_t bytes = 0;
        size = (unsigned)min_u64(raw->code_size - at, writer->model->entry_bytes - 4);
        for (unsigned i = 0; i < size; i++)
            bytes |= (uint64_t)raw->code[at + i] << 8 * i;
        put(writer, TYPE_ENCODING, size, bytes);
    }
}

static void write_instruction(struct shard_writer *writer, const struct decoded_record *decoded)
{
    const struct record *record = &decoded->record;
    uint64_t quota = writer->model->chunk_instructions;
    bool is_fetched = record->type != TYPE_NO_FETCH;
    if (is_fetched && quota > 0 && writer->instructions == (writer->chunk + 1) * quota)
        turn_chunk(writer);
    write_encoding(writer, record->pc, &decoded->raw);
    if (record->value != 0)
        put(writer, TYPE_MARKER, MARKER_BRANCH_TARGET, record->value);
    put(writer, record->type, record->size, record->pc);
    writer->instructions += is_fetched;
    writer->pc = record->pc;
}

static void write_data(struct shard_writer *writer, const struct record *record)
{
    if (record->pc != writer->pc) /* its instruction is filtered out */
        put(writer, TYPE_INSTR, 0, record->pc);
    writer->pc = record->pc;
    put(writer, record->type, record->size > UINT16_MAX ? 0 : record->size, record->data_address);
    if (record->size > UINT16_MAX)
        put(writer, record->type + 1, 0, record->data_address + record->size);
}

void shard_writer_write(struct shard_writer *writer, const struct decoded_record *decoded)
{
    const struct record *record = &decoded->record;
    if (record->type == TYPE_MARKER) {
        if (record->size != MARKER_CHUNK_FOOTER)
            shard_writer_write_marker(writer, (enum marker_kind)record->size, record->value);
        return;
    }
    if (record_is_instruction(record)) {
        write_instruction(writer, decoded);
    } else if (record_is_data(record)) {
        write_data(writer, record);
    } else {
        struct raw raw = raw_load(decoded->raw.bytes, writer->model->entry_bytes);
        put(writer, raw.type, raw.size, raw.value);
        writer->has_exited |= raw.type == TYPE_THREAD_EXIT;
    }
    writer->records++;
}

bool shard_writer_end(struct shard_writer *writer)
{
    if (!writer->has_exited &&
        shard_has(writer->model, FILE_INSTRUCTIONS_FILTERED | FILE_DFILTERED))
        shard_writer_write_marker(writer, MARKER_INSTRUCTION_COUNT,
                                  max_u64(writer->instruction_count, writer->instructions));
    if (!writer->has_exited)
        put(writer, TYPE_THREAD_EXIT, 4, (uint64_t)writer->tid);
    put(writer, TYPE_FOOTER, 0, 0);
    map_clear(&writer->encodings);
    return zip_writer_close(writer->zip_writer);
}
