#include "weft/gaps.h"

#include "delays.h"

typedef void gap_visitor(const struct gap *gap, void *context);

/* `flags` are those of the gap's slices together, and `closing` is the slice that ends it. */
static enum gap_reason reason_for(uint32_t flags, uint64_t instructions,
                                  const struct slice *closing)
{
    if (closing->flags & SLICE_NEW_WINDOW)
        return GAP_WINDOW;
    if (flags & SLICE_SYSCALL)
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

static void visit_thread(const struct survey *survey, const struct thread *thread,
                         gap_visitor *visit, void *context)
{
    struct gap gap = { .place.time = UNKNOWN };
    uint32_t flags = 0;
    for (uint64_t row = thread->first; row < thread->end; row++) {
        struct slice slice = slice_at(survey->slices, row);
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
        if (slice.flags & SLICE_SYSCALL)
            gap.syscall = slice.syscall;
        if (slice.end_time == UNKNOWN)
            gap.place.time = UNKNOWN; /* the next timestamp is from another clock */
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
    delays_list(&survey->census, min_ns, most, selection.gaps);
    visit_gaps(survey, select_gap, &selection);
    keep_longest(&selection);
    return selection.gaps;
}

const char *gap_reason_id(enum gap_reason reason)
{
    static const char *const ids[] = {
        [GAP_SYSCALL] = "system-call",
        [GAP_WINDOW] = "window",
        [GAP_SIGNAL] = "signal",
        [GAP_START] = "start",
        [GAP_EXIT] = "exit",
        [GAP_BUFFER_WRITE] = "buffer-write",
        [GAP_UNKNOWN] = "unknown",
        [GAP_WAKE_UP] = "wake-up",
        [GAP_PREEMPTION] = "preemption",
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
