#include "support.h"

enum {
    MAX_THREADS = 8,
    MAX_BLOCK_INSTRUCTIONS = 8192,
    FIRST_TID = 100,
};

struct compared {
    struct opened *opened;
    struct diff_inputs inputs;
    struct comparison *comparison;
    const struct diff *diff;
};

static struct compared compare(const char *a, const char *b)
{
    struct compared compared = { 0 };
    struct error error;
    builder_require(
        diff_inputs_open(&compared.inputs, a, b, (struct diff_inputs_hints){ 0 }, &error),
        error.message);
    compared.opened = open_checked(compared.inputs.recording->path);
    struct recording recording = { compared.opened->snapshot, compared.opened->markers, NULL };
    compared.comparison =
        comparison_run(&compared.inputs, recording, &compared.opened->workspace, &error);
    builder_require(compared.comparison, error.message);
    compared.diff = compared.comparison->diff;
    return compared;
}

static void release(struct compared *compared)
{
    comparison_free(compared->comparison);
    diff_inputs_close(&compared->inputs);
    close_opened(compared->opened);
}

/* The naive account: a cpu for every instruction. */
struct placement {
    int64_t cpus[MAX_THREADS][MAX_BLOCK_INSTRUCTIONS];
    uint64_t totals[MAX_THREADS];
    uint64_t foreign;
};

static void place_by_entries(const struct plan *plan, const struct entries *entries,
                             bool ties_by_order, struct placement *placement)
{
    for (size_t shard = 0; shard < plan->shards.count; shard++) {
        const struct items *items = &plan->shards.items[shard].items;
        uint64_t total = 0;
        for (size_t i = 0; i < items->count; i++)
            total += item_is_fetched(&items->items[i]);
        placement->totals[shard] = total;
        for (uint64_t n = 1; n <= total; n++) {
            const struct schedule_entry *best = NULL;
            for (const struct schedule_entry *entry = entries->items;
                 entry < entries->items + entries->count; entry++) {
                if (entry->tid == plan->shards.items[shard].id && entry->start < n &&
                    (!best || entry->start > best->start ||
                     (entry->start == best->start &&
                      (ties_by_order || entry->timestamp >= best->timestamp))))
                    best = entry;
            }
            placement->cpus[shard][n] = best ? best->cpu : NO_ID;
        }
    }
}

/* The replay takes instruction n from the entry that has instruction n + 1 in cpu_schedule. */
static void place_by_replay(const struct plan *plan, const struct entries *markers,
                            struct placement *placement)
{
    const struct entries *file = &plan->schedules[SCHEDULE_FILE_BY_CPU];
    struct entries shifted = { 0 };
    for (size_t i = 0; i < file->count; i++) {
        VECTOR_PUSH(&shifted, file->items[i]);
        shifted.items[i].start -= shifted.items[i].start > 0;
    }
    place_by_entries(plan, &shifted, false, placement);
    placement->foreign = 0;
    for (size_t i = 0; i < markers->count; i++) {
        const struct schedule_entry *marker = &markers->items[i];
        placement->foreign +=
            placement->cpus[marker->tid - FIRST_TID][max_u64(marker->start, 1)] != marker->cpu;
    }
    free(shifted.items);
}

static void assert_displaces(const struct diff *diff, const struct placement *a,
                             const struct placement *b, size_t threads)
{
    uint64_t displaced = 0;
    for (size_t thread = 0; thread < threads; thread++) {
        for (uint64_t n = 1; n <= a->totals[thread]; n++)
            displaced += a->cpus[thread][n] != b->cpus[thread][n];
    }
    assert_int_equal(diff->displaced_instructions, displaced);
    for (uint64_t i = 0; i < table_count(diff->divergences); i++) {
        struct divergence found = divergence_at(diff->divergences, i);
        if (found.cause == CAUSE_UNKNOWN)
            fail_msg("no cause: %s", divergence_message(diff, &found).text);
        assert_int_equal(found.benign, i >= diff->real_count);
        for (uint64_t n = found.instruction;
             found.kind == DIVERGENCE_PLACEMENT && n < found.instruction + found.length;
             n++, displaced--) {
            assert_int_equal(found.cpus[SIDE_A], a->cpus[found.tid - FIRST_TID][n]);
            assert_int_equal(found.cpus[SIDE_B], b->cpus[found.tid - FIRST_TID][n]);
        }
    }
    assert_int_equal(displaced, 0);
}

TEST(the_diff_agrees_with_a_naive_one)
{
    static struct placement by_markers;
    static struct placement other;
    uint64_t foreign = 0;
    for (uint64_t seed = 0; seed < 120; seed++) {
        struct plan plan = plan_random(seed, seed % 3 == 2 ? 150 : 1);
        struct plan replay = plan_replay(&plan);
        struct entries markers = plan_markers(&plan);
        const char *trace = write_plan(&plan);
        place_by_entries(&plan, &markers, true, &by_markers);

        struct compared compared = compare(trace, NULL);
        place_by_entries(&plan, &plan.schedules[SCHEDULE_FILE_BY_CPU], false, &other);
        assert_displaces(compared.diff, &by_markers, &other, plan.shards.count);
        release(&compared);

        compared = compare(trace, write_plan(&replay));
        place_by_replay(&plan, &markers, &other);
        assert_displaces(compared.diff, &by_markers, &other, plan.shards.count);
        assert_int_equal(compared.diff->foreign_markers, other.foreign);
        assert_int_equal(compared.comparison->predicted_foreign_markers, other.foreign);
        foreign += other.foreign;
        release(&compared);
        free(markers.items);
        plan_clear(&replay);
        plan_clear(&plan);
    }
    assert_true(foreign > 100); /* or the generator has grown too tame to test anything */
}

