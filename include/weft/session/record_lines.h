/* A job that finds the source lines of the records around one, so that they are at hand before the
 * cursor gets there. */
#pragma once

#include "weft/session/record_window.h"

enum {
    RECORD_LINES_REACH = 32 /* in records, each way */
};

struct record_line {
    struct frame code;      /* as in the record */
    struct frame innermost; /* with its file and line; an inlined call, if there is one */
};

struct record_lines {
    struct job job;
    size_t count;
    struct record_line items[2 * RECORD_LINES_REACH + 1];
};

struct job *record_lines_job_new(const struct record_window *window, size_t index);

/* Returns the innermost frame at a record's code, or NULL if the job has not looked that up. */
const struct frame *record_lines_find(const struct record_lines *lines, const struct frame *code);
