#include "weft/session/source_job.h"

#include "weft/base/path.h"

enum {
    REACH = 50 /* in lines, each way: enough for a tall pane */
};

static void run(struct job *job, struct progress_cb progress)
{
    struct source_job *self = (struct source_job *)job;
    (void)progress;
    self->first_line = (uint32_t)max_u64(sat_sub(self->frame.line, REACH), 1);
    self->source =
        source_lines_read(&self->frame, self->first_line,
                          (uint32_t)min_u64(sat_add(self->frame.line, REACH), UINT32_MAX));
}

static void clear(struct job *job)
{
    source_lines_clear(&((struct source_job *)job)->source);
}

struct source_job *source_job_new(const struct frame *frame)
{
    struct source_job *self = memory_zeroed(1, sizeof *self);
    *self = (struct source_job){ { run, clear }, .frame = *frame };
    return self;
}

struct str512 frame_line_text(const struct frame *frame)
{
    return frame->line > 0 ? str512_printf("%s:%u", path_name(frame->file), frame->line)
                           : str512_printf("%s", path_name(frame->file));
}
