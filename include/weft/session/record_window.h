/* The records around a goal, or the last of a stream that ends before it. */
#ifndef WEFT_SESSION_RECORD_WINDOW_H
#define WEFT_SESSION_RECORD_WINDOW_H

#include "weft/analysis/search.h"
#include "weft/session/job.h"

enum {
    RECORD_WINDOW_RECORDS = 2048
};

struct record_window {
    struct job job;
    const struct trace *trace;
    struct readers *readers;
    uint32_t stream;
    struct seek_target target;

    bool reaches_end;
    bool is_estimated; /* its ordinals are, so it is to be read again after the scan */
    size_t count;
    struct decoded_record *decoded_records;
    bool has_lost_file; /* so its records may be too few, and `loss` says why */
    struct error loss;
};

/* The job that reads one. */
struct job *record_window_job_new(const struct trace *trace, struct readers *readers,
                                  uint32_t stream, struct seek_target target);

/* The index of the first record that reaches a goal, or `count`. */
size_t record_window_find(const struct record_window *record_window, struct seek_target target);

/* Fills in what the records tell of the place of one of them. Where that concerns two threads, the
 * place keeps its own. */
void record_window_complete_location(const struct record_window *record_window, size_t index,
                                     struct location *location);

#endif
