#include "writer.h"

#include <stdlib.h>
#include <string.h>

#include "pack.h"
#include "weft/base/map.h"
#include "weft/base/text.h"

struct writer {
    struct shape shape;
    struct pack *pack;
    struct items *shown;
    struct bytes chunk;
    struct map encoded; /* the code that this chunk has stored for each pc */
    uint64_t chunks;
    uint64_t records;
    uint64_t instructions;
    uint64_t timestamp;
    uint64_t cpu;
};

struct writer *writer_open(const char *path, const struct shape *shape, struct items *shown)
{
    struct writer *writer = memory_zeroed(1, sizeof *writer);
    writer->shape = *shape;
    writer->pack = pack_open(path, writer->shape.compression);
    writer->shown = shown;
    writer->encoded.value_size = sizeof((struct item *)NULL)->code;
    return writer;
}

static void put_entry(struct writer *writer, struct trace_entry raw, bool hidden)
{
    bytes_add_number(&writer->chunk, raw.type | (uint32_t)raw.size << 16, 4);
    bytes_add_number(&writer->chunk, raw.value, writer->shape.narrow ? 4 : 8);
    writer->records += !hidden;
    if (!hidden && writer->shown)
        VECTOR_PUSH(writer->shown, (struct item){ .raw = raw });
}

static void flush(struct writer *writer)
{
    pack_add(writer->pack, str64_printf("chunk.%08u", (unsigned)writer->chunks++).text,
             &writer->chunk);
    writer->chunk.count = 0;
}

static void end_chunk_before(struct writer *writer, const struct item *item)
{
    bool continues_instruction = type_in(item->raw.type, TYPES_DATA | TYPE_BIT(TYPE_NO_FETCH));
    if (!compression_is_zip(writer->shape.compression) || writer->shape.version < 4 ||
        continues_instruction ||
        writer->instructions < (writer->chunks + 1) * writer->shape.chunk_instructions)
        return;
    put_entry(writer, (struct trace_entry){ TYPE_MARKER, MARKER_CHUNK_FOOTER, writer->chunks },
              false);
    flush(writer);
    map_clear(&writer->encoded);
    put_entry(writer, (struct trace_entry){ TYPE_MARKER, MARKER_RECORD_ORDINAL, writer->records },
              true);
    put_entry(writer, (struct trace_entry){ TYPE_MARKER, MARKER_TIMESTAMP, writer->timestamp },
              true);
    put_entry(writer, (struct trace_entry){ TYPE_MARKER, MARKER_CPU_ID, writer->cpu }, true);
}

static void put_encoding(struct writer *writer, const struct item *item)
{
    bool added;
    uint8_t *known = map_get_or_add(&writer->encoded, item->raw.value, &added);
    if (!added && memcmp(known, item->code, sizeof item->code) == 0)
        return;
    memcpy(known, item->code, sizeof item->code);
    for (unsigned at = 0, size; at < item->code_size; at += size) {
        size = (unsigned)min_u64(item->code_size - at, writer->shape.narrow ? 4 : 8);
        put_entry(writer,
                  (struct trace_entry){ TYPE_ENCODING, (uint16_t)size,
                                        little_endian(item->code + at, size) },
                  true);
    }
}

void writer_put(struct writer *writer, const struct items *items)
{
    for (size_t i = 0; i < items->count; i++) {
        const struct item *item = &items->items[i];
        end_chunk_before(writer, item);
        if (item->code_size > 0 && writer->shape.file_type & FILE_ENCODINGS)
            put_encoding(writer, item);
        put_entry(writer, item->raw, item->hidden);
        writer->instructions += item_is_fetched(item);
        if (entry_is_marker(item->raw, MARKER_TIMESTAMP))
            writer->timestamp = item->raw.value;
        if (entry_is_marker(item->raw, MARKER_CPU_ID))
            writer->cpu = item->raw.value;
    }
}

void writer_close(struct writer *writer)
{
    flush(writer);
    pack_close(writer->pack);
    map_clear(&writer->encoded);
    free(writer->chunk.items);
    free(writer);
}

void write_shard(const char *path, const struct shape *shape, const struct items *items)
{
    struct writer *writer = writer_open(path, shape, NULL);
    writer_put(writer, items);
    writer_close(writer);
}
