/* Weighs a capture's stacks, by samples or by the time that threads spend off their cpus.
 *
 * Weights are first summed for each chain and address space, so that a stack is named and unwound
 * once for many events. */
#include <stdlib.h>

#include "stacks.h"

enum {
    MAX_PENDING_STACKS = 1 << 14,
    MAX_LISTED_TYPES = 6,
    PROGRESS_RECORDS = 1 << 12,
};

struct pending_stack {
    struct kernel_event event; /* the first that had it */
    uint64_t record;
    uint64_t weight;
};

struct weighing {
    const struct capture_stacks *stacks;
    const struct record_filter *filter;
    struct progress_cb progress;
    struct profile_builder *builder;
    const struct merged_events *merged;
    const struct strings *strings;
    struct map pending; /* struct pending_stack */
};

PRINTF_LIKE(2, 3) static void add_note(const struct weighing *weighing, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *note = memory_vprintf(format, arguments);
    va_end(arguments);
    profile_add_note(weighing->builder, note);
    free(note);
}

static bool is_tracing_function(const char *name)
{
    static const char *const prefixes[] = {
        "perf_trace_",
        "do_perf_trace_",
        "trace_event_",
        "do_trace_event_",
        "__traceiter_",
        "ftrace_raw_event_",
        "ftrace_trace_stack",
        "__ftrace_trace_stack",
        "__trace_stack",
        "trace_buffer_unlock_commit",
        "event_triggers_",
        "stacktrace_trigger",
        "stacktrace_count_trigger",
    };
    for (size_t i = 0; name && i < LENGTH(prefixes); i++) {
        if (text_starts_with(name, prefixes[i]))
            return true;
    }
    return false;
}

/* Returns how many of a tracepoint's innermost frames only record it. Those further out are real,
 * as when an interrupt has hit another tracepoint. */
static size_t count_tracing_frames(const struct call_stack *stack)
{
    size_t count = 0;
    while (count + 1 < stack->frames.count &&
           is_tracing_function(stack->frames.items[count].frame.function))
        count++;
    return count;
}

static void add_to_profile(struct weighing *weighing, const struct pending_stack *pending)
{
    struct profile_builder *builder = weighing->builder;
    struct call_stack stack = { 0 };
    capture_stack_of(weighing->stacks, &pending->event, &stack);
    if (stack.frames.count == 0) {
        struct stack_frame unknown = { .frame = frame_at(UNKNOWN) };
        unknown.frame.function = "[unknown]";
        VECTOR_PUSH(&stack.frames, unknown);
    }
    size_t first = pending->event.kind == EVENT_SAMPLE ? 0 : count_tracing_frames(&stack);
    profile_truncate_path(builder, 0);
    for (size_t i = stack.frames.count; i-- > first;)
        profile_extend_path(builder, profile_function(builder, &stack.frames.items[i].frame));
    struct location location = event_location(&pending->event, pending->record);
    profile_add(builder, pending->weight, &location);
    call_stack_clear(&stack);
}

/* Adds the pending stacks to the profile. Returns false if cancelled. */
static bool flush(struct weighing *weighing, uint64_t done, uint64_t whole)
{
    bool is_wanted = true;
    for (size_t i = 0; i < weighing->pending.count && is_wanted; i++) {
        add_to_profile(weighing, map_value(&weighing->pending, i));
        is_wanted = progress_report(weighing->progress, done, whole);
    }
    map_clear(&weighing->pending);
    return is_wanted;
}

static void add_weight(struct weighing *weighing, const struct kernel_event *event, uint64_t record,
                       uint64_t weight)
{
    bool has_only_ip = event->chain == NO_CHAIN && event->kind == EVENT_SAMPLE;
    uint64_t key = event->chain != NO_CHAIN ? (uint64_t)event->address_space << 32 | event->chain
                                            : map_key_of_pair(has_only_ip ? event->ip : UNKNOWN, 0);
    bool is_new;
    struct pending_stack *pending = map_get_or_add(&weighing->pending, key, &is_new);
    if (is_new)
        *pending = (struct pending_stack){ *event, record, 0 };
    pending->weight = sat_add(pending->weight, weight);
}

