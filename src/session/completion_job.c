/* Lists names in a job, since that reads every module's binary. */
#include "weft/session/completion_job.h"

enum {
    MAX_NAMES = 2000
};

static void run(struct job *job, struct progress_cb progress)
{
    struct completion_job *self = (struct completion_job *)job;
    (void)progress;
    self->names = symbols_complete(self->symbols, self->line.text + self->prefix_start, MAX_NAMES);
    self->is_partial = self->names.count == MAX_NAMES;
}

static void clear(struct job *job)
{
    names_clear(&((struct completion_job *)job)->names);
}

struct job *completion_job_new(struct symbols *symbols, const char *line, size_t prefix_start)
{
    struct completion_job *self = memory_zeroed(1, sizeof *self);
    *self = (struct completion_job){
        { run, clear }, symbols, str512_printf("%s", line), .prefix_start = prefix_start
    };
    return &self->job;
}
