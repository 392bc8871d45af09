#include "support.h"
#include "weft/model/position.h"

/* The first of the latest timestamps that are not after the time, else the first of the earliest.
 */
static struct index_entry nearest_of_all(const struct snapshot *snapshot,
                                         const struct position *position, uint64_t time)
{
    struct index_entry before = { .time = UNKNOWN };
    struct index_entry after = { .time = UNKNOWN };
    for (uint64_t row = 0; row < table_count(snapshot->entries); row++) {
        struct index_entry entry = index_entry_at(snapshot->entries, row);
        int64_t id = position->scope == SCOPE_CPU ? entry.cpu : entry.tid;
        if (!(entry.flags & INDEX_ENTRY_TIMESTAMP) ||
            (position->scope != SCOPE_TRACE && id != position->id))
            continue;
        if (entry.time <= time && (before.time == UNKNOWN || entry.time > before.time))
            before = entry;
        if (entry.time > time && entry.time < after.time)
            after = entry;
    }
    return before.time != UNKNOWN ? before : after;
}

TEST(a_time_resolves_as_a_walk_through_every_entry_would)
{
    struct opened *opened = open_checked(write_script(
        "thread 7 at 20 0 run 2 at 20 0 run 2 at 20 1 run 2 at 26 1 m 3 2 run 2 at 31 0 run 1 exit "
        "thread 8 run 2 at 23 2 run 2 at 26 1 run 2 at 26 1 run 2 at 26 3 run 2 at 40 0 run 1 exit "
        "thread 9 at 12 1 run 2 at 35 3 run 2 at 15 2 run 2 at 28 0 run 2 at 15 2 run 1 exit "
        "thread 10 at 10 4 run 2 at 11 4 run 2 at 38 5 run 2 at 38 5 run 1 exit"));
    const struct snapshot *snapshot = opened->snapshot;
    static const enum position_scope scopes[] = { SCOPE_TRACE, SCOPE_THREAD, SCOPE_CPU };
    for (size_t i = 0; i < LENGTH(scopes); i++) {
        for (int64_t id = 0; id <= 10; id++) {
            for (uint64_t time = snapshot->start_time; time <= snapshot->end_time; time++) {
                struct position position = { .scope = scopes[i],
                                             .id = id,
                                             .unit = AT_OFFSET_NS,
                                             .value = snapshot_offset_ns(snapshot, time) };
                struct index_entry wanted = nearest_of_all(snapshot, &position, time);
                struct location location;
                struct error error;
                assert_int_equal(position_resolve(&position, snapshot, &location, &error),
                                 wanted.time == UNKNOWN ? POSITION_ABSENT : POSITION_FOUND);
                if (wanted.time == UNKNOWN)
                    continue;
                assert_int_equal(location.stream, wanted.stream);
                assert_int_equal(location.record, wanted.record + wanted.stamp_offset);
            }
        }
    }
    close_opened(opened);
}
