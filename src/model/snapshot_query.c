/* Answers questions about a snapshot. */
#include <inttypes.h>
#include <string.h>

#include "weft/base/map.h"
#include "weft/model/format.h"
#include "weft/model/snapshot.h"
#include "weft/model/thread_text.h"

/* Counts the threads before the first that has a greater tid, or this one and a later start. */
static size_t threads_before(const struct snapshot *snapshot, int64_t tid, uint64_t time)
{
    size_t first = 0;
    for (size_t end = snapshot->threads.count; first < end;) {
        size_t middle = first + (end - first) / 2;
        const struct thread_ref *thread = &snapshot->threads.items[middle];
        bool is_first_of_tid = middle == 0 || thread[-1].tid != thread->tid;
        if (thread->tid < tid ||
            (thread->tid == tid && (is_first_of_tid || thread->start_time <= time)))
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}

const struct thread_ref *snapshot_thread_at(const struct snapshot *snapshot, int64_t tid,
                                            uint64_t time)
{
    size_t count = threads_before(snapshot, tid, time == UNKNOWN ? 0 : time);
    const struct thread_ref *thread = count > 0 ? &snapshot->threads.items[count - 1] : NULL;
    return thread && thread->tid == tid ? thread : NULL;
}

const struct thread_ref *snapshot_thread(const struct snapshot *snapshot, int64_t tid)
{
    return snapshot_thread_at(snapshot, tid, 0);
}

struct thread snapshot_thread_row(const struct snapshot *snapshot, const struct thread_ref *thread)
{
    return thread ? thread_at(snapshot->threads.rows, (uint64_t)(thread - snapshot->threads.items))
                  : thread_unknown(NO_ID);
}

const char *snapshot_thread_comm(const struct snapshot *snapshot, const struct thread_ref *thread)
{
    return strings_get(snapshot->strings, snapshot_thread_row(snapshot, thread).name);
}

struct str64 snapshot_thread_name(const struct snapshot *snapshot, int64_t tid, uint64_t time)
{
    return text_task(tid, snapshot_thread_comm(snapshot, snapshot_thread_at(snapshot, tid, time)));
}

static bool starts_by_entry(const void *row, const void *entry)
{
    return ((const struct run *)row)->entry <= *(const uint64_t *)entry;
}

uint64_t runs_find_entry(const struct table *runs, uint64_t entry)
{
    return table_search(runs, 0, table_count(runs), starts_by_entry, &entry) - 1;
}

struct location snapshot_run_location(const struct snapshot *snapshot, const struct run *run)
{
    const struct trace *trace = snapshot->trace;
    struct location location = { NO_STREAM, run->tid, run->cpu, run->order, run->start, run->time };
    if (run->entry != UNKNOWN) {
        struct index_entry entry = index_entry_at(snapshot->entries, run->entry);
        location = index_entry_location(&entry);
        location.cpu = run->cpu;
        return location;
    }
    for (uint32_t i = 0; i < trace->streams.count; i++) {
        if (trace->streams.items[i].id == run->cpu || trace->streams.count == 1)
            location.stream = i;
    }
    return location;
}

int64_t snapshot_cpu_of(const struct snapshot *snapshot, const struct index_entry *entry)
{
    return trace_has(snapshot->trace, CAP_CORE_STREAMS) ? snapshot->streams[entry->stream].cpu
                                                        : entry->cpu;
}

static bool starts_by_location(const void *row, const void *key)
{
    const struct index_entry *entry = row;
    const struct location *location = key;
    return location->record != UNKNOWN ? entry->record <= location->record
                                       : entry->instruction < location->instruction;
}

static bool starts_by_record(const void *row, const void *record)
{
    return ((const struct index_entry *)row)->record <= *(const uint64_t *)record;
}

uint64_t stream_find_entry(const struct snapshot_stream *stream, uint64_t record)
{
    uint64_t count = stream->summary.entry_count;
    uint64_t after = table_search(stream->entries, 0, count, starts_by_record, &record);
    return count == 0 ? UNKNOWN : sat_sub(after, 1);
}

struct interval stream_entry_records(const struct snapshot_stream *stream, uint64_t row)
{
    bool is_last = row + 1 == stream->summary.entry_count;
    return (struct interval){ index_entry_at(stream->entries, row).record,
                              is_last ? stream->summary.records
                                      : index_entry_at(stream->entries, row + 1).record - 1 };
}

static bool precedes_entry(const void *row, const void *entry)
{
    return index_entry_compare_by_thread(row, entry) < 0;
}

uint64_t snapshot_find_location(const struct snapshot *snapshot, const struct location *location)
{
    if (location->stream == NO_STREAM)
        return UNKNOWN;
    if (trace_has(snapshot->trace, CAP_EXACT_RUNS)) {
        /* Runs overlap in a capture's records, so take the latest run of the location's thread. */
        const struct thread_ref *thread =
            snapshot_thread_at(snapshot, location->tid, location->time);
        uint64_t after = thread ? table_search(snapshot->entries, thread->first, thread->end,
                                               starts_by_location, location)
                                : 0;
        return thread && after > thread->first ? after - 1 : UNKNOWN;
    }
    const struct snapshot_stream *stream = &snapshot->streams[location->stream];
    uint64_t count = stream->summary.entry_count;
    uint64_t after = table_search(stream->entries, 0, count, starts_by_location, location);
    /* The end of the last index entry is unknown until the stream is scanned. */
    if (after == 0 || (after == count && !stream->summary.done))
        return UNKNOWN;
    struct index_entry entry = index_entry_at(stream->entries, after - 1);
    if (entry.tid == NO_ID)
        return UNKNOWN;
    return table_search(snapshot->entries, 0, table_count(snapshot->entries), precedes_entry,
                        &entry);
}

static uint64_t find_last_before(const struct snapshot *snapshot, const struct thread_ref *thread,
                                 bool (*is_before)(const void *row, const void *key), uint64_t key)
{
    if (thread->first == thread->end)
        return UNKNOWN;
    uint64_t after = table_search(snapshot->entries, thread->first, thread->end, is_before, &key);
    return max_u64(after, thread->first + 1) - 1;
}

static bool starts_below(const void *row, const void *ordinal)
{
    return ((const struct index_entry *)row)->start < *(const uint64_t *)ordinal;
}

uint64_t snapshot_find_instruction(const struct snapshot *snapshot, const struct thread_ref *thread,
                                   uint64_t own_ordinal)
{
    return find_last_before(snapshot, thread, starts_below,
                            min_u64(own_ordinal, thread->instructions));
}

static bool starts_by_time(const void *row, const void *time)
{
    uint64_t own = ((const struct index_entry *)row)->time;
    return own == UNKNOWN || own <= *(const uint64_t *)time;
}

uint64_t snapshot_find_time(const struct snapshot *snapshot, const struct thread_ref *thread,
                            uint64_t time)
{
    return find_last_before(snapshot, thread, starts_by_time, time);
}

static bool is_row_before(const void *row, const void *key)
{
    return *(const uint64_t *)row < *(const uint64_t *)key;
}

uint64_t snapshot_find_cpu_change(const struct snapshot *snapshot, uint64_t row)
{
    const struct table *changes = snapshot->cpu_changes;
    uint64_t next = row + 1;
    return table_search(changes, 0, table_count(changes), is_row_before, &next) - 1;
}

struct interval snapshot_cpu_change_rows(const struct snapshot *snapshot, uint64_t change)
{
    uint64_t starts[2] = { 0, table_count(snapshot->entries) };
    table_read(snapshot->cpu_changes, change,
               (size_t)min_u64(table_count(snapshot->cpu_changes) - change, 2), starts);
    return (struct interval){ starts[0], starts[1] - 1 };
}

uint64_t snapshot_find_window(const struct snapshot *snapshot, const struct thread_ref *thread,
                              uint64_t row, int step)
{
    if (row == UNKNOWN)
        return UNKNOWN;
    uint64_t count = table_count(snapshot->window_starts);
    uint64_t bound = row + (step > 0);
    uint64_t index =
        table_search(snapshot->window_starts, 0, count, is_row_before, &bound) - (step < 0);
    uint64_t start = UNKNOWN;
    if (index < count)
        table_read(snapshot->window_starts, index, 1, &start);
    if (start >= thread->first && start < thread->end)
        return start;
    /* Nothing flags a thread's first window. */
    return step < 0 && index_entry_at(snapshot->entries, row).flags & INDEX_ENTRY_NEW_WINDOW
               ? thread->first
               : UNKNOWN;
}

struct location snapshot_instruction_location(const struct snapshot *snapshot,
                                              const struct thread_ref *thread, uint64_t own_ordinal)
{
    uint64_t row = snapshot_find_instruction(snapshot, thread, own_ordinal);
    if (row == UNKNOWN && trace_has(snapshot->trace, CAP_RECORD_TIMES))
        return (struct location){ 0,       thread->tid,
                                  NO_ID,   snapshot_thread_row(snapshot, thread).first_record,
                                  UNKNOWN, thread->start_time };
    if (row == UNKNOWN)
        return (struct location){ thread->stream, thread->tid, NO_ID, 1, 0, thread->start_time };
    struct index_entry entry = index_entry_at(snapshot->entries, row);
    struct location location = index_entry_location(&entry);
    uint64_t within = min_u64(sat_sub(own_ordinal, entry.start), entry.length);
    if (within > 0 && entry.length != UNKNOWN) {
        location.record = UNKNOWN;
        location.instruction += within;
    }
    return location;
}

uint64_t snapshot_start_of(const struct snapshot *snapshot, uint64_t row)
{
    struct index_entry entry = index_entry_at(snapshot->entries, row);
    const struct thread_ref *thread =
        trace_has(snapshot->trace, CAP_CORE_STREAMS) ? snapshot_thread(snapshot, entry.tid) : NULL;
    return thread && row >= thread->first_unnumbered ? UNKNOWN : entry.start;
}

uint64_t snapshot_shown_instruction(const struct snapshot *snapshot,
                                    const struct location *location, uint64_t row)
{
    if (!trace_has(snapshot->trace, CAP_CORE_STREAMS) || location->instruction == UNKNOWN)
        return location->instruction;
    /* A thread's own count needs every core that it ran on. */
    if (row == UNKNOWN || !snapshot->trace->has_all_streams || !snapshot->complete)
        return UNKNOWN;
    struct index_entry entry = index_entry_at(snapshot->entries, row);
    return sum_if_known(snapshot_start_of(snapshot, row),
                        location->instruction - entry.instruction);
}

static uint64_t shift_of(const struct snapshot *snapshot, uint32_t stream)
{
    return stream == NO_STREAM ? 0 : snapshot->streams[stream].clock_shift;
}

uint64_t snapshot_timestamp(const struct snapshot *snapshot, uint32_t stream, uint64_t time)
{
    return clock_timestamp(&snapshot->trace->clock, sum_if_known(time, shift_of(snapshot, stream)));
}

uint64_t snapshot_time(const struct snapshot *snapshot, uint32_t stream, uint64_t timestamp,
                       uint64_t near)
{
    uint64_t shift = shift_of(snapshot, stream);
    uint64_t time = clock_time(&snapshot->trace->clock, timestamp, sum_if_known(near, shift));
    return time == UNKNOWN ? UNKNOWN : sat_sub(time, shift);
}

uint64_t snapshot_offset_ns(const struct snapshot *snapshot, uint64_t time)
{
    return clock_elapsed_ns(&snapshot->trace->clock, snapshot->start_time, time);
}

struct str64 snapshot_time_text(const struct snapshot *snapshot, uint64_t time)
{
    if (clock_is_counter(&snapshot->trace->clock) && time != UNKNOWN &&
        snapshot->start_time != UNKNOWN)
        return str64_printf("+%" PRIu64 " ticks", sat_sub(time, snapshot->start_time));
    return text_offset(snapshot_offset_ns(snapshot, time), 6);
}

struct str64 snapshot_duration_text(const struct snapshot *snapshot)
{
    bool is_timed = snapshot->start_time != UNKNOWN && snapshot->end_time != UNKNOWN;
    return clock_duration_text(&snapshot->trace->clock,
                               is_timed ? sat_sub(snapshot->end_time, snapshot->start_time)
                                        : UNKNOWN);
}

uint64_t snapshot_count(const struct snapshot *snapshot, const char *key)
{
    const struct format *format = snapshot->trace->format;
    for (size_t i = 0; i < format->counter_count; i++) {
        if (strcmp(format->counters[i].key, key) == 0)
            return snapshot->counts[i];
    }
    return UNKNOWN;
}

struct cpu_shares snapshot_shares(const struct snapshot *snapshot, const struct thread_ref *thread)
{
    struct map totals = { .value_size = sizeof(uint64_t) };
    for (uint64_t row = thread->first; row < thread->end; row++) {
        struct index_entry entry = index_entry_at(snapshot->entries, row);
        int64_t cpu = snapshot_cpu_of(snapshot, &entry);
        if (cpu != NO_ID && entry.length > 0 && entry.length != UNKNOWN)
            *(uint64_t *)map_get_or_add(&totals, (uint64_t)cpu, NULL) += entry.length;
    }
    struct cpu_shares shares = { 0 };
    for (size_t i = 0; i < totals.count; i++)
        VECTOR_PUSH(&shares, (struct cpu_share){ (int64_t)totals.keys[i],
                                                 *(uint64_t *)map_value(&totals, i) });
    VECTOR_SORT(&shares, compare_ids); /* each starts with its id */
    map_clear(&totals);
    return shares;
}

struct str64 snapshot_label(const struct snapshot *snapshot, const struct thread_ref *thread)
{
    char reversed[16];
    size_t length = 0;
    for (size_t rest = (size_t)(thread - snapshot->threads.items) + 1; rest > 0;
         rest = (rest - 1) / 26)
        reversed[length++] = (char)((rest - 1) % 26);
    struct str64 label = { "" };
    for (size_t i = 0; i < length; i++)
        label.text[i] = (char)((i == 0 ? 'A' : 'a') + reversed[length - 1 - i]);
    return label;
}

bool snapshot_finding_is_cut(const struct snapshot *snapshot, const struct finding *finding)
{
    return finding->check == CHECK_HAS_EXIT &&
           snapshot->streams[finding->location.stream].summary.damaged;
}

void snapshot_list_damage(const struct snapshot *snapshot, struct findings *findings)
{
    for (size_t i = 0; i < snapshot->findings.count; i++) {
        const struct finding *finding = &snapshot->findings.items[i];
        if (check_is_damage(finding->check))
            findings_add(findings, *finding, "%s", finding->message);
        else if (snapshot_finding_is_cut(snapshot, finding))
            findings_add(findings, finding_at(CHECK_CUT_FILE, finding->location), "%s",
                         finding->message);
    }
}
