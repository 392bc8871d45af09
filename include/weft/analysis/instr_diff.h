/* Finds the first difference between two Pin traces, in one pass that stores no records. */
#pragma once

#include "weft/model/format.h"

struct instr_diff {
    uint64_t record;      /* where the code first differs or a trace ends; or UNKNOWN */
    uint64_t data_record; /* the first earlier difference in a data address, or UNKNOWN */
    uint64_t shared;      /* records before `record`, or all */
    bool has_ended[2];    /* at `record` */

    /* The traces start at the same offset of different pages. Pages are then paired as they first
     * come, and the addresses of data are not compared. */
    bool is_relocated;
    bool was_cancelled;        /* after `shared` records, so nothing is known of the rest */
    struct str512 problems[2]; /* the damage that each reader has met, or empty */
};

struct instr_diff instr_diff_of(const struct trace *a, const struct trace *b,
                                struct progress_cb progress);
