/* A job that finds where on the timeline a search has matches. */
#pragma once

#include "weft/analysis/lanes.h"
#include "weft/model/record_filter.h"
#include "weft/session/job.h"

struct match_map {
    struct job job;
    const struct snapshot *snapshot; /* must be complete */
    struct record_filter filter;
    struct lanes *lanes; /* a span of one tick for each match */
    struct lanes *all;   /* all matches in one lane, number 0 */
};

struct job *match_map_job_new(const struct snapshot *snapshot, const struct record_filter *filter,
                              enum lane_subject subject);
