#include "weft/gaps.h"

#include "weft/delays.h"

typedef void gap_visitor(const struct gap *gap, void *context);

/* The recorder moves the first timestamp of a buffer that it writes late up to the start of the
 * next window. The call's own timestamp after it is then the earlier. */
static bool is_stamped_at_next_window(const struct slice *slice)
{
    return slice->flags & SLICE_IN_SYSCALL && slice->end_time < slice->time;
}

/* `flags` are those of the gap's slices together, and `closing` is the slice that ends it. */
static enum gap_reason reason_for(uint32_t flags, uint64_t instructions,
                                  const struct slice *closing)
{
    if (closing->flags & SLICE_NEW_WINDOW || is_stamped_at_next_window(closing))
        return GAP_WINDOW;
    if (flags & SLICE_SYSCALL || (flags & SLICE_IN_SYSCALL && instructions == 0))
        return GAP_SYSCALL;
    if (flags & SLICE_SIGNAL)
        return GAP_SIGNAL;
    if (flags & SLICE_THREAD_START)
        return GAP_START;
    if (closing->flags & SLICE_THREAD_EXIT && closing->length == 0)
        return GAP_EXIT;
    /* The recorder stamps the end of a full buffer, writes it, and stamps the next. */
    return instructions == 0 && !(flags & SLICE_REPEATS) ? GAP_BUFFER_WRITE : GAP_UNKNOWN;
}

/* Whether the timestamps on the two sides of a change of turn can be subtracted. With a simulated
 * clock the wait between the turns is a gap of its own. */
static bool can_span_turns(const struct survey *survey, const struct thread *thread,
                           const struct slice *before, const struct slice *after)
{
    return !survey->cpus_are_cores || (!survey->has_simulated_clock &&
                                       (before->stream == after->stream || !thread->goes_back));
}

static void visit_thread(const struct survey *survey, const struct thread *thread,
                         gap_visitor *visit, void *context)
{
    struct gap gap = { .place.time = UNKNOWN };
    uint32_t flags = 0;
    struct slice slice = { 0 };
    for (uint64_t row = thread->first; row < thread->end; row++) {
        struct slice before = slice;
        slice = slice_at(survey->slices, row);
        if (slice.flags & SLICE_TURN && !can_span_turns(survey, thread, &before, &slice))
            gap.place.time = UNKNOWN;
        if (slice.flags & SLICE_STAMP) {
            if (gap.place.time != UNKNOWN && slice.time >= gap.place.time) {
                gap.duration_ns =
                    clock_elapsed_ns(&survey->trace->clock, gap.place.time, slice.time);
                gap.reason = reason_for(flags, gap.instructions, &slice);
                gap.blocking = (flags & SLICE_BLOCKING) != 0;
                visit(&gap, context);
            }
            gap = (struct gap){ .place = slice_place(&slice) };
            gap.place.record = slice.record + slice.stamp_offset;
            flags = 0;
        }
        flags |= slice.flags;
        gap.instructions += slice.length;
        if (slice.flags & (SLICE_SYSCALL | SLICE_IN_SYSCALL))
            gap.syscall = slice.syscall;
    }
}

static bool starts_by_record(const void *row, const void *record)
{
    return ((const struct slice *)row)->record <= *(const uint64_t *)record;
}

static struct place end_of(const struct survey *survey, const struct slice *slice)
{
    const struct surveyed_stream *stream = &survey->streams[slice->stream];
    uint64_t count = stream->summary.slice_count;
    uint64_t next = table_search(stream->slices, 0, count, starts_by_record, &slice->record);
    return (struct place){
        .stream = slice->stream,
        .tid = slice->tid,
        .cpu = survey_cpu_of(survey, slice),
        .record =
            next < count ? slice_at(stream->slices, next).record - 1 : stream->summary.records,
        .instruction = slice->instruction + slice->length,
        .time = slice->end_time,
    };
}

/* The waits between a thread's turns, which only a simulated clock dates. A wait that the drift
 * between two cores' clocks makes negative is unknown, and is left out. */
static void visit_waits(const struct survey *survey, const struct thread *thread,
                        gap_visitor *visit, void *context)
{
    struct slice slice = { .end_time = UNKNOWN };
    struct slice call = { 0 }; /* the latest slice that has an instruction or a system call */
    for (uint64_t row = thread->first; row < thread->end; row++) {
        struct slice before = slice;
        slice = slice_at(survey->slices, row);
        if (slice.flags & SLICE_TURN && slice.time > before.end_time) {
            bool is_blocked = call.flags & SLICE_SYSCALL && call.flags & SLICE_BLOCKING;
            struct gap gap = {
                .place = end_of(survey, &before),
                .duration_ns = clock_elapsed_ns(&survey->trace->clock, before.end_time, slice.time),
                .reason = is_blocked ? GAP_SYSCALL : GAP_OFF_CORE,
                .syscall = call.syscall,
                .blocking = is_blocked,
                .is_between_turns = true,
            };
            visit(&gap, context);
        }
        if (slice.length > 0 || slice.flags & SLICE_SYSCALL)
            call = slice;
    }
}

