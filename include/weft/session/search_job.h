/* search_near as a job. Once it has some hits and has taken a while, it comes back with those.
 */
#ifndef WEFT_SESSION_SEARCH_JOB_H
#define WEFT_SESSION_SEARCH_JOB_H

#include "weft/analysis/search.h"
#include "weft/session/job.h"

struct search_job {
    struct job job;
    struct record_filter filter;
    struct search search;
    struct decoded_records decoded_records;
    enum search_end end;
    struct str512 problem; /* the first damage that it has met, or empty */
};

/* Through all streams. A snapshot that is not complete is used for its trace alone. */
struct job *search_job_new(const struct snapshot *snapshot, const struct record_filter *filter,
                           struct readers *readers, struct location from, int step, size_t wanted);

#endif
