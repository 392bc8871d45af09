/* The hits near a place. */
#include <stdlib.h>

#include "course.h"
#include "sift.h"

enum {
    FIRST_STRETCH = 2048
};

void hit_describe(struct hit *hit, const struct trace *trace, const struct reader *reader)
{
    const struct format *format = trace->format;
    hit->text = format->reader_text ? format->reader_text(reader)
                                    : format->record_text(trace, hit->stream, &hit->record);
    hit->origin = format->reader_origin ? format->reader_origin(reader)
                                        : (struct origin){ .offset = UNKNOWN };
}

/* Adds hits until there are `most`. With `keeps_last` it goes on, and each replaces the oldest. */
static enum search_end sift_leg(const struct search *search, struct mesh *mesh,
                                const struct leg *leg, size_t most, bool keeps_last,
                                struct hits *hits, size_t *total)
{
    const struct trace *trace = search->course.trace;
    struct reader *reader = readers_obtain(search->readers, leg->stream);
    struct hit hit = { .stream = leg->stream };
    if (!trace->format->reader_seek(reader, (struct goal){ GOAL_RECORD, leg->records.first },
                                    search->onlooker))
        return SEARCH_CALLED_OFF;
    enum search_end end = SEARCH_SATISFIED;
    while (most > 0 && (keeps_last || hits->count < most) &&
           (end = sift_until(trace, reader, mesh, leg->records.last, search->onlooker, &hit)) ==
               SEARCH_SATISFIED) {
        if (hits->count < most)
            VECTOR_PUSH(hits, hit);
        else
            hits->items[*total % most] = hit;
        ++*total;
    }
    const char *problem = trace->format->reader_problem(reader);
    if (problem && search->problem && !*search->problem->text)
        *search->problem = text_sentence("%.500s", problem);
    return end;
}

/* Records can only be read forwards, so it reads ever longer stretches, ever further back. */
static enum search_end sift_back(const struct search *search, struct mesh *mesh, struct leg leg,
                                 size_t most, struct hits *hits)
{
    uint64_t first = leg.records.first;
    enum search_end end = SEARCH_EXHAUSTED;
    for (uint64_t stretch = FIRST_STRETCH;
         leg.records.last >= first && hits->count < most && end == SEARCH_EXHAUSTED;
         stretch = capped_product(stretch, 4)) {
        struct hits ring = { 0 };
        size_t total = 0;
        leg.records.first = greater(first, capped_difference(leg.records.last, stretch));
        end = sift_leg(search, mesh, &leg, most - hits->count, true, &ring, &total);
        for (size_t i = 1; i <= ring.count && end == SEARCH_EXHAUSTED; i++)
            VECTOR_PUSH(hits, ring.items[(total - i) % ring.count]);
        free(ring.items);
        leg.records.last = leg.records.first - 1;
    }
    return end == SEARCH_EXHAUSTED && hits->count == most ? SEARCH_SATISFIED : end;
}

/* What follows a record in a course may be of another stream, so only its leg can tell. */
static bool first_leg(const struct search *search, const struct course *course, struct leg *leg)
{
    if (!course_first_leg(course, &search->from, search->step < 0, leg))
        return false;
    if (search->step > 0 && leg->stream == search->from.stream &&
        leg->records.first == search->from.record)
        leg->records.first++;
    return leg->records.first <= leg->records.last || course_next_leg(course, false, leg);
}

enum search_end search_near(const struct search *search, struct hits *hits)
{
    struct course course = search->course;
    course.readers = search->readers;
    course.onlooker = search->onlooker;
    if (course.survey && course_has_turns(course.sieve, course.trace)) {
        course.turns = readers_turns(search->readers, &course, search->onlooker);
        if (!course.turns)
            return SEARCH_CALLED_OFF;
    }
    struct mesh *mesh = mesh_new(course.sieve, course.trace);
    size_t most = hits->count + search->wanted;
    enum search_end end = SEARCH_EXHAUSTED;
    struct leg leg;
    for (bool has_leg = first_leg(search, &course, &leg); has_leg;
         has_leg = end == SEARCH_EXHAUSTED && course_next_leg(&course, search->step < 0, &leg))
        end = search->step < 0 ? sift_back(search, mesh, leg, most, hits)
                               : sift_leg(search, mesh, &leg, most, false, hits, &(size_t){ 0 });
    mesh_free(mesh);
    return leg.is_called_off ? SEARCH_CALLED_OFF : end;
}
