/* Where two Pin traces part. It reads each once, from its start, and holds nothing of them. */
#ifndef WEFT_ANALYSIS_INSTR_DIFF_H
#define WEFT_ANALYSIS_INSTR_DIFF_H

#include "weft/model/format.h"

struct instr_diff {
    uint64_t record; /* the first at which they run different code, or one has ended; or UNKNOWN */
    uint64_t data_record; /* the first before that at which only the data's address differs; or
                             UNKNOWN */
    uint64_t shared;      /* records before `record`, or all */
    bool has_ended[2];    /* at `record` */

    /* They start at one offset of different pages. Pages are then paired as they first come, and
     * the addresses of data are not compared. */
    bool is_relocated;
    bool was_called_off;       /* after `shared` records, so nothing is known of the rest */
    struct str512 problems[2]; /* the damage that has been met, or empty */
};

struct instr_diff instr_diff_of(const struct trace *a, const struct trace *b,
                                struct progress_cb progress);

#endif
