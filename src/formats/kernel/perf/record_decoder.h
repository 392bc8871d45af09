/* Turns perf's records into events. */
#pragma once

#include "metadata.h"

enum {
    RECORD_HEADER_BYTES = 8
};

enum record_type {
    PERF_MMAP = 1,
    PERF_LOST = 2,
    PERF_COMM = 3,
    PERF_EXIT = 4,
    PERF_FORK = 7,
    PERF_SAMPLE = 9,
    PERF_MMAP2 = 10,
    PERF_LOST_SAMPLES = 13,
    PERF_SWITCH = 14,
    PERF_SWITCH_CPU_WIDE = 15,
    PERF_KSYMBOL = 17,
    PERF_LAST_OF_KERNEL = 22,
    PERF_ATTRIBUTE = 64,
    PERF_TRACING_DATA = 66,
    PERF_BUILD_ID = 67,
    PERF_FINISHED_ROUND = 68,
    PERF_AUXTRACE = 71,
    PERF_FEATURE = 80,
    PERF_COMPRESSED = 81,
    PERF_COMPRESSED2 = 83,
    PERF_LAST_OF_TOOL = 85,
};

struct perf_record {
    uint32_t type;
    uint16_t misc;
    uint64_t offset; /* in its file; for a compressed one, that of the record around it */
    struct bytes_left body;
};

/* The state of decoding. Set `sink` and the metadata's string pool, and zero the rest. */
struct record_decoder {
    struct event_sink *sink;
    struct metadata metadata;
    uint32_t switch_name;
    bool has_guessed;
    uint64_t lost_in_holes;        /* by the LOST records */
    uint64_t lost_by_events;       /* the same drops, as each event's total at the end */
    uint64_t lost_by_hardware;     /* samples that never reached a buffer */
    int32_t local_tid, kernel_tid; /* of the latest EVENT_ALIAS */
};

/* Decodes any record that is not compressed and has no trailing data. */
void record_decoder_take(struct record_decoder *decoder, const struct perf_record *record);

/* Passes on the losses that only the totals at the end show. */
void record_decoder_end(struct record_decoder *decoder);
