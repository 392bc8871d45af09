/* Reads the call chain of one of perf's samples. Only readers need it. */
#pragma once

#include "record_decoder.h"

/* The fields of a sample from its period on. Those that it lacks are empty. */
struct sample_rest {
    uint64_t period;
    struct bytes_left callchain; /* the addresses, without their number */
    struct bytes_left raw;
    struct bytes_left tail; /* what follows `raw` */
};

/* Stores a sample's chain, and returns its id. `ip` is UNKNOWN for a tracepoint, whose own address
 * says nothing. */
uint32_t sample_chain_add(const struct record_decoder *decoder, const struct attribute *attribute,
                          const struct sample_rest *rest, enum cpu_mode mode, uint64_t ip);