static void visit_gaps(const struct survey *survey, gap_visitor *visit, void *context)
{
    /* A schedule file leaves most timestamps out. */
    for (size_t i = 0; i < survey->threads.count && trace_has_instructions(survey->trace); i++)
        visit_thread(survey, &survey->threads.items[i], visit, context);
}

static int by_duration(const void *left, const void *right)
{
    const struct gap *a = left;
    const struct gap *b = right;
    ORDER_BY(b->duration_ns, a->duration_ns);
    ORDER_BY(delay_ticks(&b->delay), delay_ticks(&a->delay)); /* on a counter clock */
    ORDER_BY(a->place.time, b->place.time);
    ORDER_BY(a->place.stream, b->place.stream);
    ORDER_BY(a->place.record, b->place.record);
    return 0;
}

struct selection {
    struct table *gaps;
    uint64_t min_ns;
    uint64_t most;
};

static void keep_longest(struct selection *selection)
{
    table_sort(selection->gaps, by_duration);
    table_truncate(selection->gaps, selection->most);
    if (selection->most > 0 && table_count(selection->gaps) == selection->most)
        selection->min_ns = gap_at(selection->gaps, selection->most - 1).duration_ns;
}

static void select_gap(const struct gap *gap, void *context)
{
    struct selection *selection = context;
    if (gap->duration_ns < selection->min_ns)
        return;
    table_append(selection->gaps, gap);
    if (table_count(selection->gaps) / 2 > greater(selection->most, 64))
        keep_longest(selection);
}

struct table *gaps_longest(const struct survey *survey, uint64_t min_ns, uint64_t most)
{
    struct selection selection = {
        .gaps = table_new(table_pager(survey->slices), sizeof(struct gap)),
        .min_ns = greater(min_ns, 1),
        .most = most,
    };
    for (uint64_t row = 0; row < survey->census.totals.delays; row++) {
        struct gap gap = delay_gap(survey, row);
        select_gap(&gap, &selection);
    }
    visit_gaps(survey, select_gap, &selection);
    for (size_t i = 0; i < survey->threads.count && survey->has_simulated_clock; i++)
        visit_waits(survey, &survey->threads.items[i], select_gap, &selection);
    keep_longest(&selection);
    return selection.gaps;
}

const char *gap_reason_id(enum gap_reason reason)
{
    static const char *const ids[] = {
        [GAP_SYSCALL] = "system-call", [GAP_WINDOW] = "window",
        [GAP_SIGNAL] = "signal",       [GAP_START] = "start",
        [GAP_EXIT] = "exit",           [GAP_BUFFER_WRITE] = "buffer-write",
        [GAP_OFF_CORE] = "off-core",   [GAP_UNKNOWN] = "unknown",
        [GAP_WAKE_UP] = "wake-up",     [GAP_PREEMPTION] = "preemption",
    };
    return ids[reason];
}

struct word gap_reason_text(const struct trace *trace, const struct gap *gap)
{
    if (gap->reason == GAP_SYSCALL)
        return trace_syscall_name(trace, gap->place.stream, gap->syscall);
    return text_word("%s",
                     gap->reason == GAP_BUFFER_WRITE ? "buffer write" : gap_reason_id(gap->reason));
}

struct sentence gap_story(const struct survey *survey, const struct gap *gap)
{
    if (gap->reason == GAP_WAKE_UP || gap->reason == GAP_PREEMPTION)
        return delay_story(survey, gap);
    if (gap->is_between_turns)
        return text_sentence("%s leaves core %s at %s%s%s, and waits %s for its next turn.",
                             text_thread(gap->place.tid).text, text_id(gap->place.cpu).text,
                             survey_time_text(survey, gap->place.time).text,
                             gap->blocking ? " in " : "",
                             gap->blocking ? gap_reason_text(survey->trace, gap).text : "",
                             text_duration(gap->duration_ns).text);
    return text_sentence(
        "%s has no timestamp for %s from %s, in which it runs %s. Likely reason: %s%s.",
        text_thread(gap->place.tid).text, text_duration(gap->duration_ns).text,
        survey_time_text(survey, gap->place.time).text,
        text_counted(gap->instructions, "instruction").text,
        gap_reason_text(survey->trace, gap).text, gap->blocking ? ", which may block" : "");
}

static void judge_gap(const struct gap *gap, void *context)
{
    struct clock_quality *quality = context;
    quality->gaps++;
    if (gap->duration_ns > 0) {
        quality->step_ns = lesser(quality->step_ns, gap->duration_ns);
        return;
    }
    quality->ties++;
    if (gap->place.time < quality->first_tie.time)
        quality->first_tie = gap->place;
}

struct clock_quality gaps_clock_quality(const struct survey *survey)
{
    struct clock_quality quality = { .step_ns = UNKNOWN, .first_tie = place_nowhere() };
    if (trace_is_capture(survey->trace))
        return (struct clock_quality){ .step_ns = survey->census.totals.step_ns };
    visit_gaps(survey, judge_gap, &quality);
    if (quality.step_ns == UNKNOWN)
        return quality;
    quality.coarse = clock_is_coarse(quality.step_ns, quality.ties, quality.gaps);
    if (!quality.coarse)
        quality.step_ns = survey->trace->clock.ns_per_tick;
    return quality;
}
