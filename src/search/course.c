/* Slices say which thread, cpu and time each record has, so a sieve on those skips the rest unread.
 */
#include "course.h"

enum {
    MOST_SLICES_IN_LEG = 4096
};

struct turn {
    uint64_t time;
    int64_t tid;
    uint64_t slice; /* its row in its stream */
    uint64_t stream;
};

TABLE_OF(turn)

static int by_time(const void *left, const void *right)
{
    const struct turn *a = left;
    const struct turn *b = right;
    ORDER_BY(a->time, b->time);
    ORDER_BY(a->tid, b->tid);
    ORDER_BY(a->stream, b->stream);
    ORDER_BY(a->slice, b->slice);
    return 0;
}

static bool is_turn_before(const void *row, const void *key)
{
    return by_time(row, key) < 0;
}

static struct turn turn_of(const struct survey *survey, const struct slice *slice, uint64_t row)
{
    return (struct turn){ survey->trace->sharding == BY_CORE ? slice->turn_time : slice->time,
                          slice->tid, row, slice->stream };
}

bool course_has_turns(const struct sieve *sieve, const struct trace *trace)
{
    return trace->sharding == BY_THREAD
               ? sieve->cpu != NO_ID
               : trace->sharding == BY_CORE && sieve->cpu == NO_ID && sieve->tid != NO_ID;
}

struct table *course_turns(const struct survey *survey, const struct sieve *sieve,
                           struct onlooker onlooker)
{
    struct table *turns = table_new(table_pager(survey->slices), sizeof(struct turn));
    for (uint32_t stream = 0; stream < survey->trace->streams.count; stream++) {
        for (uint64_t row = 0; row < survey->streams[stream].summary.slice_count; row++) {
            struct slice slice = slice_at(survey->streams[stream].slices, row);
            struct turn turn = turn_of(survey, &slice, row);
            if (sieve->cpu != NO_ID ? slice.cpu == sieve->cpu : slice.tid == sieve->tid)
                table_append(turns, &turn);
            if (row % MOST_SLICES_IN_LEG == 0 &&
                !onlooker_agrees(onlooker, stream, survey->trace->streams.count)) {
                table_free(turns);
                return NULL;
            }
        }
    }
    table_sort(turns, by_time);
    return turns;
}

static struct interval records_of(const struct surveyed_stream *stream, uint64_t row)
{
    bool is_last = row + 1 == stream->summary.slice_count;
    return (struct interval){ slice_at(stream->slices, row).record,
                              is_last ? stream->summary.records
                                      : slice_at(stream->slices, row + 1).record - 1 };
}

static bool starts_by(const void *row, const void *record)
{
    return ((const struct slice *)row)->record <= *(const uint64_t *)record;
}

/* UNKNOWN if the stream has no slice. */
static uint64_t row_of(const struct surveyed_stream *stream, uint64_t record)
{
    uint64_t count = stream->summary.slice_count;
    return count == 0 ? UNKNOWN
                      : greater(table_search(stream->slices, 0, count, starts_by, &record), 1) - 1;
}

uint64_t course_slice_around(const struct survey *survey, uint32_t stream, uint64_t record,
                             struct slice *slice)
{
    uint64_t row = row_of(&survey->streams[stream], record);
    if (row == UNKNOWN)
        return record;
    *slice = slice_at(survey->streams[stream].slices, row);
    return records_of(&survey->streams[stream], row).last;
}

static bool is_wanted(const struct course *course, uint32_t stream, uint64_t row)
{
    const struct sieve *sieve = course->sieve;
    struct slice slice = slice_at(course->survey->streams[stream].slices, row);
    return (sieve->tid == NO_ID || slice.tid == sieve->tid) &&
           (sieve->cpu == NO_ID || playback_applies(course) ||
            survey_cpu_of(course->survey, &slice) == sieve->cpu) &&
           (interval_is_any(sieve->times) ||
            (slice.time != UNKNOWN && interval_holds(sieve->times, slice.time)));
}

