/* A job that reads the records around a target, or a stream's last records if it ends sooner. */
#pragma once

#include "weft/analysis/search.h"
#include "weft/isa/isa.h"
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
    bool is_estimated;      /* its ordinals are estimates, so read it again after the scan */
    uint64_t withdrawals;   /* symbols_withdrawals, before it was read */
    enum isa_syntax syntax; /* likewise */
    size_t count;
    struct decoded_record *decoded_records;
    bool has_lost_file; /* the file has shrunk or is gone, as `loss` says */
    struct error loss;
};

struct job *record_window_job_new(const struct trace *trace, struct readers *readers,
                                  uint32_t stream, struct seek_target target);

/* Returns true if the window has to be read again: the scan has counted the ordinals that it has
 * estimated, a binary that it may have names from has proved wrong, or the syntax has changed. */
bool record_window_is_outdated(const struct record_window *record_window,
                               const struct snapshot *snapshot);

/* Returns the index of the first record that reaches a target, or `count`. */
size_t record_window_find(const struct record_window *record_window, struct seek_target target);

/* Fills in the location of one record. If the record concerns two threads and the location already
 * names one of them, that thread is kept. */
void record_window_complete_location(const struct record_window *record_window, size_t index,
                                     struct location *location);