/* Calls `take` for each event of a table, with its number. Returns false if cancelled. */
static bool for_each_event(struct weighing *weighing, const struct table *events,
                           void (*take)(struct weighing *weighing, const struct kernel_event *event,
                                        uint64_t number, void *context),
                           void *context)
{
    uint64_t count = table_count(events);
    for (uint64_t row = 0; row < count; row++) {
        struct kernel_event event = kernel_event_at(events, row);
        take(weighing, &event, row + 1, context);
        if (weighing->pending.count >= MAX_PENDING_STACKS && !flush(weighing, row, count))
            return false;
        if (row % PROGRESS_RECORDS == 0 && !progress_report(weighing->progress, row, count))
            return false;
    }
    return flush(weighing, count, count);
}

static bool is_in_scope(const struct record_filter *filter, const struct kernel_event *event)
{
    return (filter->tid == NO_ID || filter->tid == event_thread(event)) &&
           (filter->cpu == NO_ID || filter->cpu == event->cpu);
}

/* How well a type of event shows where the time went, from worst to best. */
enum rank {
    RANK_NONE,
    RANK_TRACEPOINT,
    RANK_COUNTER,
    RANK_TIME,
};

struct event_type {
    const char *name;
    uint32_t id; /* its `type_name` */
    enum rank rank;
    uint64_t count;
};

static enum rank rank_of(const struct kernel_event *event, const char *name)
{
    if (event->kind != EVENT_SAMPLE)
        return RANK_TRACEPOINT;
    if (text_starts_with(name, OFF_CPU_EVENT_NAME))
        return RANK_NONE;
    bool counts_time = text_starts_with(name, "cycles") || strstr(name, "/cycles") ||
                       strstr(name, "cpu-cycles") || strstr(name, "cpu-clock") ||
                       strstr(name, "task-clock");
    return counts_time ? RANK_TIME : RANK_COUNTER;
}

static bool is_countable(const struct kernel_event *event)
{
    return event->kind == EVENT_SAMPLE ||
           (event->chain != NO_CHAIN && !(event->flags & EVENT_TRAILING_CHAIN));
}

static void count_type(struct weighing *weighing, const struct kernel_event *event, uint64_t number,
                       void *types)
{
    (void)number;
    if (!is_countable(event))
        return;
    struct event_type *type = map_get_or_add(types, event->type_name, NULL);
    if (type->count++ == 0) {
        type->id = event->type_name;
        type->name = strings_get(weighing->strings, type->id);
        type->rank = rank_of(event, type->name);
    }
}

static int compare_best_first(const void *left, const void *right)
{
    const struct event_type *a = left;
    const struct event_type *b = right;
    ORDER_BY(b->rank, a->rank);
    ORDER_BY(b->count, a->count);
    return strcmp(a->name, b->name);
}

static struct str512 list_types(const struct event_type *types, size_t count)
{
    struct str512 list = { "" };
    for (size_t i = 0; i < count && i < MAX_LISTED_TYPES; i++)
        str512_append(&list, "%s%s %s", i > 0 ? ", " : "", text_count(types[i].count).text,
                      types[i].name);
    if (count > MAX_LISTED_TYPES)
        str512_append(&list, " and %zu more", count - MAX_LISTED_TYPES);
    return list;
}

static void take_sample(struct weighing *weighing, const struct kernel_event *event,
                        uint64_t number, void *context)
{
    const struct event_type *chosen = context;
    bool is_chosen = chosen->rank == RANK_TRACEPOINT ? event->kind != EVENT_SAMPLE
                                                     : event->type_name == chosen->id;
    if (is_chosen && is_countable(event) && is_in_scope(weighing->filter, event) &&
        interval_holds(weighing->filter->times, event->time))
        add_weight(weighing, event, number, 1);
}

static void note_choice(const struct weighing *weighing, const struct event_type *types,
                        size_t count)
{
    if (types->rank == RANK_TRACEPOINT)
        add_note(weighing,
                 "The capture has no samples of a clock or a counter, so this counts its "
                 "tracepoints' hits (%s), and does not show where the time went. --off-cpu shows "
                 "where threads waited.",
                 list_types(types, count).text);
    else if (count > 1)
        add_note(weighing, "Only the samples of %s are counted. The capture also has %s.",
                 types->name, list_types(types + 1, count - 1).text);
    else if (types->rank == RANK_COUNTER)
        add_note(weighing, "These are samples of %s, and not of time.", types->name);
}

