/* The CPU_ID markers of the cursor's thread. A row is an index entry, and nearly every index entry
 * has one. Where index entries are whole runs, it lists those. */
#include "draw.h"

static uint64_t count(const struct pane *pane)
{
    const struct thread_ref *thread = cursor_thread(pane->cursor);
    return thread ? thread->end - thread->first : 0;
}

static uint64_t cursor_row(const struct pane *pane)
{
    uint64_t entry = pane->cursor->entry;
    return entry == UNKNOWN ? UNKNOWN : entry - cursor_thread(pane->cursor)->first;
}

static int ordinal_column(const struct pane *pane)
{
    return time_width(pane->results) + canvas_measure("cpu  → ") + 2 * cpu_width(pane->results) + 5;
}

static int ordinal_width(const struct pane *pane, const struct canvas *row)
{
    int room = row->area.width - ordinal_column(pane) - 1;
    return room < 14 ? room : 14;
}

static void draw_heading(const struct pane *pane, const struct canvas *row)
{
    canvas_text(row, 1, 0, ROLE_HEADING, "%*s  %s", time_width(pane->results), "time", "cpu");
    if (ordinal_width(pane, row) >= 6)
        canvas_text(row, ordinal_column(pane), 0, ROLE_HEADING, "%*s", ordinal_width(pane, row),
                    trace_has(pane->results->trace, CAP_EXACT_RUNS) ? "length" : "instr");
}

static void draw_row(const struct pane *pane, const struct canvas *row, uint64_t index)
{
    const struct snapshot *snapshot = pane->results->snapshot;
    uint64_t first = cursor_thread(pane->cursor)->first;
    struct index_entry entry = index_entry_at(snapshot->entries, first + index);
    int64_t before = index > 0 ? index_entry_at(snapshot->entries, first + index - 1).cpu : NO_ID;
    struct location location = index_entry_location(&entry);

    enum role mark = mark_at(pane->results, &location);
    bool has_marker = entry.flags & INDEX_ENTRY_MARKER;
    if (has_marker && entry.cpu != NO_ID && entry.cpu != snapshot_cpu_of(snapshot, &entry) &&
        pane->results->trace->has_all_streams && snapshot->complete)
        mark = ROLE_ERROR; /* foreign, in a replay that is opened alone */
    if (mark != ROLE_TEXT)
        canvas_text(row, 0, 0, mark, "▲");
    int x = canvas_text(row, 1, 0, ROLE_FAINT, "%*s", time_width(pane->results),
                        snapshot_time_text(pane->results->snapshot, entry.time).text) +
            2;
    if (!has_marker)
        canvas_text(row, x, 0, ROLE_FAINT, "%s",
                    entry.flags & INDEX_ENTRY_TURN ? "(resumes)" : "(none)");
    else if (before != entry.cpu && before != NO_ID)
        canvas_text(row, x, 0, ROLE_RECORD_CPU, "cpu %s → %s", text_id(before).text,
                    text_id(entry.cpu).text);
    else
        canvas_text(row, x, 0, ROLE_TEXT, "cpu %s", text_id(entry.cpu).text);
    int width = ordinal_width(pane, row);
    struct str64 figure =
        trace_has(pane->results->trace, CAP_EXACT_RUNS)
            ? clock_duration_text(&pane->results->trace->clock, index_entry_duration(&entry))
            : text_short_count(snapshot_start_of(snapshot, first + index), width);
    if (width >= 6)
        canvas_text(row, ordinal_column(pane), 0, ROLE_TEXT, "%*s", width, figure.text);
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

static const struct sort_column of_markers[] = {
    { "time", false }, { "cpu", false }, { "instr", false }, { 0 }
};
static const struct sort_column of_runs[] = {
    { "time", false }, { "cpu", false }, { "length", true }, { 0 }
};

static struct sort_key key_of(const struct pane *pane, uint64_t index, size_t column)
{
    struct index_entry entry = index_entry_at(pane->results->snapshot->entries,
                                              cursor_thread(pane->cursor)->first + index);
    const uint64_t counts[] = { entry.time, (uint64_t)entry.cpu,
                                trace_has(pane->results->trace, CAP_EXACT_RUNS)
                                    ? index_entry_duration(&entry)
                                    : entry.start };
    return key_of_count(counts[column]);
}

#define LIST_BY(sortable)                                                                         \
    {                                                                                             \
        .count = count, .draw_heading = draw_heading, .draw_row = draw_row, .select = select_row, \
        .when_empty = when_empty, .cursor_row = cursor_row, .columns = (sortable),                \
        .key_of = key_of, .is_of_cursor_thread = true                                             \
    }

static const struct list markers = LIST_BY(of_markers);
static const struct list runs = LIST_BY(of_runs);

const struct pane_type markers_pane = {
    .name = "CPU_ID markers", .tab_name = "CPU_ID", .detail = detail, .list = &markers
};
const struct pane_type runs_pane = { .name = "Runs", .detail = detail, .list = &runs };
