/* The order and the times of the turns in a dynamic schedule's core files. */
#include "../builder/dynamic.h"
#include "support.h"
#include "weft/analysis/gaps.h"

enum {
    STEPS_PER_TICK = 1000,
    NS_PER_TICK = 1000,
};

struct simulated {
    struct true_turns turns;
    struct opened *trace;
    struct opened *replay;
};

/* It takes over the recording. */
static struct simulated simulate(struct plan recording, struct simulation simulation)
{
    struct simulated simulated = { 0 };
    struct plan replay = plan_dynamic(&recording, simulation, &simulated.turns);
    simulated.trace = open_checked(write_plan(&recording));
    simulated.replay = open_checked(write_plan(&replay));
    plan_clear(&recording);
    plan_clear(&replay);
    return simulated;
}

static void release(struct simulated *simulated)
{
    free(simulated->turns.items);
    close_opened(simulated->trace);
    close_opened(simulated->replay);
}

/* By a recording, or by the replay's own snapshot. */
static void assert_turns_are_true(const struct simulated *simulated,
                                  const struct snapshot *recording)
{
    struct schedule *schedule = schedule_from_replay(simulated->replay->snapshot, recording, NULL);
    for (size_t i = 0; i < simulated->turns.count; i++) {
        const struct true_turn *turn = &simulated->turns.items[i];
        struct run run;
        assert_true(schedule_find(schedule, turn->tid, turn->start + 1, &run));
        assert_int_equal(run.cpu, turn->core);
        assert_true(run.start + run.length >= turn->start + turn->length);
    }
    assert_int_equal(table_count(schedule->surplus), 0);
    schedule_free(schedule);
}

/* Two threads that start far apart, and run one loop of two instructions over an array. */
static struct plan plan_loop(uint64_t iterations)
{
    struct plan plan = plan_new();
    for (int64_t tid = 7; tid <= 8; tid++) {
        struct items *items = plan_add_shard(&plan, tid);
        items_header(items, &plan.shape, tid);
        items_stamp(items, (uint64_t)tid * 1000000, 3);
        for (uint64_t i = 0; i < iterations; i++) {
            VECTOR_PUSH(items, (struct item){ { TYPE_INSTR, 1, 0x1000 }, 1, { 0xac }, false });
            items_raw(items, TYPE_READ, 1, 0x5000 + i);
            VECTOR_PUSH(items,
                        (struct item){ { TYPE_DIRECT_JUMP, 2, 0x1001 }, 2, { 0xeb, 0xfd }, false });
        }
        VECTOR_PUSH(items, (struct item){ { TYPE_INSTR, 1, 0x1000 }, 1, { 0x90 }, false });
        items_stamp(items, (uint64_t)tid * 1000000 + 500000, 3);
        items_exit(items, tid);
    }
    return plan;
}

TEST(the_pcs_order_the_turns_of_cores_that_drift_apart)
{
    for (uint64_t seed = 0; seed < 40; seed++) {
        struct simulation simulation = { seed, 2 + seed % 3, 29 + seed, seed % 2 * 40 };
        struct simulated simulated = simulate(plan_random(seed, 1), simulation);
        assert_turns_are_true(&simulated, simulated.replay->snapshot);
        assert_turns_are_true(&simulated, simulated.trace->snapshot);
        release(&simulated);
    }
}

TEST(the_clocks_order_turns_that_all_start_at_one_pc)
{
    for (uint64_t seed = 0; seed < 6; seed++) {
        struct simulated simulated =
            simulate(plan_loop(10000), (struct simulation){ seed, 2, 1000, 0 });
        assert_true(simulated.replay->snapshot->has_simulated_clock);
        assert_turns_are_true(&simulated, simulated.replay->snapshot);
        release(&simulated);
    }
}

TEST(the_recordings_data_orders_turns_that_neither_pcs_nor_clocks_do)
{
    for (uint64_t seed = 0; seed < 6; seed++) {
        struct simulated simulated =
            simulate(plan_loop(10000), (struct simulation){ seed, 3, 1000, 60 });
        assert_turns_are_true(&simulated, simulated.trace->snapshot);
        release(&simulated);
    }
}

static bool is_marked(const struct snapshot *snapshot)
{
    for (size_t i = 0; i < snapshot->findings.count; i++) {
        if (snapshot->findings.items[i].check == CHECK_TURN_ORDER)
            return true;
    }
    return false;
}

TEST(an_order_of_turns_is_true_or_marked_as_inferred)
{
    unsigned marked = 0;
    for (uint64_t seed = 0; seed < 24; seed++) {
        struct simulated simulated = simulate(
            plan_loop(10000), (struct simulation){ seed, 2 + seed % 2, 1000, seed % 3 * 30 });
        if (is_marked(simulated.replay->snapshot))
            marked++;
        else
            assert_turns_are_true(&simulated, simulated.replay->snapshot);
        release(&simulated);
    }
    assert_int_equal(marked, 16); /* those whose cores drift */
}

TEST(a_turn_is_dated_by_its_cores_steps_and_the_wait_after_it_is_a_gap)
{
    struct simulated simulated = simulate(plan_loop(10000), (struct simulation){ 1, 2, 1000, 0 });
    const struct snapshot *snapshot = simulated.replay->snapshot;
    uint64_t ends[] = { UNKNOWN, UNKNOWN };
    uint64_t waited_ns = 0;
    assert_true(snapshot_offset_ns(snapshot, snapshot->end_time) < UINT64_C(100) * NS_PER_TICK);
    for (size_t i = 0; i < simulated.turns.count; i++) {
        const struct true_turn *turn = &simulated.turns.items[i];
        const struct thread_ref *thread = snapshot_thread(snapshot, turn->tid);
        struct location location = snapshot_instruction_location(snapshot, thread, turn->start + 1);
        uint64_t start_ns = turn->steps / STEPS_PER_TICK * NS_PER_TICK;
        assert_int_equal(snapshot_offset_ns(snapshot, location.time), start_ns);
        waited_ns += sat_sub(start_ns, ends[turn->tid - 7]);
        ends[turn->tid - 7] = (turn->steps + turn->length) / STEPS_PER_TICK * NS_PER_TICK;
    }
    struct table *gaps = gaps_longest(snapshot, 0, UNKNOWN);
    uint64_t listed_ns = 0;
    for (uint64_t i = 0; i < table_count(gaps); i++)
        listed_ns += gap_at(gaps, i).reason == GAP_OFF_CORE ? gap_at(gaps, i).duration_ns : 0;
    assert_true(waited_ns > 0);
    assert_int_equal(listed_ns, waited_ns);
    table_free(gaps);
    release(&simulated);
}
