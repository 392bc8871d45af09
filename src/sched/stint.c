#include "weft/stint.h"

static bool is_within_turn(const void *row, const void *key)
{
    const struct slice *slice = row;
    const struct slice *first = key;
    return slice->tid == first->tid && slice->stream == first->stream &&
           slice->turn_time == first->turn_time;
}

static uint64_t end_row_of(const struct survey *survey, const struct schedule *markers,
                           uint64_t row, const struct slice *slice)
{
    uint64_t count = table_count(survey->slices);
    if (survey->trace->sharding == BY_THREAD) {
        uint64_t next = schedule_run_of_slice(markers, row) + 1;
        return next < table_count(markers->runs) ? run_at(markers->runs, next).slice : count;
    }
    if (survey->trace->sharding != BY_CORE)
        return row + 1;
    /* Two turns on one core can have the same time. */
    uint64_t end = table_search(survey->slices, row, count, is_within_turn, slice);
    while (++row < end && !(slice_at(survey->slices, row).flags & SLICE_TURN))
        continue;
    return row;
}

/* A timestamp follows each system call, and the switch may come after that. */
static struct slice last_deed(const struct survey *survey, uint64_t first, uint64_t end)
{
    struct slice slice = slice_at(survey->slices, --end);
    while (end > first && slice.length == 0 &&
           !(slice.flags & (SLICE_SYSCALL | SLICE_THREAD_EXIT | SLICE_REPEATS)))
        slice = slice_at(survey->slices, --end);
    return slice;
}

static enum leaving leaving_of(const struct slice *last, const struct slice *next)
{
    if (last->flags & SLICE_THREAD_EXIT)
        return LEAVING_EXIT;
    if (last->flags & SLICE_PREEMPTED)
        return LEAVING_PREEMPTED;
    if (next->tid == last->tid && next->flags & SLICE_NEW_WINDOW)
        return LEAVING_WINDOW;
    if (last->flags & SLICE_BLOCKING)
        return LEAVING_BLOCKED;
    return last->flags & SLICE_SYSCALL ? LEAVING_SYSCALL : LEAVING_UNKNOWN;
}

struct stint stint_from(const struct survey *survey, const struct schedule *markers, uint64_t row)
{
    struct slice first = slice_at(survey->slices, row);
    uint64_t end = end_row_of(survey, markers, row, &first);
    struct slice last = slice_at(survey->slices, end - 1);
    struct slice deed = last_deed(survey, row, end);
    struct slice next = end < table_count(survey->slices) ? slice_at(survey->slices, end)
                                                          : (struct slice){ .tid = NO_ID };
    if (survey->census.totals.has_shifted_states)
        deed.flags &= ~(uint32_t)(SLICE_THREAD_EXIT | SLICE_PREEMPTED | SLICE_BLOCKING);
    struct stint stint = {
        .place = slice_place(&first),
        /* A last slice without work lasts until the thread is seen elsewhere, which is no time
           here. */
        .end_time = last.length == 0 || last.end_time == UNKNOWN ? last.time : last.end_time,
        .start = survey_start_of(survey, row),
        .instructions = first.start == UNKNOWN || last.length == UNKNOWN
                            ? UNKNOWN
                            : last.start + last.length - first.start,
        .end_row = end,
        .leaving = leaving_of(&deed, &next),
        .syscall = deed.flags & SLICE_SYSCALL ? deed.syscall : UINT32_MAX,
    };
    stint.place.cpu = survey_cpu_of(survey, &first);
    return stint;
}

const char *leaving_id(enum leaving leaving)
{
    static const char *const ids[LEAVING_COUNT] = { "exit",      "blocked", "system-call",
                                                    "preempted", "window",  "unknown" };
    return ids[leaving];
}

struct word stint_leaving_text(const struct trace *trace, const struct stint *stint)
{
    static const char *const texts[LEAVING_COUNT] = {
        "it exits",        "it goes to sleep", "it is in a system call",
        "it is preempted", "tracing pauses",   "the trace does not say why",
    };
    if (stint->syscall == UINT32_MAX ||
        (stint->leaving != LEAVING_BLOCKED && stint->leaving != LEAVING_SYSCALL))
        return text_word("%s", texts[stint->leaving]);
    return text_word("it is in %.32s%s",
                     trace_syscall_name(trace, stint->place.stream, stint->syscall).text,
                     stint->leaving == LEAVING_BLOCKED ? ", which may block" : "");
}
