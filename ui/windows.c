#include "windows.h"

#include "cursor.h"

static void open_window(struct explorer *explorer, int step)
{
    const char *path = explorer->trace->window_paths[step > 0];
    if (!path) {
        tell_note(explorer, "There is no %s tracing window.", step > 0 ? "later" : "earlier");
    } else if (explorer->options->pairing || explorer->options->driver) {
        tell_note(explorer, "A second schedule belongs to this window alone.");
    } else if (!explorer->survey->complete || (explorer->pairing && !explorer->contrast)) {
        tell_note(explorer, "This window is still being read; try again then.");
    } else {
        explorer->next_path = path;
        explorer->quitting = true;
    }
}

/* A thread may sleep through a window, or end before it, so the others are asked too. */
void windows_step(struct explorer *explorer, int step)
{
    const struct survey *survey = explorer->survey;
    const struct thread *own = cursor_thread(explorer);
    uint64_t row = own ? survey_find_window(survey, own, explorer->cursor.slice, step) : UNKNOWN;
    bool has_directories = explorer->trace->window_paths[0] || explorer->trace->window_paths[1];
    for (size_t i = 0; i < survey->threads.count && row == UNKNOWN && !has_directories; i++) {
        const struct thread *thread = &survey->threads.items[i];
        row = survey_find_window(survey, thread,
                                 survey_find_time(survey, thread, explorer->cursor.time), step);
        uint64_t time = row == UNKNOWN ? 0 : slice_at(survey->slices, row).time;
        if (step > 0 ? time <= explorer->cursor.time : time >= explorer->cursor.time)
            row = UNKNOWN;
    }
    if (row == UNKNOWN) {
        open_window(explorer, step);
        return;
    }
    cursor_go_to_slice(explorer, row);
    tell_note(explorer, "%s enters a tracing window.",
              text_thread(explorer->cursor.place.tid).text);
}
