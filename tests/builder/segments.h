/* Writes a -record_file. */
#pragma once

#include <stdint.h>

#include "pack.h"

enum segment_type {
    SEGMENT_RUN = 0,
    SEGMENT_VERSION = 1,
    SEGMENT_FOOTER = 2,
    SEGMENT_SKIP = 3,
    SEGMENT_END = 4,
    SEGMENT_IDLE = 6,
    MAX_OUTPUTS = 8,
};

struct segment {
    unsigned output;
    enum segment_type type;
    int input;
    uint64_t start;
    uint64_t stop;
};

/* The entries of each output. A zeroed one is empty. */
struct segments {
    struct bytes outputs[MAX_OUTPUTS];
    uint64_t timestamp;
};

void segments_add(struct segments *segments, struct segment segment);

/* Writes the outputs that were used, and empties them. */
void segments_write(struct segments *segments, const char *path);
