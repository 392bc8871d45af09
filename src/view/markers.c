/* The view of one thread's index entries: its CPU_ID markers, or its runs if entries are those. */
#include "weft/view/views.h"

static void set_cpu(struct view_row *row, const struct index_entry *entry, int64_t before)
{
    struct str64 text = str64_printf("cpu %s", text_id(entry->cpu).text);
    if (!(entry->flags & INDEX_ENTRY_MARKER))
        text = str64_printf("%s", entry->flags & INDEX_ENTRY_TURN ? "(resumes)" : "(none)");
    else if (before != entry->cpu && before != NO_ID)
        text = str64_printf("cpu %s → %s", text_id(before).text, text_id(entry->cpu).text);
    view_set(row, (uint64_t)entry->cpu, text.text);
}

/* Adds the columns of the index entry in the row `at`. */
static void add_entry(struct view_row *row, uint64_t at)
{
    const struct snapshot *snapshot = row->view->snapshot;
    const struct thread_ref *thread = row->view->context;
    struct index_entry entry = { 0 };
    int64_t before = NO_ID;
    if (row->index != UNKNOWN) {
        entry = index_entry_at(snapshot->entries, at);
        before = at > thread->first ? index_entry_at(snapshot->entries, at - 1).cpu : NO_ID;
    }
    struct location location = index_entry_location(&entry);
    view_add_location(row, &location);
    COLUMN_COUNT(row, "instruction", snapshot_start_of(snapshot, at));
    COLUMN_SHOWN(row, "length", index_entry_duration(&entry),
                 clock_duration_text(&snapshot->trace->clock, index_entry_duration(&entry)).text);
    if (!(entry.flags & INDEX_ENTRY_MARKER))
        row->style = CELL_STYLE_FAINT;
    else if (before != entry.cpu && before != NO_ID)
        row->style = CELL_STYLE_CPU;
    COLUMN(row, "cpu", CELL_ID, set_cpu(row, &entry, before));
}

static void marker_columns(struct view_row *row)
{
    const struct thread_ref *thread = row->view->context;
    add_entry(row, thread->first + row->index);
}

static void change_columns(struct view_row *row)
{
    const struct snapshot *snapshot = row->view->snapshot;
    const struct thread_ref *thread = row->view->context;
    struct interval rows = { thread->first, thread->first };
    if (row->index != UNKNOWN)
        rows = snapshot_cpu_change_rows(
            snapshot, snapshot_find_cpu_change(snapshot, thread->first) + row->index);
    add_entry(row, rows.first);
    row->style = CELL_STYLE_FAINT;
    COLUMN_COUNT(row, "repeats", rows.last - rows.first);
}

struct view view_of_cpu_changes(const struct snapshot *snapshot, const struct thread_ref *thread)
{
    uint64_t count = thread->end == thread->first
                         ? 0
                         : snapshot_find_cpu_change(snapshot, thread->end - 1) + 1 -
                               snapshot_find_cpu_change(snapshot, thread->first);
    return (struct view){ "changes", change_columns, .count = count, .snapshot = snapshot,
                          .context = thread };
}

struct view view_of_markers(const struct snapshot *snapshot, const struct thread_ref *thread)
{
    return (struct view){ "markers", marker_columns, .count = thread->end - thread->first,
                          .snapshot = snapshot, .context = thread };
}
