/* A lane's columns, against a count of every tick. */
#include <math.h>

#include "../builder/program.h"
#include "support.h"
#include "weft/analysis/lanes.h"

enum {
    TICKS = 60000,
    UNRECORDED = 0,
    IDLE = 1,
    MAIN_TID = 2, /* runs three times as often as all others together */
    COLUMNS = 40,
};

/* Makes a lane of runs, idle time and holes, in bursts. `ticks` gets who has each tick. */
static struct lanes *random_lane(struct pager *pager, struct random *random, uint8_t *ticks)
{
    struct lanes *lanes = lanes_new(LANES_OF_CPUS, pager);
    for (uint64_t start = 0, end; start < TICKS; start = end) {
        uint64_t length = 1 + random_below(random, random_below(random, 500) == 0 ? 3000 : 6);
        uint64_t draw = random_below(random, 10);
        uint8_t tid = (uint8_t)(draw < 2 ? draw : draw < 8 ? MAIN_TID : draw);
        end = min_u64(start + length, TICKS);
        memset(ticks + start, tid, end - start);
        if (tid != UNRECORDED)
            lanes_add(
                lanes,
                (struct span){
                    0, start, end, { tid }, UNKNOWN, tid == IDLE ? SPAN_WAITING : SPAN_RUNNING });
    }
    lanes_finish(lanes);
    return lanes;
}

static void check_columns(const struct lanes *lanes, const uint8_t *ticks,
                          struct time_columns times)
{
    struct lane_column columns[COLUMNS];
    lanes_read(lanes, lanes_find(lanes, 0), times, columns);
    for (uint64_t i = 0, time = times.start; i < COLUMNS; i++) {
        double counts[10] = { 0 };
        for (uint64_t end = time + times.ticks; time < end; time++)
            counts[time < TICKS ? ticks[time] : UNRECORDED]++;
        double busy = (double)times.ticks - counts[UNRECORDED] - counts[IDLE];
        assert_true(fabs(columns[i].level * (double)times.ticks - busy) <=
                    (double)times.blur / 2 + 1e-6);
        if (times.blur > 0)
            continue;
        assert_int_equal(columns[i].is_known, busy + counts[IDLE] > 0);
        if (counts[MAIN_TID] > 0.6 * (double)times.ticks)
            assert_int_equal(columns[i].lead.tid, MAIN_TID);
    }
}

TEST(a_column_has_its_true_load_and_lead_at_every_zoom)
{
    static uint8_t ticks[TICKS];
    struct pager *pager = pager_new(UINT64_C(1) << 20);
    for (uint64_t seed = 1; seed <= 3; seed++) {
        struct random random = { seed };
        struct lanes *lanes = random_lane(pager, &random, ticks);
        for (uint64_t width = 1; width < TICKS / 10; width = width * 2 + 1) {
            uint64_t start = random_below(&random, TICKS / 2);
            check_columns(lanes, ticks, (struct time_columns){ start, width, COLUMNS, 0 });
            check_columns(lanes, ticks, (struct time_columns){ start, width, COLUMNS, width / 2 });
        }
        lanes_free(lanes);
    }
    pager_free(pager);
}
