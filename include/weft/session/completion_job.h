/* A job that lists the functions and variables whose names start with a prefix. */
#pragma once

#include "weft/session/job.h"
#include "weft/symbols/symbols.h"

struct completion_job {
    struct job job;
    struct symbols *symbols;
    struct str512 line; /* what was typed */
    size_t prefix_start;
    struct names names;
    bool is_partial; /* there may be more */
};

/* Completes the end of a line, from `prefix_start` on. */
struct job *completion_job_new(struct symbols *symbols, const char *line, size_t prefix_start);