/* Each real divergence, as "KIND CAUSE T7 INSTRUCTION+LENGTH CPU>CPU;". */
static struct str512 divergences_of(const char *a, const char *b)
{
    struct compared compared = compare(a, b);
    struct str512 all = { "" };
    for (uint64_t i = 0; i < compared.diff->real_count; i++) {
        struct divergence found = divergence_at(compared.diff->divergences, i);
        str512_append(&all, "%s %s T%d %d+%d %s>%s;", divergence_kind_id(found.kind),
                      cause_id(found.cause), (int)found.tid, (int)found.instruction,
                      (int)found.length, text_id(found.cpus[SIDE_A]).text,
                      text_id(found.cpus[SIDE_B]).text);
    }
    release(&compared);
    return all;
}

static struct str512 replay_divergences(const char *script)
{
    struct plan plan = script_plan(script);
    struct plan replay = plan_replay(&plan);
    struct str512 all = divergences_of(write_plan(&plan), write_plan(&replay));
    plan_clear(&replay);
    plan_clear(&plan);
    return all;
}

TEST(each_cause_is_recognised)
{
    static const char *const cases[][2] = {
        { "thread 7 at 1 0 run 5 at 2 1 run 5 exit schedules", "" },
        { "thread 7 at 1 0 run 5 at 2 0 at 3 1 run 5 exit schedules",
          "foreign-marker boundary-shift T7 5+0 0>1;" },
        { "thread 7 at 1 0 run 5 at 2 1 run 5 at 3 0 run 5 exit schedules",
          "foreign-marker lost-return T7 10+0 0>1;placement lost-return T7 11+5 0>1;" },
        { "thread 7 at 1 0 run 5 at 2 1 at 3 2 run 5 exit schedules",
          "foreign-marker empty-run T7 5+0 1>2;" },
        { "thread 7 at 1 0 at 2 1 exit schedules", "foreign-marker empty-thread T7 0+0 0>1;" },
        { "thread 7 at 1 0 run 4 i 10 f3a4 at 2 1 i 29 f3a4 at 3 2 run 5 exit schedules",
          "foreign-marker inside-instruction T7 5+0 1>2;" },
        { "thread 7 at 1 0 run 5 at 2 2 at 2 1 run 5 exit schedules",
          "foreign-marker tie-order T7 5+0 1>2;placement tie-order T7 6+5 1>2;" },
    };
    for (size_t i = 0; i < LENGTH(cases); i++)
        assert_string_equal(replay_divergences(cases[i][0]).text, cases[i][1]);

    const char *trace = write_script("thread 7 at 1 0 run 1 at 2 1 run 5 exit");
    const char *raced = write_script(
        "core 0 header -1 at -1 -1 footer core 1 header 7 at 1 0 run 1 at 2 1 run 5 exit");
    assert_string_equal(divergences_of(trace, raced).text,
                        "foreign-marker start-of-one T7 0+0 0>1;");
    assert_string_equal(divergences_of(write_script("chunk 10 thread 7 at 1 0 run 14 at 2 1 run 5 "
                                                    "exit listed 0 7 1 0 0 listed 1 7 2 1 4"),
                                       NULL)
                            .text,
                        "placement modulo-chunk T7 5+10 0>1;");
}

TEST(a_faulty_replay_shows_its_missing_repeated_and_reordered_work)
{
    const char *trace = write_script("thread 7 at 10 2 run 5 at 30 2 run 5 at 50 2 run 5 exit "
                                     "thread 8 at 20 2 run 5 at 40 2 run 5 exit");
    static const char *const cases[][2] = {
        { "header 7 at 10 2 run 5 header 8 at 20 2 run 5 turn 7 at 30 2 run 5 turn 8 at 40 2 run 5 "
          "exit turn 7 at 50 2 run 5 exit",
          "" },
        { "header 7 at 10 2 run 5 header 8 at 20 2 run 5 at 40 2 run 5 exit turn 7 at 50 2 run 5 "
          "exit",
          "missing unknown T7 6+5 2>?;" },
        { "header 7 at 10 2 run 5 header 8 at 20 2 run 5 turn 7 at 30 2 run 5 turn 7 at 30 2 run 5 "
          "turn 8 at 40 2 run 5 exit turn 7 at 50 2 run 5 exit",
          "extra unknown T7 6+5 ?>2;" },
        { "header 8 at 20 2 run 5 header 7 at 10 2 run 5 at 30 2 run 5 turn 8 at 40 2 run 5 exit "
          "turn 7 at 50 2 run 5 exit",
          "order unknown T8 1+5 2>2;" },
    };
    for (size_t i = 0; i < LENGTH(cases); i++)
        assert_string_equal(
            divergences_of(trace, write_script(str512_printf("core 0 %s", cases[i][0]).text)).text,
            cases[i][1]);
}

TEST(a_simulator_with_its_own_clock_is_lined_up_by_its_markers)
{
    /* Core 1's clock is behind, so by time alone its turn would come before core 0's second. */
    const char *trace =
        write_script("thread 7 at 10 0 run 5 at 20 0 run 7 at 30 0 run 9 at 40 0 run 2 exit");
    const char *cores = write_script("core 0 header 7 at 10 0 run 3 turn 7 run 2 at 900 0 run 4 "
                                     "turn 7 run 4 at 901 0 run 2 exit "
                                     "core 1 header -1 at -1 -1 turn 7 run 3 at 11 1 run 5 footer");
    assert_string_equal(divergences_of(trace, cores).text, "placement unknown T7 10+8 0>1;");
    assert_string_equal(divergences_of(cores, trace).text, "placement unknown T7 10+8 1>0;");
}
