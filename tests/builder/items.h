/* What a shard is to hold, before it is cut into chunks and compressed. */
#pragma once

#include "../../src/formats/dynamorio/drmemtrace/layout.h"
#include "weft/base/memory.h"

#define DEFAULT_FILE_TYPE \
    (FILE_X86_64 | FILE_ENCODINGS | FILE_SYSCALL_NUMBERS | FILE_BLOCKING_SYSCALLS)

struct item {
    struct trace_entry raw;
    uint8_t code_size; /* an instruction's bytes; 0 to store none */
    uint8_t code[16];
    bool hidden; /* by the numbering rules; the builder says so itself, to be an oracle */
};

struct items {
    struct item *items;
    size_t count;
    size_t capacity;
};

struct shape {
    uint64_t version;
    uint64_t file_type;
    uint64_t chunk_instructions;
    bool narrow;          /* 32-bit */
    char compression[16]; /* see pack.h */
};

struct shape shape_default(void);

static inline bool item_is_fetched(const struct item *item)
{
    return type_in(item->raw.type, TYPES_FETCHED) && item->raw.size > 0;
}

void items_raw(struct items *items, unsigned type, unsigned size, uint64_t value);
void items_marker(struct items *items, unsigned kind, uint64_t value);
void items_stamp(struct items *items, uint64_t timestamp, int64_t cpu);
void items_header(struct items *items, const struct shape *shape, int64_t tid);
void items_turn(struct items *items, int64_t tid);
void items_exit(struct items *items, int64_t tid);
