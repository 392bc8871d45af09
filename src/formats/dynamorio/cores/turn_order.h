/* The order in which a thread took its turns on the cores of a replay. */
#pragma once

#include "weft/model/index_entry.h"

struct turn {
    int64_t tid;
    uint64_t first_row, end_row; /* among its stream's index entries */
    uint64_t time, end_time;
    uint64_t first_pc, next_pc; /* or UNKNOWN */
    uint64_t rank;              /* among its thread's turns */
    uint32_t stream;
    uint32_t flags; /* the union of its index entries' flags */
    bool has_instructions;
    bool is_dated; /* its times are its own, not inherited from the core's previous turn */
};

TABLE_OF(turn)

struct turn_evidence {
    bool share_a_clock; /* the cores are known to have one clock */
    bool is_whole;      /* no turn is lost or still to be scanned */
};

enum turn_certainty {
    TURNS_CERTAIN,
    TURNS_AMBIGUOUS, /* another order fits the PCs and the clocks too */
    TURNS_BROKEN,    /* no order fits the PCs */
};

/* Sets the rank of one thread's turns: rows [first, end), sorted by stream and row. */
enum turn_certainty turn_order_find(struct table *turns, uint64_t first, uint64_t end,
                                    struct turn_evidence evidence);
