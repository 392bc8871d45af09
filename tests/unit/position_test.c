#include "support.h"
#include "weft/position.h"

/* The first of the latest timestamps that are not after the time, else the first of the earliest.
 */
static struct slice nearest_of_all(const struct survey *survey, const struct position *position,
                                   uint64_t time)
{
    struct slice before = { .time = UNKNOWN };
    struct slice after = { .time = UNKNOWN };
    for (uint64_t row = 0; row < table_count(survey->slices); row++) {
        struct slice slice = slice_at(survey->slices, row);
        int64_t id = position->scope == SCOPE_CPU ? slice.cpu : slice.tid;
        if (!(slice.flags & SLICE_STAMP) || (position->scope != SCOPE_TRACE && id != position->id))
            continue;
        if (slice.time <= time && (before.time == UNKNOWN || slice.time > before.time))
            before = slice;
        if (slice.time > time && slice.time < after.time)
            after = slice;
    }
    return before.time != UNKNOWN ? before : after;
}

TEST(a_time_resolves_as_a_walk_through_every_slice_would)
{
    struct opened *opened = open_checked(write_script(
        "thread 7 at 20 0 run 2 at 20 0 run 2 at 20 1 run 2 at 26 1 m 3 2 run 2 at 31 0 run 1 exit "
        "thread 8 run 2 at 23 2 run 2 at 26 1 run 2 at 26 1 run 2 at 26 3 run 2 at 40 0 run 1 exit "
        "thread 9 at 12 1 run 2 at 35 3 run 2 at 15 2 run 2 at 28 0 run 2 at 15 2 run 1 exit "
        "thread 10 at 10 4 run 2 at 11 4 run 2 at 38 5 run 2 at 38 5 run 1 exit"));
    const struct survey *survey = opened->survey;
    static const enum position_scope scopes[] = { SCOPE_TRACE, SCOPE_THREAD, SCOPE_CPU };
    for (size_t i = 0; i < LENGTH(scopes); i++) {
        for (int64_t id = 0; id <= 10; id++) {
            for (uint64_t time = survey->start_time; time <= survey->end_time; time++) {
                struct position position = { .scope = scopes[i],
                                             .id = id,
                                             .unit = AT_OFFSET_NS,
                                             .value = survey_offset_ns(survey, time) };
                struct slice wanted = nearest_of_all(survey, &position, time);
                struct place place;
                struct error error;
                assert_int_equal(position_resolve(&position, survey, &place, &error),
                                 wanted.time == UNKNOWN ? POSITION_ABSENT : POSITION_FOUND);
                if (wanted.time == UNKNOWN)
                    continue;
                assert_int_equal(place.stream, wanted.stream);
                assert_int_equal(place.record, wanted.record + wanted.stamp_offset);
            }
        }
    }
    close_opened(opened);
}
