/* Resolves a scope's pid and name to threads, checks its terms, and describes it. */
#include "weft/model/scope.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "weft/model/record_filter.h"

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

bool scope_has_finding(const struct scope *scope, const struct trace *trace,
                       const struct finding *finding)
{
    const struct location *at = &finding->location;
    unsigned inputs = check_entry(finding->check)->inputs & FOR_ANY;
    if (check_is_damage(finding->check) || check_shows_loss(finding->check) ||
        inputs & FOR_CAPTURES)
        return true;
    /* A finding's repeats are at other times and on other cpus, but within one stream. */
    bool is_single = finding->count <= 1;
    bool is_of_one_thread =
        is_single || (inputs == FOR_RECORDS && trace_has(trace, CAP_THREAD_STREAMS));
    if (at->tid != NO_ID && is_of_one_thread && !scope_has_thread(scope, at->tid, at->time))
        return false;
    return !is_single || ((at->cpu == NO_ID || scope_has_cpu(scope, at->cpu)) &&
                          (at->time == UNKNOWN || scope_has_times(scope, at->time, UNKNOWN)));
}

/* Returns the snapshot's set for a scope's pid and name, which is made if it is new. */
static const struct thread_set *thread_set_of(const struct scope *scope,
                                              const struct snapshot *snapshot)
{
    struct thread_set *set = *snapshot->thread_sets;
    while (set && (set->pid != scope->pid || strcmp(set->name.text, scope->name.text) != 0))
        set = set->next;
    if (set)
        return set;
    set = memory_zeroed(1, sizeof *set + snapshot->threads.count * sizeof *set->has);
    *set = (struct thread_set){ *snapshot->thread_sets, snapshot, scope->pid, scope->name };
    *snapshot->thread_sets = set;
    struct error ignored;
    struct pattern *pattern = record_filter_pattern(scope->name.text, &ignored);
    for (size_t i = 0; i < snapshot->threads.count; i++) {
        struct thread thread = thread_at(snapshot->threads.rows, i);
        const char *name = strings_get(snapshot->strings, thread.name);
        set->has[i] = (scope->pid == NO_ID || scope->pid == thread.pid) &&
                      (!*scope->name.text || (*name && pattern_match(pattern, name)));
    }
    pattern_free(pattern);
    return set;
}

/* Counts the threads of no known process that the other terms select. */
static size_t count_without_pid(const struct scope *scope, const struct snapshot *snapshot)
{
    size_t count = 0;
    for (size_t i = 0; i < snapshot->threads.count; i++) {
        struct thread thread = thread_at(snapshot->threads.rows, i);
        count += thread.pid == NO_ID && (scope->tid == NO_ID || scope->tid == thread.tid);
    }
    return count;
}

/* Says why no thread is selected, and returns false. */
static bool explain_no_threads(const struct scope *scope, const struct snapshot *snapshot,
                               struct error *error)
{
    const struct trace *trace = snapshot->trace;
    if (*scope->name.text && !trace_has(trace, CAP_THREAD_NAMES))
        return error_set(error, "%s: a %s has no names of threads to select by", trace->path,
                         trace->format_name);
    if (scope->pid != NO_ID && count_without_pid(&WHOLE_SCOPE, snapshot) == snapshot->threads.count)
        return error_set(error, "%s: it does not say which process any thread is in%s", trace->path,
                         trace_has(trace, CAP_THREAD_NAMES)
                             ? "; select by name, or record with perf or ftrace's record-tgid"
                             : "");
    struct str512 caveat = scope_caveat(scope, snapshot);
    return error_set(error, "%s: no thread is in the scope: %s%s%s", trace->path,
                     scope_text(scope, snapshot).text, *caveat.text ? "; " : "", caveat.text);
}

bool scope_select_threads(struct scope *scope, const struct snapshot *snapshot, struct error *error)
{
    if (!scope_needs_snapshot(scope))
        return true;
    if (!snapshot->complete)
        return error_set(error, "a pid or a name needs the whole trace to be read; try again then");
    scope->threads = thread_set_of(scope, snapshot);
    for (size_t i = 0; i < snapshot->threads.count; i++) {
        if (scope->threads->has[i] &&
            (scope->tid == NO_ID || scope->tid == snapshot->threads.items[i].tid))
            return true;
    }
    return explain_no_threads(scope, snapshot, error);
}

struct str512 scope_caveat(const struct scope *scope, const struct snapshot *snapshot)
{
    size_t count = scope->pid == NO_ID ? 0 : count_without_pid(scope, snapshot);
    return count == 0 ? (struct str512){ "" }
                      : str512_printf("the scope leaves out %s whose process is not known",
                                      text_counted(count, "thread").text);
}

bool scope_check(const struct scope *scope, const struct snapshot *snapshot, struct error *error)
{
    const char *path = snapshot->trace->path;
    if (scope->times.first > scope->times.last)
        return error_set(error, "%s: the range of time ends before it starts", path);
    if (scope->tid != NO_ID && !snapshot_thread(snapshot, scope->tid))
        return error_set(error, "%s: there is no thread %" PRId64, path, scope->tid);
    if (scope_splits_threads(scope) && !trace_has(snapshot->trace, CAP_TIMES))
        return error_set(error, "%s: a %s has neither times nor cpus", path,
                         snapshot->trace->format_name);
    bool has_cpu = scope->cpu == NO_ID;
    for (size_t i = 0; i < snapshot->recorded_cpus.count; i++)
        has_cpu |= snapshot->recorded_cpus.items[i] == scope->cpu;
    for (size_t i = 0; i < snapshot->trace->streams.count; i++)
        has_cpu |=
            trace_has(snapshot->trace, CAP_CORE_STREAMS) && snapshot->streams[i].cpu == scope->cpu;
    for (size_t i = 0; i < snapshot->cpus.count; i++)
        has_cpu |= snapshot->cpus.items[i].cpu == scope->cpu;
    if (!has_cpu && snapshot->recorded_cpus.count + snapshot->cpus.count == 0)
        return error_set(error, "%s: it does not say on which cpu anything ran", path);
    if (!has_cpu)
        return error_set(error, "%s: it has nothing on cpu %" PRId64, path, scope->cpu);
    return scope_has_times(scope, snapshot->start_time, snapshot->end_time) ||
           error_set(error, "%s: those times are outside the trace, which lasts %s", path,
                     snapshot_duration_text(snapshot).text);
}

/* Returns "process 610 (init)", with the name of its main thread if the trace has that. */
static struct str64 process_name(const struct snapshot *snapshot, int64_t pid)
{
    struct thread main_thread = snapshot_thread_row(snapshot, snapshot_thread(snapshot, pid));
    return main_thread.pid == pid && main_thread.name != 0
               ? str64_printf("process %" PRId64 " (%s)", pid,
                              strings_get(snapshot->strings, main_thread.name))
               : str64_printf("process %" PRId64, pid);
}

struct str512 scope_text(const struct scope *scope, const struct snapshot *snapshot)
{
    struct str512 text = { "" };
    if (scope->tid != NO_ID)
        str512_append(&text, ", %s",
                      snapshot_thread_name(snapshot, scope->tid, scope->times.first).text);
    if (scope->pid != NO_ID)
        str512_append(&text, ", %s", process_name(snapshot, scope->pid).text);
    if (*scope->name.text)
        str512_append(&text, ", threads named /%s/", scope->name.text);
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
