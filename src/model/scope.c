/* Resolves a scope's pid and name to threads, checks its terms, and describes it. */
#include "weft/model/scope.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "weft/model/record_filter.h"

struct thread_set {
    const struct snapshot *snapshot;
    size_t count;
    bool has[]; /* by the row of the threads table */
};

bool scope_equal(const struct scope *a, const struct scope *b)
{
    return a->tid == b->tid && a->pid == b->pid && a->cpu == b->cpu &&
           a->times.first == b->times.first && a->times.last == b->times.last &&
           strcmp(a->name.text, b->name.text) == 0;
}

bool scope_set_name(struct scope *scope, const char *expression, struct error *error)
{
    if (!*expression)
        return error_set(error, "a thread's name needs a pattern, such as ^worker");
    struct pattern *pattern = record_filter_pattern(expression, error);
    bool is_valid = pattern != NULL;
    pattern_free(pattern);
    scope->name = str512_printf("%s", expression);
    return is_valid;
}

bool scope_has_thread(const struct scope *scope, int64_t tid, uint64_t time)
{
    if (scope->tid != NO_ID && scope->tid != tid)
        return false;
    if (!scope_needs_snapshot(scope))
        return true;
    const struct thread_set *set = scope->threads;
    const struct thread_ref *thread = set ? snapshot_thread_at(set->snapshot, tid, time) : NULL;
    return thread && set->has[thread - set->snapshot->threads.items];
}

bool scope_has_record(const struct scope *scope, const struct record *record, uint64_t time)
{
    return scope_has_cpu(scope, record->cpu) && scope_has_times(scope, time, UNKNOWN) &&
           (scope_has_thread(scope, record->tid, time) ||
            scope_has_thread(scope, record->other_tid, time));
}

bool scope_select_threads(struct scope *scope, const struct snapshot *snapshot, struct error *error)
{
    if (!scope_needs_snapshot(scope))
        return true;
    const struct trace *trace = snapshot->trace;
    struct pattern *pattern = record_filter_pattern(scope->name.text, error);
    if (!pattern)
        return false;
    struct thread_set *set = memory_zeroed(1, sizeof *set + snapshot->threads.count);
    set->snapshot = snapshot;
    bool has_pids = false;
    bool has_names = false;
    for (size_t i = 0; i < snapshot->threads.count; i++) {
        struct thread thread = thread_at(snapshot->threads.rows, i);
        has_pids |= thread.pid != NO_ID;
        has_names |= thread.name != 0;
        set->has[i] = (scope->tid == NO_ID || scope->tid == thread.tid) &&
                      (scope->pid == NO_ID || scope->pid == thread.pid) &&
                      (!*scope->name.text ||
                       (thread.name != 0 &&
                        pattern_match(pattern, strings_get(snapshot->strings, thread.name))));
        set->count += set->has[i];
    }
    pattern_free(pattern);
    scope->threads = set;
    if (*scope->name.text && !has_names)
        return error_set(error, "%s: it has no names of threads", trace->path);
    if (scope->pid != NO_ID && !has_pids)
        return error_set(error, "%s: it does not say which process a thread is in", trace->path);
    return set->count > 0 || error_set(error, "%s: no thread is in the scope: %s", trace->path,
                                       scope_text(scope, snapshot).text);
}

bool scope_check(const struct scope *scope, const struct snapshot *snapshot, struct error *error)
{
    const char *path = snapshot->trace->path;
    if (scope->tid != NO_ID && !snapshot_thread(snapshot, scope->tid))
        return error_set(error, "%s: there is no thread %" PRId64, path, scope->tid);
    if (scope_splits_threads(scope) && !trace_has(snapshot->trace, CAP_TIMES))
        return error_set(error, "%s: a %s has neither times nor cpus", path,
                         snapshot->trace->format_name);
    bool has_cpu = scope->cpu == NO_ID || snapshot->recorded_cpus.count == 0;
    for (size_t i = 0; i < snapshot->recorded_cpus.count; i++)
        has_cpu |= snapshot->recorded_cpus.items[i] == scope->cpu;
    for (size_t i = 0; i < snapshot->cpus.count; i++)
        has_cpu |= snapshot->cpus.items[i].cpu == scope->cpu;
    if (!has_cpu)
        return error_set(error, "%s: it has nothing on cpu %" PRId64, path, scope->cpu);
    return scope_has_times(scope, snapshot->start_time, snapshot->end_time) ||
           error_set(error, "%s: those times are outside the trace, which lasts %s", path,
                     snapshot_duration_text(snapshot).text);
}

struct str512 scope_text(const struct scope *scope, const struct snapshot *snapshot)
{
    struct str512 text = { "" };
    if (scope->tid != NO_ID)
        str512_append(&text, ", %s",
                      snapshot_thread_name(snapshot, scope->tid, scope->times.first).text);
    if (scope->pid != NO_ID)
        str512_append(&text, ", process %" PRId64, scope->pid);
    if (*scope->name.text)
        str512_append(&text, ", name \"%s\"", scope->name.text);
    if (scope->cpu != NO_ID)
        str512_append(&text, ", cpu %s", trace_cpu_name(scope->cpu).text);
    if (scope->times.first > 0)
        str512_append(&text, ", from %s", snapshot_time_text(snapshot, scope->times.first).text);
    if (scope->times.last != UNKNOWN)
        str512_append(&text, "%s to %s", scope->times.first > 0 ? "" : ",",
                      snapshot_time_text(snapshot, scope->times.last).text);
    return str512_printf("%s", text.text + strspn(text.text, ", "));
}

void scope_write_json(const struct scope *scope, const struct snapshot *snapshot, struct json *json)
{
    if (scope_is_whole(scope)) {
        json_string(json, "scope", NULL);
        return;
    }
    json_begin_object(json, "scope");
    json_id(json, "tid", scope->tid);
    json_id(json, "pid", scope->pid);
    json_string(json, "name", *scope->name.text ? scope->name.text : NULL);
    json_id(json, "cpu", scope->cpu);
    json_count(json, "from_ns",
               scope->times.first > 0 ? snapshot_offset_ns(snapshot, scope->times.first) : UNKNOWN);
    json_count(json, "to_ns", snapshot_offset_ns(snapshot, scope->times.last));
    json_end_object(json);
}