/* Counts the samples of one event, the same whatever the filter; or else all tracepoints' hits. */
static bool weigh_samples(struct weighing *weighing)
{
    struct map by_id = { .value_size = sizeof(struct event_type) };
    bool is_wanted = for_each_event(weighing, weighing->merged->records, count_type, &by_id);
    struct event_type *types = (struct event_type *)by_id.values;
    memory_sort(types, by_id.count, sizeof *types, compare_best_first);
    if (by_id.count == 0 || types->rank == RANK_NONE) {
        add_note(weighing, "The capture has no samples. `perf record -g` records them, and "
                           "--off-cpu shows where threads waited.");
    } else if (is_wanted) {
        note_choice(weighing, types, by_id.count);
        is_wanted = for_each_event(weighing, weighing->merged->records, take_sample, types);
    }
    map_clear(&by_id);
    return is_wanted;
}

/* A thread's time off its cpu, from its switch-out on. */
struct wait {
    uint64_t record; /* of the switch-out; 0 while the thread runs */
    uint64_t time;
    uint32_t chain, address_space;
    int32_t cpu;
    uint8_t kinds; /* a bit for each kind of event that has shown the switch-out */
};

struct waits {
    struct map by_tid;
    uint64_t ended, unended; /* within the filter */
    uint64_t without_stack;
    bool is_thinned;
};

/* Returns how much of the time from `start` to `end` a filter covers. */
static uint64_t clip(const struct record_filter *filter, uint64_t start, uint64_t end)
{
    return sat_sub(min_u64(end, filter->times.last), max_u64(start, filter->times.first));
}

/* Ends a thread's wait at a time, which is UNKNOWN if its switch-in is missing. */
static void end_wait(struct weighing *weighing, struct waits *waits, int32_t tid, uint64_t time)
{
    struct wait *wait = map_find(&waits->by_tid, (uint64_t)tid);
    if (!wait || wait->record == 0)
        return;
    struct kernel_event out = event_blank(EVENT_SWITCH_OUT);
    out.task_tid = tid;
    out.cpu = wait->cpu;
    out.time = wait->time;
    out.chain = wait->chain;
    out.address_space = wait->address_space;
    uint64_t ticks =
        is_in_scope(weighing->filter, &out) ? clip(weighing->filter, out.time, time) : 0;
    if (ticks > 0 && time == UNKNOWN) {
        waits->unended++;
    } else if (ticks > 0) {
        waits->ended++;
        waits->without_stack += out.chain == NO_CHAIN;
        add_weight(weighing, &out, wait->record,
                   clock_ns(&weighing->stacks->base.trace->clock, ticks));
    }
    wait->record = 0;
}

static bool is_exit(const struct weighing *weighing, const struct kernel_event *event)
{
    const char *state =
        event->kind == EVENT_SWITCH ? strings_get(weighing->strings, event->prev_state) : "";
    return *state == 'X' || *state == 'Z' || *state == 'x';
}

/* A switch-out may show once as each kind of event. The first counts, with whichever has a chain.
 */
static void begin_wait(struct weighing *weighing, struct waits *waits,
                       const struct kernel_event *event, uint64_t number)
{
    int32_t tid = event_thread(event);
    struct wait *wait = map_get_or_add(&waits->by_tid, (uint64_t)tid, NULL);
    uint8_t kind = (uint8_t)(1U << event->kind);
    if (wait->kinds & kind)
        end_wait(weighing, waits, tid, UNKNOWN);
    if (wait->record == 0)
        *wait = (struct wait){ .record = number, .time = event->time, .cpu = event->cpu };
    if (wait->chain == NO_CHAIN && event->chain != NO_CHAIN) {
        wait->record = number;
        wait->chain = event->chain;
        wait->address_space = event->address_space;
    }
    wait->kinds |= kind;
    if (is_exit(weighing, event))
        wait->record = 0;
}

static void take_switch(struct weighing *weighing, const struct kernel_event *event,
                        uint64_t number, void *context)
{
    struct waits *waits = context;
    waits->is_thinned |= event->kind == EVENT_SWITCH && event->flags & EVENT_THINNED;
    if (event_thread(event) > 0 && capture_is_leaving(weighing->stacks, event))
        begin_wait(weighing, waits, event, number);
    if (event_incoming(event) > 0)
        end_wait(weighing, waits, event_incoming(event), event->time);
    else if (event->kind == EVENT_WAKE && event->stages == STAGE_WAKEUP_NEW)
        end_wait(weighing, waits, event->task_tid, UNKNOWN);
}

