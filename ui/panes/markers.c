/* The CPU_ID markers pane, of the cursor's thread. A row is an index entry, and nearly every one
 * has a marker. Where index entries are whole runs, it is the Runs pane. */
#include "table.h"
#include "weft/model/thread_text.h"

enum {
    MIN_FIGURE_WIDTH = 6,
    MAX_FIGURE_WIDTH = 14,
};

static struct view view(const struct pane *pane)
{
    const struct thread_ref *thread = cursor_thread(pane->cursor);
    return thread ? view_of_markers(pane->results->snapshot, thread) : (struct view){ 0 };
}

static void add_columns(const struct pane *pane, struct pane_columns *columns)
{
    const struct results *results = pane->results;
    bool has_runs = trace_has(results->trace, CAP_EXACT_RUNS);
    int x = time_width(results) + canvas_measure("cpu  → ") + 2 * cpu_width(results) + 5;
    int room = columns->room - x - 1;
    ADD_COLUMN(columns, "time", "time", 1, time_width(results), .order = ASCENDING);
    ADD_COLUMN(columns, "cpu", "cpu", 2, .order = ASCENDING);
    if (room >= MIN_FIGURE_WIDTH)
        ADD_COLUMN(columns, has_runs ? "length" : "instruction", has_runs ? "length" : "instr",
                   .width = room < MAX_FIGURE_WIDTH ? room : MAX_FIGURE_WIDTH, .x = x,
                   .order = has_runs ? DESCENDING : ASCENDING);
}

static enum role mark(const struct pane *pane, uint64_t index)
{
    const struct snapshot *snapshot = pane->results->snapshot;
    struct index_entry entry =
        index_entry_at(snapshot->entries, cursor_thread(pane->cursor)->first + index);
    struct location location = index_entry_location(&entry);
    /* A replay that is opened alone has no diff to tell its foreign markers. */
    bool is_foreign = (entry.flags & INDEX_ENTRY_MARKER) && entry.cpu != NO_ID &&
                      entry.cpu != snapshot_cpu_of(snapshot, &entry) &&
                      snapshot->trace->has_all_streams && snapshot->complete;
    return is_foreign ? ROLE_ERROR : mark_at(pane->results, &location);
}

static bool hides(const struct pane *pane, uint64_t index)
{
    const struct snapshot *snapshot = pane->results->snapshot;
    struct index_entry entry =
        index_entry_at(snapshot->entries, cursor_thread(pane->cursor)->first + index);
    uint64_t end = trace_has(snapshot->trace, CAP_EXACT_RUNS) ? entry.end_time : UNKNOWN;
    return !scope_has_interval(pane->results->scope, entry.tid, snapshot_cpu_of(snapshot, &entry),
                               entry.time, end);
}

static uint64_t cursor_row(const struct pane *pane)
{
    uint64_t entry = pane->cursor->entry;
    return entry == UNKNOWN ? UNKNOWN : entry - cursor_thread(pane->cursor)->first;
}

static void select_row(struct pane *pane, uint64_t index)
{
    cursor_go_to_entry(pane->cursor, cursor_thread(pane->cursor)->first + index);
}

static const char *when_empty(const struct pane *pane)
{
    const struct thread_ref *thread = cursor_thread(pane->cursor);
    if (thread && thread->done)
        return "This thread is never seen on a cpu.";
    return thread ? "This thread has not been read yet." : "The cursor is on no thread.";
}

static struct str512 detail(const struct pane *pane)
{
    const struct thread_ref *thread = cursor_thread(pane->cursor);
    return thread ? str512_printf("%s", text_thread(thread->tid).text) : str512_printf("%s", "");
}

#define COMMON                                                                            \
    .detail = detail, .draw_heading = table_pane_draw_heading, .mark = mark,              \
    .cursor_row = cursor_row, .is_of_cursor_thread = true, .is_narrowed = pane_has_scope, \
    .hides = hides

const struct pane_type markers_pane = { TABLE_PANE("CPU_ID markers", add_columns),
                                        .tab_name = "CPU_ID", COMMON };
const struct pane_type runs_pane = { TABLE_PANE("Runs", add_columns), COMMON };
