/* One record of a stream, whatever its format. */
#ifndef WEFT_MODEL_RECORD_H
#define WEFT_MODEL_RECORD_H

#include <stdint.h>

/* What a pane needs to know to choose a style. */
enum record_class {
    RECORD_INSTRUCTION,
    RECORD_DATA,
    RECORD_TIMESTAMP,
    RECORD_CPU,
    RECORD_EVENT,
    RECORD_INVALID,
};

struct record {
    uint64_t number;      /* within its stream, from 1 */
    uint64_t instruction; /* the stream's instructions up to and including this record */
    int64_t tid;
    uint64_t address;   /* of the instruction or the data, or UNKNOWN */
    uint64_t timestamp; /* if the record holds one, else UNKNOWN */
    enum record_class class;

    int32_t cpu;       /* only in a kernel capture or a listing */
    int32_t other_tid; /* only in a capture: the one that comes in, is woken or is moved */

    /* These mean something only to the record's format, but where streams are BY_ADDRESS the value
     * is the pc. */
    uint32_t type;
    uint64_t size;
    uint64_t value;
};

/* The first record whose number, or else instruction ordinal, is at least this. */
struct seek_target {
    enum seek_unit {
        SEEK_RECORD,
        SEEK_INSTRUCTION,
    } unit;
    uint64_t ordinal;
};

static inline uint64_t record_ordinal(const struct record *record, enum seek_unit unit)
{
    return unit == SEEK_RECORD ? record->number : record->instruction;
}

#endif
