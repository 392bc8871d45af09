#include "windows.h"

#include "cursor.h"

static void open_window(struct explorer *explorer, int step)
{
    const char *path = explorer->trace->window_paths[step > 0];
    if (!path) {
        status_note(explorer, "There is no %s tracing window.", step > 0 ? "later" : "earlier");
    } else if (explorer->options->inputs || explorer->options->driver) {
        status_note(explorer, "A second schedule belongs to this window alone.");
    } else if (!explorer->snapshot->complete || (explorer->inputs && !explorer->diff_result)) {
        status_note(explorer, "This window is still being read; try again then.");
    } else {
        explorer->next_path = path;
        explorer->quitting = true;
    }
}

/* A thread may sleep through a window, or end before it, so the others are asked too. */
void windows_step(struct explorer *explorer, int step)
{
    const struct snapshot *snapshot = explorer->snapshot;
    const struct thread *own = cursor_thread(explorer);
    uint64_t row =
        own ? snapshot_find_window(snapshot, own, explorer->cursor.entry, step) : UNKNOWN;
    bool has_directories = explorer->trace->window_paths[0] || explorer->trace->window_paths[1];
    for (size_t i = 0; i < snapshot->threads.count && row == UNKNOWN && !has_directories; i++) {
        const struct thread *thread = &snapshot->threads.items[i];
        row = snapshot_find_window(
            snapshot, thread, snapshot_find_time(snapshot, thread, explorer->cursor.time), step);
        uint64_t time = row == UNKNOWN ? 0 : index_entry_at(snapshot->entries, row).time;
        if (step > 0 ? time <= explorer->cursor.time : time >= explorer->cursor.time)
            row = UNKNOWN;
    }
    if (row == UNKNOWN) {
        open_window(explorer, step);
        return;
    }
    cursor_go_to_entry(explorer, row);
    status_note(explorer, "%s enters a tracing window.",
                text_thread(explorer->cursor.location.tid).text);
}
