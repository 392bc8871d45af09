#include "weft/analysis/stint.h"

static bool is_within_turn(const void *row, const void *key)
{
    const struct index_entry *entry = row;
    const struct index_entry *first = key;
    return entry->tid == first->tid && entry->stream == first->stream &&
           entry->turn_time == first->turn_time;
}

static uint64_t end_row_of(const struct snapshot *snapshot, const struct schedule *markers,
                           uint64_t row, const struct index_entry *entry)
{
    uint64_t count = table_count(snapshot->entries);
    if (snapshot->trace->sharding == BY_THREAD) {
        uint64_t next = schedule_run_of_entry(markers, row) + 1;
        return next < table_count(markers->runs) ? run_at(markers->runs, next).entry : count;
    }
    if (snapshot->trace->sharding != BY_CORE)
        return row + 1;
    /* Two turns on one core can have the same time. */
    uint64_t end = table_search(snapshot->entries, row, count, is_within_turn, entry);
    while (++row < end && !(index_entry_at(snapshot->entries, row).flags & INDEX_ENTRY_TURN))
        continue;
    return row;
}

/* A timestamp follows each system call, and the switch may come after that. */
static struct index_entry last_active_entry(const struct snapshot *snapshot, uint64_t first,
                                            uint64_t end)
{
    struct index_entry entry = index_entry_at(snapshot->entries, --end);
    while (end > first && entry.length == 0 &&
           !(entry.flags & (INDEX_ENTRY_SYSCALL | INDEX_ENTRY_THREAD_EXIT | INDEX_ENTRY_REPEATS)))
        entry = index_entry_at(snapshot->entries, --end);
    return entry;
}

static enum end_reason end_reason_of(const struct index_entry *last, const struct index_entry *next)
{
    if (last->flags & INDEX_ENTRY_THREAD_EXIT)
        return END_EXIT;
    if (last->flags & INDEX_ENTRY_PREEMPTED)
        return END_PREEMPTED;
    if (next->tid == last->tid && next->flags & INDEX_ENTRY_NEW_WINDOW)
        return END_WINDOW;
    if (last->flags & INDEX_ENTRY_BLOCKING)
        return END_BLOCKED;
    return last->flags & INDEX_ENTRY_SYSCALL ? END_SYSCALL : END_UNKNOWN;
}

struct stint stint_from(const struct snapshot *snapshot, const struct schedule *markers,
                        uint64_t row)
{
    struct index_entry first = index_entry_at(snapshot->entries, row);
    uint64_t end = end_row_of(snapshot, markers, row, &first);
    struct index_entry last = index_entry_at(snapshot->entries, end - 1);
    struct index_entry active_entry = last_active_entry(snapshot, row, end);
    struct index_entry next = end < table_count(snapshot->entries)
                                  ? index_entry_at(snapshot->entries, end)
                                  : (struct index_entry){ .tid = NO_ID };
    if (snapshot->census.totals.has_shifted_states)
        active_entry.flags &=
            ~(uint32_t)(INDEX_ENTRY_THREAD_EXIT | INDEX_ENTRY_PREEMPTED | INDEX_ENTRY_BLOCKING);
    struct stint stint = {
        .location = index_entry_location(&first),
        /* A last index entry without work lasts until the thread is seen elsewhere, which is no
           time here. */
        .end_time = last.length == 0 || last.end_time == UNKNOWN ? last.time : last.end_time,
        .start = snapshot_start_of(snapshot, row),
        .instructions = first.start == UNKNOWN || last.length == UNKNOWN
                            ? UNKNOWN
                            : last.start + last.length - first.start,
        .end_row = end,
        .end_reason = end_reason_of(&active_entry, &next),
        .syscall = active_entry.flags & INDEX_ENTRY_SYSCALL ? active_entry.syscall : UINT32_MAX,
    };
    stint.location.cpu = snapshot_cpu_of(snapshot, &first);
    return stint;
}

const char *end_reason_id(enum end_reason end_reason)
{
    static const char *const ids[END_COUNT] = { "exit",      "blocked", "system-call",
                                                "preempted", "window",  "unknown" };
    return ids[end_reason];
}

struct str64 stint_end_reason_text(const struct trace *trace, const struct stint *stint)
{
    static const char *const texts[END_COUNT] = {
        "it exits",        "it goes to sleep", "it is in a system call",
        "it is preempted", "tracing pauses",   "the trace does not say why",
    };
    if (stint->syscall == UINT32_MAX ||
        (stint->end_reason != END_BLOCKED && stint->end_reason != END_SYSCALL))
        return str64_printf("%s", texts[stint->end_reason]);
    return str64_printf("it is in %.32s%s",
                        trace_syscall_name(trace, stint->location.stream, stint->syscall).text,
                        stint->end_reason == END_BLOCKED ? ", which may block" : "");
}
