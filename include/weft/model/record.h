/* One record of a stream, whatever its format. */
#pragma once

#include "weft/base/number.h"
#include "weft/base/text.h"

/* What a record is. Neighbouring kinds may share a name; see record_kind_name. */
enum record_kind {
    /* Instructions and data. */
    RECORD_IFETCH,
    RECORD_NON_FETCHED, /* a further iteration of a rep instruction */
    RECORD_READ,
    RECORD_WRITE,
    RECORD_PREFETCH,
    RECORD_IFLUSH,
    RECORD_DFLUSH,

    /* Markers, and other records between them. */
    RECORD_MARKER,
    RECORD_TIMESTAMP_MARKER,
    RECORD_CPU_MARKER,
    RECORD_EXIT,
    RECORD_INVALID,

    /* The entries and lines of files that list runs. */
    RECORD_ENTRY,
    RECORD_CPU_ENTRY, /* a thread comes onto a cpu */
    RECORD_RUN_ENTRY, /* a scheduler runs a range of a thread's instructions */
    RECORD_INVALID_ENTRY,
    RECORD_LINE,
    RECORD_CPU_LINE, /* a line that reports a cpu marker */

    /* A kernel's events. */
    RECORD_SWITCH,
    RECORD_SWITCH_OUT,
    RECORD_SWITCH_IN,
    RECORD_WAKE_UP,
    RECORD_MIGRATION,
    RECORD_RUNTIME,
    RECORD_SAMPLE,
    RECORD_EVENT,

    RECORD_FIGURE, /* a value in a report */
    RECORD_KINDS,
};

/* A record's fields. A field that does not apply is UNKNOWN or NO_ID. */
struct record {
    uint64_t number;      /* within its stream, from 1 */
    uint64_t instruction; /* the stream's instructions up to and including this record */
    int64_t tid;
    uint64_t pc; /* of the instruction or sample; for data, of the accessing instruction */
    uint64_t data_address;
    uint64_t timestamp;
    int32_t cpu;
    int32_t other_tid; /* the thread that comes in, is woken or is moved */
    enum record_kind kind;

    /* These mean something only to the record's format. */
    uint32_t type;
    uint64_t size;
    uint64_t value;
};

/* Makes a record of which only the kind and the number are known. It fills it in place, since a
 * copy from the stack slows the reading of a Pin trace. */
static inline void record_init(struct record *record, enum record_kind kind, uint64_t number)
{
    static const struct record unknown = { 0,       UNKNOWN, NO_ID, UNKNOWN,  UNKNOWN,
                                           UNKNOWN, NO_ID,   NO_ID, .size = 0 };
    *record = unknown;
    record->kind = kind;
    record->number = number;
}

static inline bool record_is_instruction(const struct record *record)
{
    return record->kind <= RECORD_NON_FETCHED;
}

static inline bool record_is_data(const struct record *record)
{
    return record->kind >= RECORD_READ && record->kind <= RECORD_DFLUSH;
}

/* Returns the address of a record's data, or else its pc. */
static inline uint64_t record_address(const struct record *record)
{
    return record_is_data(record) ? record->data_address : record->pc;
}

/* Returns true if a thread is one of the two that a record may be about. */
static inline bool record_concerns(const struct record *record, int64_t tid)
{
    return record->tid == tid || (record->other_tid == tid && tid != NO_ID);
}

/* Returns a kind's name in JSON and for --type. */
const char *record_kind_name(enum record_kind kind);

/* Returns all names, with ", " between them. */
struct str512 record_kind_names(void);

/* Returns a set of bits, with 1 << kind for each kind that has this name. */
uint32_t record_kinds_named(const char *name);

/* Where to seek: the first record whose number, or instruction ordinal, is at least `ordinal`. */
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
