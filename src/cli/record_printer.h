/* Prints records as lines of text or JSON, for `weft view` and `weft grep`. */
#pragma once

#include "cli.h"
#include "weft/analysis/time_order.h"

/* The caller sets the first three members and zeroes the rest. It frees `scanned`. */
struct record_printer {
    const struct invocation *invocation;
    const struct loaded_trace *loaded;
    struct snapshot *scanned; /* has a stream that `loaded`'s snapshot lacks; or NULL */

    uint64_t printed;
    uint64_t unordered_count;
    uint64_t start_time; /* the trace's first; UNKNOWN if only a scan can tell */

    /* Of the latest record. The range is known only where the index has been asked. */
    uint32_t stream;
    uint64_t latest_time;
    int64_t cpu;
    struct timed_range range;
};

/* Call this before the first record, once whatever is to be scanned has been. */
void record_printer_begin(struct record_printer *printer);

/* Returns false after as many records as -n asks for, or once the output has failed. */
bool record_printer_wants_more(const struct record_printer *printer);

/* These print a record in its stream's order, and in the order of time. `context` is the printer.
 * They return whether it wants more. */
bool record_printer_print(void *context, const struct decoded_record *decoded);
bool record_printer_print_merged(void *context, const struct decoded_record *decoded,
                                 const struct timed_range *range);

/* Says on standard error what the marks in the text mean, if it has any. */
void record_printer_explain_marks(const struct record_printer *printer);
