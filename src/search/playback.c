/* One cpu's records in the order that a schedule gives. Its runs may start within a slice, so only
 * a reader can tell their records. A marker goes with the instruction before it. */
#include "course.h"
#include "weft/run.h"

enum {
    RUNS_PER_LOOK = 4096
};

bool playback_applies(const struct course *course)
{
    return course->sieve->runs && course->sieve->cpu != NO_ID && course->survey &&
           course->trace->sharding == BY_THREAD;
}

static int by_order(const void *left, const void *right)
{
    const struct run *a = left;
    const struct run *b = right;
    ORDER_BY(a->order, b->order);
    ORDER_BY(a->tid, b->tid);
    ORDER_BY(a->start, b->start);
    return 0;
}

struct table *playback_turns(const struct sieve *sieve, struct onlooker onlooker)
{
    struct table *turns = table_new(table_pager(sieve->runs), sizeof(struct run));
    for (uint64_t row = 0; row < table_count(sieve->runs); row++) {
        struct run run = run_at(sieve->runs, row);
        if (run.cpu == sieve->cpu && run.length > 0)
            table_append(turns, &run);
        if (row % RUNS_PER_LOOK == 0 && !onlooker_agrees(onlooker, row, table_count(sieve->runs))) {
            table_free(turns);
            return NULL;
        }
    }
    table_sort(turns, by_order);
    return turns;
}

/* Leaves the reader of a leg's stream before a goal. NULL if that was called off. */
static struct reader *reader_before(const struct course *course, struct goal goal, struct leg *leg)
{
    struct reader *reader = readers_obtain(course->readers, leg->stream);
    leg->is_called_off =
        leg->is_called_off || !course->trace->format->reader_seek(reader, goal, course->onlooker);
    return leg->is_called_off ? NULL : reader;
}

/* How many records come before the instruction that follows a thread's first `count`. */
static uint64_t records_up_to(const struct course *course, const struct thread *thread,
                              uint64_t count, struct leg *leg)
{
    if (count == 0 || count >= thread->instructions)
        return count == 0 ? 0 : course->survey->streams[leg->stream].summary.records;
    struct place next = survey_instruction_place(course->survey, thread, count + 1);
    const struct reader *reader =
        reader_before(course, (struct goal){ GOAL_INSTRUCTION, next.instruction }, leg);
    return reader ? course->trace->format->reader_tell(reader) : 0;
}

static bool locate(const struct course *course, struct leg *leg)
{
    struct run run = run_at(course->turns, leg->turn);
    const struct thread *thread = survey_thread(course->survey, run.tid);
    if (!thread || run.start >= thread->instructions ||
        (course->sieve->tid != NO_ID && course->sieve->tid != run.tid))
        return false;
    leg->stream = survey_instruction_place(course->survey, thread, run.start + 1).stream;
    leg->records.first = records_up_to(course, thread, run.start, leg) + 1;
    leg->records.last = records_up_to(course, thread, capped_sum(run.start, run.length), leg);
    return !leg->is_called_off && course_trim(course, leg);
}

bool playback_take_turn(const struct course *course, bool is_backwards, struct leg *leg)
{
    for (; leg->turn < table_count(course->turns) && !leg->is_called_off;
         leg->turn += is_backwards ? UNKNOWN : 1) {
        if (locate(course, leg))
            return true;
    }
    return false;
}

/* The turn that holds a record or, failing that, its thread's next or last on this cpu, or else the
 * first of all. What lies past a stream's end goes with its last record. */
static uint64_t turn_near(const struct course *course, const struct place *from, struct leg *leg)
{
    struct record record = { 0 };
    uint64_t number = lesser(from->record, course->survey->streams[from->stream].summary.records);
    struct reader *reader = reader_before(course, (struct goal){ GOAL_RECORD, number }, leg);
    if (!reader || !course->trace->format->reader_next(reader, &record))
        return 0;
    struct place place = { from->stream, record.tid, NO_ID, number, record.instruction, UNKNOWN };
    uint64_t row = survey_find_place(course->survey, &place);
    if (row == UNKNOWN)
        return 0;
    struct slice slice = slice_at(course->survey->slices, row);
    uint64_t ordinal = slice.start + capped_difference(record.instruction, slice.instruction);
    uint64_t near = 0;
    for (uint64_t turn = 0; turn < table_count(course->turns); turn++) {
        struct run run = run_at(course->turns, turn);
        if (run.tid == slice.tid && capped_sum(run.start, run.length) >= ordinal)
            return turn;
        near = run.tid == slice.tid ? turn : near;
    }
    return near;
}

bool playback_first_leg(const struct course *course, const struct place *from, bool is_backwards,
                        struct leg *leg)
{
    leg->stream = from->stream;
    leg->turn = turn_near(course, from, leg);
    if (leg->is_called_off || table_count(course->turns) == 0)
        return false;
    if (locate(course, leg)) {
        struct interval *records = &leg->records;
        uint64_t border = leg->stream == from->stream ? from->record : records->first;
        if (is_backwards)
            records->last = lesser(records->last, border - 1);
        else
            records->first = greater(records->first, border);
        if (records->first <= records->last)
            return true;
    }
    return course_next_leg(course, is_backwards, leg);
}
