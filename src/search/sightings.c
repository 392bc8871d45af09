/* All records of a slice have the same time, so after one match the rest of it is skipped. */
#include "weft/sightings.h"

#include "course.h"

/* Returns the record from which to go on. */
static uint64_t note(struct sightings *sightings, const struct hit *hit)
{
    const struct survey *survey = sightings->survey;
    struct slice slice = { .time = hit->record.timestamp,
                           .tid = hit->record.tid,
                           .cpu = hit->record.cpu,
                           .stream = hit->stream };
    uint64_t next = hit->record.number + 1;
    if (!trace_is_capture(survey->trace))
        next =
            greater(next, course_slice_around(survey, hit->stream, hit->record.number, &slice) + 1);
    struct span span = { lanes_lane_of(sightings->lanes, survey, &slice),
                         slice.time,
                         UNKNOWN,
                         slice.tid,
                         UNKNOWN,
                         SPAN_FOREIGN };
    lanes_add(sightings->lanes, span);
    span.lane = 0;
    lanes_add(sightings->all, span);
    return next;
}

static enum search_end sift_leg(struct sightings *sightings, struct reader *reader,
                                struct mesh *mesh, const struct leg *leg, struct onlooker onlooker)
{
    const struct trace *trace = sightings->survey->trace;
    struct hit hit = { .stream = leg->stream };
    for (uint64_t next = leg->records.first; next <= leg->records.last;
         next = note(sightings, &hit)) {
        bool is_there = trace->format->reader_tell(reader) + 1 == next;
        if (!onlooker_agrees(onlooker, next, leg->records.last) ||
            (!is_there &&
             !trace->format->reader_seek(reader, (struct goal){ GOAL_RECORD, next }, onlooker)))
            return SEARCH_CALLED_OFF;
        enum search_end end = course_sift(trace, reader, mesh, leg->records.last, onlooker, &hit);
        if (end != SEARCH_SATISFIED)
            return end;
    }
    return SEARCH_EXHAUSTED;
}

static void run(struct errand *errand, struct onlooker onlooker)
{
    struct sightings *sightings = (struct sightings *)errand;
    const struct trace *trace = sightings->survey->trace;
    struct course course = { trace, &sightings->sieve, sightings->survey, .crosses_streams = true };
    struct readers *readers = readers_new(trace, 0);
    struct mesh *mesh = mesh_new(course.sieve, trace);
    struct place start = place_nowhere();
    enum search_end end = SEARCH_EXHAUSTED;
    struct leg leg;
    for (bool has_leg = course_first_leg(&course, &start, false, &leg); has_leg;
         has_leg = end == SEARCH_EXHAUSTED && course_next_leg(&course, false, &leg))
        end = sift_leg(sightings, readers_obtain(readers, leg.stream), mesh, &leg, onlooker);
    mesh_free(mesh);
    readers_free(readers);
    if (end == SEARCH_CALLED_OFF)
        return;
    lanes_finish(sightings->lanes);
    lanes_finish(sightings->all);
}

static void clear(struct errand *errand)
{
    lanes_free(((struct sightings *)errand)->lanes);
    lanes_free(((struct sightings *)errand)->all);
}

struct errand *sightings_errand(const struct survey *survey, const struct sieve *sieve,
                                enum lane_subject subject)
{
    struct sightings *sightings = memory_zeroed(1, sizeof *sightings);
    struct pager *pager = table_pager(survey->slices);
    *sightings = (struct sightings){
        { run, clear }, survey, *sieve, lanes_new(subject, pager), lanes_new(subject, pager)
    };
    return &sightings->errand;
}
