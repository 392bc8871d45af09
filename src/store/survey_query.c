#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "survey_order.h"
#include "weft/format.h"
#include "weft/map.h"
#include "weft/survey.h"

/* The number of threads before the first that has a greater tid, or this one and a later start. */
static size_t threads_before(const struct survey *survey, int64_t tid, uint64_t time)
{
    size_t first = 0;
    for (size_t end = survey->threads.count; first < end;) {
        size_t middle = first + (end - first) / 2;
        const struct thread *thread = &survey->threads.items[middle];
        bool is_first_of_tid = middle == 0 || thread[-1].tid != thread->tid;
        if (thread->tid < tid ||
            (thread->tid == tid && (is_first_of_tid || thread->start_time <= time)))
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}

const struct thread *survey_thread_at(const struct survey *survey, int64_t tid, uint64_t time)
{
    size_t count = threads_before(survey, tid, time == UNKNOWN ? 0 : time);
    const struct thread *thread = count > 0 ? &survey->threads.items[count - 1] : NULL;
    return thread && thread->tid == tid ? thread : NULL;
}

const struct thread *survey_thread(const struct survey *survey, int64_t tid)
{
    return survey_thread_at(survey, tid, 0);
}

bool survey_task(const struct survey *survey, const struct thread *thread, struct task *task)
{
    if (!survey->census.tasks || !thread) {
        *task = (struct task){ .run_ns = UNKNOWN, .samples = UNKNOWN };
        return false;
    }
    *task = task_at(survey->census.tasks, (uint64_t)(thread - survey->threads.items));
    task->name[sizeof task->name - 1] = '\0';
    return true;
}

struct word survey_thread_name(const struct survey *survey, int64_t tid, uint64_t time)
{
    struct task task;
    survey_task(survey, survey_thread_at(survey, tid, time), &task);
    return text_task(tid, task.name);
}

int64_t survey_cpu_of(const struct survey *survey, const struct slice *slice)
{
    return survey->trace->sharding == BY_CORE ? survey->streams[slice->stream].cpu : slice->cpu;
}

static bool starts_by_place(const void *row, const void *key)
{
    const struct slice *slice = row;
    const struct place *place = key;
    return place->record != UNKNOWN ? slice->record <= place->record
                                    : slice->instruction < place->instruction;
}

static bool precedes_slice(const void *row, const void *slice)
{
    return slice_compare_by_thread(row, slice) < 0;
}

uint64_t survey_find_place(const struct survey *survey, const struct place *place)
{
    if (place->stream == NO_STREAM)
        return UNKNOWN;
    if (trace_is_capture(survey->trace)) {
        /* Runs overlap in a capture's records, so it is the latest of the place's own thread. */
        const struct thread *thread = survey_thread_at(survey, place->tid, place->time);
        uint64_t after = thread ? table_search(survey->slices, thread->first, thread->end,
                                               starts_by_place, place)
                                : 0;
        return thread && after > thread->first ? after - 1 : UNKNOWN;
    }
    const struct surveyed_stream *surveyed = &survey->streams[place->stream];
    uint64_t count = surveyed->summary.slice_count;
    uint64_t after = table_search(surveyed->slices, 0, count, starts_by_place, place);
    /* Where the last slice so far ends is not known. */
    if (after == 0 || (after == count && !surveyed->summary.done))
        return UNKNOWN;
    struct slice slice = slice_at(surveyed->slices, after - 1);
    if (slice.tid == NO_ID)
        return UNKNOWN;
    return table_search(survey->slices, 0, table_count(survey->slices), precedes_slice, &slice);
}

static uint64_t last_of_those(const struct survey *survey, const struct thread *thread,
                              bool (*is_before)(const void *row, const void *key), uint64_t key)
{
    if (thread->first == thread->end)
        return UNKNOWN;
    uint64_t after = table_search(survey->slices, thread->first, thread->end, is_before, &key);
    return greater(after, thread->first + 1) - 1;
}

static bool starts_below(const void *row, const void *ordinal)
{
    return ((const struct slice *)row)->start < *(const uint64_t *)ordinal;
}

uint64_t survey_find_instruction(const struct survey *survey, const struct thread *thread,
                                 uint64_t own_ordinal)
{
    return last_of_those(survey, thread, starts_below, lesser(own_ordinal, thread->instructions));
}

static bool starts_by_time(const void *row, const void *time)
{
    uint64_t own = ((const struct slice *)row)->time;
    return own == UNKNOWN || own <= *(const uint64_t *)time;
}

uint64_t survey_find_time(const struct survey *survey, const struct thread *thread, uint64_t time)
{
    return last_of_those(survey, thread, starts_by_time, time);
}

static bool is_row_before(const void *row, const void *key)
{
    return *(const uint64_t *)row < *(const uint64_t *)key;
}

uint64_t survey_find_window(const struct survey *survey, const struct thread *thread, uint64_t row,
                            int step)
{
    if (row == UNKNOWN)
        return UNKNOWN;
    uint64_t count = table_count(survey->window_starts);
    uint64_t bound = row + (step > 0);
    uint64_t index =
        table_search(survey->window_starts, 0, count, is_row_before, &bound) - (step < 0);
    uint64_t start = UNKNOWN;
    if (index < count)
        table_read(survey->window_starts, index, 1, &start);
    if (start >= thread->first && start < thread->end)
        return start;
    /* Nothing flags a thread's first window. */
    return step < 0 && slice_at(survey->slices, row).flags & SLICE_NEW_WINDOW ? thread->first
                                                                              : UNKNOWN;
}

struct place survey_instruction_place(const struct survey *survey, const struct thread *thread,
                                      uint64_t own_ordinal)
{
    uint64_t row = survey_find_instruction(survey, thread, own_ordinal);
    struct task task;
    if (row == UNKNOWN && survey_task(survey, thread, &task))
        return (
            struct place){ 0, thread->tid, NO_ID, task.first_record, UNKNOWN, thread->start_time };
    if (row == UNKNOWN)
        return (struct place){ thread->stream, thread->tid, NO_ID, 1, 0, thread->start_time };
    struct slice slice = slice_at(survey->slices, row);
    struct place place = slice_place(&slice);
    uint64_t within = lesser(capped_difference(own_ordinal, slice.start), slice.length);
    if (within > 0 && slice.length != UNKNOWN) {
        place.record = UNKNOWN;
        place.instruction += within;
    }
    return place;
}

uint64_t survey_start_of(const struct survey *survey, uint64_t row)
{
    struct slice slice = slice_at(survey->slices, row);
    const struct thread *thread =
        survey->trace->sharding == BY_CORE ? survey_thread(survey, slice.tid) : NULL;
    return thread && row >= thread->first_unnumbered ? UNKNOWN : slice.start;
}

uint64_t survey_shown_instruction(const struct survey *survey, const struct place *place,
                                  uint64_t row)
{
    if (survey->trace->sharding != BY_CORE || place->instruction == UNKNOWN)
        return place->instruction;
    /* A thread's own count needs every core that it ran on. */
    if (row == UNKNOWN || !survey->trace->whole || !survey->complete)
        return UNKNOWN;
    struct slice slice = slice_at(survey->slices, row);
    return sum_if_known(survey_start_of(survey, row), place->instruction - slice.instruction);
}

uint64_t survey_offset_ns(const struct survey *survey, uint64_t time)
{
    return clock_elapsed_ns(&survey->trace->clock, survey->start_time, time);
}

struct word survey_time_text(const struct survey *survey, uint64_t time)
{
    if (clock_is_counter(&survey->trace->clock) && time != UNKNOWN && survey->start_time != UNKNOWN)
        return text_word("+%" PRIu64 " ticks", capped_difference(time, survey->start_time));
    return text_offset(survey_offset_ns(survey, time), 6);
}

struct word survey_duration_text(const struct survey *survey)
{
    bool is_timed = survey->start_time != UNKNOWN && survey->end_time != UNKNOWN;
    return clock_duration_text(&survey->trace->clock,
                               is_timed ? capped_difference(survey->end_time, survey->start_time)
                                        : UNKNOWN);
}

uint64_t survey_count(const struct survey *survey, const char *key)
{
    const struct format *format = survey->trace->format;
    for (size_t i = 0; i < format->counter_count; i++) {
        if (strcmp(format->counters[i].key, key) == 0)
            return survey->counts[i];
    }
    return UNKNOWN;
}

static int by_cpu(const void *left, const void *right)
{
    ORDER_BY(((const struct share *)left)->cpu, ((const struct share *)right)->cpu);
    return 0;
}

struct shares survey_shares(const struct survey *survey, const struct thread *thread)
{
    struct map totals = { .value_size = sizeof(uint64_t) };
    for (uint64_t row = thread->first; row < thread->end; row++) {
        struct slice slice = slice_at(survey->slices, row);
        int64_t cpu = survey_cpu_of(survey, &slice);
        if (cpu != NO_ID && slice.length > 0 && slice.length != UNKNOWN)
            *(uint64_t *)map_obtain(&totals, (uint64_t)cpu, NULL) += slice.length;
    }
    struct shares shares = { 0 };
    for (size_t i = 0; i < totals.count; i++)
        VECTOR_PUSH(&shares,
                    (struct share){ (int64_t)totals.keys[i], *(uint64_t *)map_value(&totals, i) });
    VECTOR_SORT(&shares, by_cpu);
    map_clear(&totals);
    return shares;
}

struct word survey_label(const struct survey *survey, const struct thread *thread)
{
    char reversed[16];
    size_t length = 0;
    for (size_t rest = (size_t)(thread - survey->threads.items) + 1; rest > 0;
         rest = (rest - 1) / 26)
        reversed[length++] = (char)((rest - 1) % 26);
    struct word label = { "" };
    for (size_t i = 0; i < length; i++)
        label.text[i] = (char)((i == 0 ? 'A' : 'a') + reversed[length - 1 - i]);
    return label;
}
