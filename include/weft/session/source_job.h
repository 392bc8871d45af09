/* A job that reads the source around a frame's line. */
#pragma once

#include "weft/session/job.h"
#include "weft/symbols/source_lines.h"

struct source_job {
    struct job job;
    struct frame frame; /* has a file */
    uint32_t first_line;
    struct source_lines source; /* if it has any lines, the frame's own is among them */
};

struct source_job *source_job_new(const struct frame *frame);

/* Returns such as "ledger.c:41", for a frame that has a file. */
struct str512 frame_line_text(const struct frame *frame);
