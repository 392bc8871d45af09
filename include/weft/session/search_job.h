/* A job that runs search_near. If that is slow, it ends early with the matches found so far. */
#pragma once

#include "weft/analysis/search.h"
#include "weft/session/job.h"

struct search_job {
    struct job job;
    struct record_filter filter;
    struct search search;
    struct decoded_records decoded_records;
    enum search_end end;
    struct str512 problem; /* the first damage found, or empty */
    bool has_unknown_name; /* the filter has one, as `error` says */
    struct error error;
};

/* Makes a job that searches all streams, by time if there is an order. If the snapshot is partial,
 * only its trace is used. */
struct job *search_job_new(const struct snapshot *snapshot, const struct record_filter *filter,
                           struct time_order *order, struct readers *readers, struct location from,
                           int step, size_t wanted);
