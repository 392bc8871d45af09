/* Pin's itrace and pinatrace: one stream, whose records are the lines that hold an address. */
#ifndef WEFT_PIN_PIN_H
#define WEFT_PIN_PIN_H

#include <pthread.h>

#include "../importer.h"
#include "weft/io/pasted_text.h"

enum pin_line_kind {
    PIN_INSTRUCTION, /* 0x401126 */
    PIN_READ,        /* 0x401126: R 0x7ffd1c40 */
    PIN_WRITE,
    PIN_EOF,
    PIN_COMMENT, /* or nothing */
    PIN_TORN,
    PIN_CUT, /* the file ends inside an address */
    PIN_OTHER,
};

struct pin_line {
    bool starts_with_address; /* for PIN_OTHER: it may be a record with other text after it */
    enum pin_line_kind kind;
    uint64_t pc;
    uint64_t address; /* of the data */
    uint64_t size;    /* of the data, or UNKNOWN */
};

/* Evenly spaced places in the file, which get sparser as it goes on. Any thread may add to them. */
struct pin_seek_points {
    pthread_mutex_t lock;
    uint64_t spacing;         /* in records */
    VECTOR(uint64_t) offsets; /* the n-th is that after record n * spacing, from 1 */
};

enum {
    MIN_SPACING = 4096
};

/* A trace's `detail`. */
struct pin_trace {
    struct container container;
    struct pin_seek_points seek_points;
};

struct pin_line pin_parse(const char *text);

/* The next line of a trace, after so many records. False at the end. A last line that lacks its end
 * is dropped, since half an address is still an address. */
bool pin_next_line(const struct trace *trace, struct pasted_text *input, uint64_t records,
                   struct pin_line *line);

static inline bool pin_is_record(const struct pin_line *line)
{
    return line->kind < PIN_EOF;
}

struct pin_seek_point {
    uint64_t records;
    uint64_t offset;
};

void pin_seek_points_offer(struct pin_seek_points *seek_points, struct pin_seek_point point);

/* The last one that is not past so many records. It is all zero if there is none. */
struct pin_seek_point pin_seek_points_before(struct pin_seek_points *seek_points, uint64_t records);

void pin_seek_points_write(struct pin_seek_points *seek_points, struct table *cache_extra);
bool pin_seek_points_read(struct pin_seek_points *seek_points, const struct table *cache_extra);

enum pin_count {
    PIN_COUNT_DISTINCT,
    PIN_COUNT_REPEATS,
    PIN_COUNT_READS,
    PIN_COUNT_WRITES,
    PIN_COUNTS,
};

void pin_scan(const struct trace *trace, uint32_t stream, uint32_t part, struct index *index);

#endif
