/* The addresses with which a stretch of a stream starts, to tell which turn of a replay holds a
 * place of the recording. Private to src/sched. */
#ifndef WEFT_DYNAMORIO_SCHEDULES_ADDRESSES_H
#define WEFT_DYNAMORIO_SCHEDULES_ADDRESSES_H

#include "weft/model/reader.h"

struct addresses {
    uint64_t *items; /* of instructions and their data, in order; the owner frees them */
    size_t count, capacity;
};

/* Reads those of `length` instructions from a stream's n-th, up to a fixed number of records. */
void addresses_read(struct addresses *addresses, struct readers *readers, uint32_t stream,
                    uint64_t ordinal, uint64_t length);

/* True if they are the same as far as both go. */
bool addresses_agree(const struct addresses *a, const struct addresses *b);

#endif
