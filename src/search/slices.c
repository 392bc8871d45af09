/* All records of a slice have the same time, so after one match the rest of it is skipped. */
#include "course.h"
#include "sift.h"

struct visit {
    const struct survey *survey;
    struct mesh *mesh;
    struct onlooker onlooker;
    void (*take)(void *context, const struct slice *slice);
    void *context;
};

/* Returns the record from which to go on. */
static uint64_t take_slice_of(const struct visit *visit, const struct hit *hit)
{
    struct slice slice = { .time = hit->record.timestamp,
                           .tid = hit->record.tid,
                           .cpu = hit->record.cpu,
                           .stream = hit->stream };
    uint64_t last = hit->record.number;
    if (!trace_is_capture(visit->survey->trace))
        last = greater(last, course_slice_around(visit->survey, hit->stream, last, &slice));
    visit->take(visit->context, &slice);
    return last + 1;
}

static enum search_end sift_leg(const struct visit *visit, struct reader *reader,
                                const struct leg *leg)
{
    const struct trace *trace = visit->survey->trace;
    struct hit hit = { .stream = leg->stream };
    for (uint64_t next = leg->records.first; next <= leg->records.last;
         next = take_slice_of(visit, &hit)) {
        bool is_there = trace->format->reader_tell(reader) + 1 == next;
        if (!onlooker_agrees(visit->onlooker, next, leg->records.last) ||
            (!is_there && !trace->format->reader_seek(reader, (struct goal){ GOAL_RECORD, next },
                                                      visit->onlooker)))
            return SEARCH_CALLED_OFF;
        enum search_end end =
            sift_until(trace, reader, visit->mesh, leg->records.last, visit->onlooker, &hit);
        if (end != SEARCH_SATISFIED)
            return end;
    }
    return SEARCH_EXHAUSTED;
}

enum search_end search_slices(const struct survey *survey, const struct sieve *sieve,
                              struct onlooker onlooker,
                              void (*take)(void *context, const struct slice *slice), void *context)
{
    struct readers *readers = readers_new(survey->trace, 0);
    struct course course = {
        .trace = survey->trace,
        .sieve = sieve,
        .survey = survey,
        .crosses_streams = true,
        .readers = readers,
        .onlooker = onlooker,
    };
    if (playback_applies(&course))
        course.turns = readers_turns(readers, &course, onlooker);
    if (playback_applies(&course) && !course.turns) {
        readers_free(readers);
        return SEARCH_CALLED_OFF;
    }
    struct visit visit = { survey, mesh_new(sieve, survey->trace), onlooker, take, context };
    struct place start = place_nowhere();
    enum search_end end = SEARCH_EXHAUSTED;
    struct leg leg;
    for (bool has_leg = course_first_leg(&course, &start, false, &leg); has_leg;
         has_leg = end == SEARCH_EXHAUSTED && course_next_leg(&course, false, &leg))
        end = sift_leg(&visit, readers_obtain(readers, leg.stream), &leg);
    mesh_free(visit.mesh);
    readers_free(readers);
    return leg.is_called_off ? SEARCH_CALLED_OFF : end;
}