/* Narrows a leg to its first stretch of wanted slices, or going backwards its last. */
static bool narrow(const struct course *course, bool is_backwards, struct leg *leg)
{
    const struct trace *trace = course->trace;
    struct interval *records = &leg->records;
    if (course->survey)
        records->last = lesser(records->last, course->survey->streams[leg->stream].summary.records);
    if (records->first > records->last)
        return false;
    if (!course->survey || !sieve_needs_survey(course->sieve, trace))
        return trace->sharding != BY_THREAD || course->sieve->tid == NO_ID ||
               trace->streams.items[leg->stream].tid == course->sieve->tid;
    const struct surveyed_stream *stream = &course->survey->streams[leg->stream];
    uint64_t count = stream->summary.slice_count;
    uint64_t step = is_backwards ? UNKNOWN : 1;
    uint64_t near = row_of(stream, is_backwards ? records->last : records->first);
    while (near < count && !is_wanted(course, leg->stream, near))
        near += step;
    if (near >= count)
        return false;
    uint64_t far = near;
    for (int i = 0;
         i < MOST_SLICES_IN_LEG && far + step < count && is_wanted(course, leg->stream, far + step);
         i++)
        far += step;
    records->first = greater(records->first, records_of(stream, lesser(near, far)).first);
    records->last = lesser(records->last, records_of(stream, greater(near, far)).last);
    return records->first <= records->last;
}

bool course_trim(const struct course *course, struct leg *leg)
{
    struct leg tail = *leg;
    if (!narrow(course, false, leg) || !narrow(course, true, &tail))
        return false;
    leg->records.last = tail.records.last;
    return true;
}

static bool take_turn(const struct course *course, bool is_backwards, struct leg *leg)
{
    if (playback_applies(course))
        return playback_take_turn(course, is_backwards, leg);
    for (; leg->turn < table_count(course->turns); leg->turn += is_backwards ? UNKNOWN : 1) {
        struct turn turn = turn_at(course->turns, leg->turn);
        leg->stream = (uint32_t)turn.stream;
        leg->records = records_of(&course->survey->streams[leg->stream], turn.slice);
        if (is_wanted(course, leg->stream, turn.slice))
            return true;
    }
    return false;
}

static bool first_turn(const struct course *course, const struct place *from, bool is_backwards,
                       struct leg *leg)
{
    if (from->stream == NO_STREAM) {
        leg->turn = is_backwards ? table_count(course->turns) - 1 : 0;
        return take_turn(course, is_backwards, leg);
    }
    const struct surveyed_stream *stream = &course->survey->streams[from->stream];
    uint64_t row = row_of(stream, from->record);
    struct slice slice = row != UNKNOWN ? slice_at(stream->slices, row) : (struct slice){ 0 };
    struct turn own = turn_of(course->survey, &slice, row);
    leg->turn = table_search(course->turns, 0, table_count(course->turns), is_turn_before, &own);
    struct leg at = *leg;
    bool is_within = take_turn(course, false, &at) && at.stream == from->stream &&
                     interval_holds(at.records, from->record);
    if (is_within && (!is_backwards || at.records.first < from->record)) {
        *leg = at;
        leg->records = is_backwards ? (struct interval){ at.records.first, from->record - 1 }
                                    : (struct interval){ from->record, at.records.last };
        return true;
    }
    leg->turn -= is_backwards;
    return take_turn(course, is_backwards, leg);
}

bool course_first_leg(const struct course *course, const struct place *from, bool is_backwards,
                      struct leg *leg)
{
    leg->is_called_off = false;
    if (course->turns && from->stream != NO_STREAM && playback_applies(course))
        return playback_first_leg(course, from, is_backwards, leg);
    if (course->turns)
        return first_turn(course, from, is_backwards, leg);
    *leg = (struct leg){ .stream = from->stream,
                         .records = is_backwards ? (struct interval){ 1, from->record - 1 }
                                                 : (struct interval){ from->record, UNKNOWN - 1 } };
    if (from->stream == NO_STREAM)
        *leg =
            (struct leg){ .stream = is_backwards ? (uint32_t)course->trace->streams.count - 1 : 0,
                          .records = { 1, UNKNOWN - 1 } };
    if (leg->stream >= course->trace->streams.count ||
        (from->stream == NO_STREAM && is_backwards && !course->survey))
        return false;
    while (!narrow(course, is_backwards, leg)) {
        leg->stream += is_backwards ? NO_STREAM : 1;
        leg->records = (struct interval){ 1, UNKNOWN - 1 };
        /* Only a survey knows where a stream ends. */
        if (!course->crosses_streams || leg->stream >= course->trace->streams.count ||
            (is_backwards && !course->survey))
            return false;
    }
    return true;
}

bool course_next_leg(const struct course *course, bool is_backwards, struct leg *leg)
{
    struct place from = place_nowhere();
    from.stream = leg->stream;
    from.record = is_backwards ? leg->records.first : leg->records.last + 1;
    leg->turn += is_backwards ? UNKNOWN : 1;
    return course->turns ? take_turn(course, is_backwards, leg)
                         : course_first_leg(course, &from, is_backwards, leg);
}
