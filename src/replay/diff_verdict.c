/* Decides whether two schedules with no divergence count as equal. That takes undamaged inputs, and
 * at least half of the work compared. */
#include "weft/replay/diff.h"

/* Why schedules with no divergence are not known to be equal. */
enum obstacle {
    OBSTACLE_NONE,
    OBSTACLE_NOTHING_COMPARED,
    OBSTACLE_DAMAGE,
    OBSTACLE_OTHER_WINDOWS,
    OBSTACLE_UNDER_HALF,
    OBSTACLE_UNMEASURED_RUNS,
};

static uint64_t counted_instructions(const struct diff *diff)
{
    return sat_add(diff->compared_instructions, diff->uncompared_instructions);
}

static bool is_mostly_unmeasured(const struct schedule *schedule)
{
    return schedule->unmeasured_runs > 0 &&
           schedule->unmeasured_runs >= table_count(schedule->runs) - schedule->unmeasured_runs;
}

static enum obstacle find_obstacle(const struct diff *diff)
{
    if (diff->compared_instructions == 0)
        return OBSTACLE_NOTHING_COMPARED;
    if (diff->is_damaged)
        return OBSTACLE_DAMAGE;
    if (diff->lacks_windows)
        return OBSTACLE_OTHER_WINDOWS;
    if (diff->compared_instructions < diff->uncompared_instructions)
        return OBSTACLE_UNDER_HALF;
    return is_mostly_unmeasured(diff->sides[SIDE_A]) || is_mostly_unmeasured(diff->sides[SIDE_B])
               ? OBSTACLE_UNMEASURED_RUNS
               : OBSTACLE_NONE;
}

enum equality diff_equality(const struct diff *diff)
{
    if (diff->real_count > 0)
        return EQUALITY_DIFFERENT;
    return find_obstacle(diff) == OBSTACLE_NONE ? EQUALITY_EQUAL : EQUALITY_UNKNOWN;
}

double diff_compared_percent(const struct diff *diff)
{
    enum {
        TENTHS = 1000
    };
    if (diff->compared_instructions == 0)
        return 0;
    if (diff->is_damaged || diff->lacks_windows ||
        trace_has(diff->recording.snapshot->trace, CAP_RUN_RECORDS))
        return count_to_double(UNKNOWN);
    return (double)scale_u64(TENTHS, diff->compared_instructions, counted_instructions(diff)) / 10;
}

struct str64 diff_compared_share(const struct diff *diff)
{
    double percent = diff_compared_percent(diff);
    if (__builtin_isnan(percent))
        return str64_printf("%s", "");
    if (percent < 0.1 && diff->compared_instructions > 0)
        return str64_printf("under 0.1%%");
    return str64_printf("%s%%", text_decimal(percent, percent < 100 ? 1 : 0).text);
}

/* Returns how much was compared: "9 of 12 instructions (75.0%)". */
static struct str512 compared_text(const struct diff *diff)
{
    struct str64 compared = text_counted(diff->compared_instructions, "instruction");
    struct str64 share = diff_compared_share(diff);
    if (diff->is_damaged)
        return str512_printf("the %s that could be read", compared.text);
    if (diff->lacks_windows)
        return str512_printf("%s of the first window", compared.text);
    struct str512 extent =
        str512_printf("%s of %s", text_count(diff->compared_instructions).text,
                      text_counted(counted_instructions(diff), "instruction").text);
    if (*share.text)
        str512_append(&extent, " (%s)", share.text);
    else
        str512_append(&extent,
                      ", not counting each thread's last run, whose length only the trace has");
    return extent;
}

struct str512 diff_equality_text(const struct diff *diff)
{
    static const char *const reasons[] = {
        [OBSTACLE_DAMAGE] = "an input is damaged or past a limit",
        [OBSTACLE_OTHER_WINDOWS] = "the run's other windows were not compared",
        [OBSTACLE_UNDER_HALF] = "under half of the work could be compared",
        [OBSTACLE_UNMEASURED_RUNS] = "a log gives no length for half of its runs or more",
    };
    enum obstacle obstacle = find_obstacle(diff);
    if (diff->real_count > 0 && obstacle == OBSTACLE_NOTHING_COMPARED)
        return str512_printf(
            "The schedules differ in their markers. No instruction could be compared.");
    if (diff->real_count > 0 && diff->lost_count == diff->real_count)
        return str512_printf(
            "The schedules differ only in work that a damaged input lacks. Compared: %s.",
            compared_text(diff).text);
    if (diff->real_count > 0)
        return str512_printf("The schedules differ%s. Compared: %s.",
                             diff->is_damaged ? ", as far as they can be read" : "",
                             compared_text(diff).text);
    if (obstacle == OBSTACLE_NOTHING_COMPARED)
        return str512_printf("No instruction could be compared.");
    if (obstacle != OBSTACLE_NONE)
        return str512_printf("No verdict: %s. There is no divergence in %s.", reasons[obstacle],
                             compared_text(diff).text);
    if (diff->uncompared_instructions > 0)
        return str512_printf("The schedules are equal in the part compared: %s.",
                             compared_text(diff).text);
    return str512_printf("The schedules are equal. Compared: %s.", compared_text(diff).text);
}