static void note_waits(const struct weighing *weighing, const struct waits *waits)
{
    const struct trace *trace = weighing->stacks->base.trace;
    if (waits->by_tid.count == 0)
        add_note(weighing, "The capture has no switches. `perf sched record -g` records them.");
    if (waits->unended > 0)
        add_note(weighing, "This leaves out %s whose end was not recorded%s.",
                 text_counted(waits->unended, "wait").text,
                 waits->unended > waits->ended ? "; `perf record --switch-events` records all ends"
                                               : "");
    if (waits->without_stack > 0)
        add_note(weighing, "No stack was recorded for %s of %s. %s",
                 text_count(waits->without_stack).text, text_counted(waits->ended, "wait").text,
                 capture_how_to_record_stacks(trace));
    if (waits->is_thinned || event_table_sink(weighing->stacks->table)->omits_cpus)
        add_note(weighing, "%s, so a thread may have run within what counts as a wait.",
                 waits->is_thinned ? "Only some switches were sampled"
                                   : "Only some cpus were recorded");
}

static bool weigh_waits(struct weighing *weighing)
{
    struct waits waits = { .by_tid.value_size = sizeof(struct wait) };
    bool is_wanted = for_each_event(weighing, weighing->merged->records, take_switch, &waits);
    for (size_t i = 0; i < waits.by_tid.count; i++)
        end_wait(weighing, &waits, (int32_t)waits.by_tid.keys[i], UNKNOWN);
    note_waits(weighing, &waits);
    map_clear(&waits.by_tid);
    return is_wanted;
}

static void take_off_cpu_time(struct weighing *weighing, const struct kernel_event *event,
                              uint64_t number, void *context)
{
    (void)number;
    (void)context;
    struct kernel_event first = *event;
    bool is_total = event->time >= OFF_CPU_TOTAL_TIME;
    first.time = is_total ? UNKNOWN : sat_sub(event->time, event->runtime_ns);
    uint64_t ns = is_total ? event->runtime_ns : clip(weighing->filter, first.time, event->time);
    if (ns > 0 && is_in_scope(weighing->filter, event))
        add_weight(weighing, &first, UNKNOWN, ns);
}

/* The totals of `perf record --off-cpu` have no time and no cpu, so they cannot be filtered by
 * those. They are never added to what the switches show, which is the same time. */
static bool weigh_off_cpu(struct weighing *weighing)
{
    const struct record_filter *filter = weighing->filter;
    bool has_totals = table_count(weighing->merged->off_cpu) > 0;
    if (clock_is_counter(&weighing->stacks->base.trace->clock)) {
        add_note(weighing, "The capture's clock is a counter of unknown rate, so its waits have no "
                           "length in nanoseconds.");
        return true;
    }
    if (has_totals && filter->cpu == NO_ID && interval_is_any(filter->times))
        return for_each_event(weighing, weighing->merged->off_cpu, take_off_cpu_time, NULL);
    if (has_totals)
        add_note(weighing, "The totals of `perf record --off-cpu` have no times and no cpus, so "
                           "only the capture's switches count here.");
    return weigh_waits(weighing);
}

bool capture_profile(struct stacks *base, const struct stack_query *query,
                     const struct record_filter *filter, enum profile_unit unit, uint32_t part,
                     struct profile_builder *builder)
{
    (void)part;
    const struct capture_stacks *stacks = (const struct capture_stacks *)base;
    uint64_t count = UNKNOWN;
    event_table_open(stacks->table, base->workspace->reader_bytes);
    if (!event_table_seek(stacks->table, &count, query->progress))
        return false;
    struct weighing weighing = { .stacks = stacks,
                                 .filter = filter,
                                 .progress = query->progress,
                                 .builder = builder,
                                 .merged = event_table_merged(stacks->table),
                                 .strings = event_table_sink(stacks->table)->strings,
                                 .pending.value_size = sizeof(struct pending_stack) };
    bool is_off_cpu = unit == PROFILE_OFF_CPU_NS;
    bool is_wanted = is_off_cpu ? weigh_off_cpu(&weighing) : weigh_samples(&weighing);
    map_clear(&weighing.pending);
    if (table_count(weighing.merged->losses) > 0)
        add_note(&weighing, "Events were lost, so this is doubtful: %s.",
                 is_off_cpu ? "some waits are missing, and others may span a run"
                            : "some samples are missing");
    if (event_table_problem(stacks->table))
        profile_add_note(builder, event_table_problem(stacks->table));
    return is_wanted;
}
