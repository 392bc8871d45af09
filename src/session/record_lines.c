#include "weft/session/record_lines.h"

#include <stdlib.h>

const struct frame *record_lines_find(const struct record_lines *lines, const struct frame *code)
{
    for (size_t i = 0; lines && i < lines->count; i++) {
        const struct frame *own = &lines->items[i].code;
        if (own->module == code->module && own->offset == code->offset &&
            own->function == code->function)
            return &lines->items[i].innermost;
    }
    return NULL;
}

static void run(struct job *job, struct progress_cb progress)
{
    struct record_lines *self = (struct record_lines *)job;
    struct frames frames = { 0 };
    for (size_t i = 0; i < self->count && progress_report(progress, i, self->count); i++) {
        frames.count = 0;
        frames_add_with_lines(&frames, self->items[i].code);
        self->items[i].innermost = frames.items[0];
    }
    free(frames.items);
}

struct job *record_lines_job_new(const struct record_window *window, size_t index)
{
    struct record_lines *self = memory_zeroed(1, sizeof *self);
    self->job.run = run;
    for (size_t i = (size_t)sat_sub(index, RECORD_LINES_REACH);
         i < window->count && i <= index + RECORD_LINES_REACH; i++) {
        const struct frame *code = &window->decoded_records[i].frame;
        if (code->module && !record_lines_find(self, code))
            self->items[self->count++].code = *code;
    }
    return &self->job;
}
