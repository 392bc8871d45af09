/* Holds chains against a naive model, which keeps what each thread and cpu does in every step of a
 * random schedule. */
#include "support.h"
#include "weft/analysis/why.h"

enum {
    CPUS = 3,
    THREADS = 7, /* from tid 1; each stays on cpu `tid % CPUS` */
    STEPS = 900,
    WARM_UP = 2 * THREADS + 2,
    STEP_NS = 100000,
    START_NS = 1000000000,
    BY_TIMER = -1,
    BY_DISK = -2,
};

struct model_wait {
    int tid, start, ready, end; /* `end` is 0 while it lasts */
    int waker;
    char state;
};

struct model {
    FILE *file;
    int step;
    int prio[THREADS + 1];
    int on_cpu[STEPS][CPUS];
    VECTOR(struct model_wait) waits;
    size_t latest[THREADS + 1]; /* 1 + the index of the thread's latest wait */
};

static void begin_line(const struct model *model, int cpu, const char *flags)
{
    int tid = model->on_cpu[model->step][cpu];
    fprintf(model->file, "t%d-%d [%03d] %s 1.%06d: ", tid, tid, cpu, flags,
            model->step * (STEP_NS / 1000));
}

static struct model_wait *present_wait(const struct model *model, int tid)
{
    struct model_wait *wait =
        model->latest[tid] ? &model->waits.items[model->latest[tid] - 1] : NULL;
    return wait && wait->end == 0 ? wait : NULL;
}

static void switch_to(struct model *model, int cpu, char state, int next)
{
    int *tid = &model->on_cpu[model->step][cpu];
    begin_line(model, cpu, "d..2.");
    fprintf(model->file,
            "sched_switch: prev_comm=t%d prev_pid=%d prev_prio=%d prev_state=%c ==> next_comm=t%d "
            "next_pid=%d next_prio=%d\n",
            *tid, *tid, model->prio[*tid], *tid ? state : 'R', next, next, model->prio[next]);
    if (*tid != 0) {
        VECTOR_PUSH(
            &model->waits,
            (struct model_wait){ *tid, model->step, state == 'R' ? model->step : 0, 0, 0, state });
        model->latest[*tid] = model->waits.count;
    }
    if (present_wait(model, next))
        present_wait(model, next)->end = model->step;
    *tid = next;
}

static void wake(struct model *model, struct model_wait *wait, int cpu, int waker)
{
    wait->ready = model->step;
    wait->waker = waker;
    if (waker < 0) {
        begin_line(model, cpu, "d.h1.");
        fprintf(model->file, "irq_handler_entry: irq=3 name=%s\n",
                waker == BY_TIMER ? "arch_timer" : "nvme0q1");
    }
    begin_line(model, cpu, waker < 0 ? "d.h2." : "d..2.");
    fprintf(model->file, "sched_waking: comm=t%d pid=%d prio=120 target_cpu=%03d\n", wait->tid,
            wait->tid, wait->tid % CPUS);
    if (waker < 0) {
        begin_line(model, cpu, "d.h1.");
        fprintf(model->file, "irq_handler_exit: irq=3 ret=handled\n");
    }
}

/* Lets one thread take its next step, or not. */
static void act(struct model *model, struct random *random, uint64_t wake_odds)
{
    int tid = 1 + (int)random_below(random, THREADS);
    int cpu = (int)random_below(random, CPUS);
    int waker = model->on_cpu[model->step][cpu];
    struct model_wait *wait = present_wait(model, tid);
    if (!wait)
        switch_to(model, tid % CPUS, "SSSDR"[random_below(random, 5)], 0);
    else if (wait->ready != 0)
        switch_to(model, tid % CPUS, "SR"[random_below(random, 2)], tid);
    else if (waker != 0 && random_below(random, 2) == 0)
        wake(model, wait, cpu, waker);
    else if (random_below(random, wake_odds) == 0)
        wake(model, wait, cpu, random_below(random, 2) ? BY_TIMER : BY_DISK);
}

static void simulate(struct model *model, uint64_t seed, const char *path)
{
    struct random random = { seed };
    model->file = fopen(path, "w");
    for (int tid = 0; tid <= THREADS; tid++)
        model->prio[tid] = tid > 0 && random_below(&random, 3) == 0 ? 50 : 120;
    for (model->step = 1; model->step < STEPS; model->step++) {
        memcpy(model->on_cpu[model->step], model->on_cpu[model->step - 1], sizeof *model->on_cpu);
        int tid = (model->step + 1) / 2;
        if (tid <= THREADS)
            switch_to(model, tid % CPUS, 'S', model->step % 2 ? tid : 0);
        else
            act(model, &random, 2 + seed % 8);
    }
    fclose(model->file);
}

static int steps_on(const struct model *model, int cpu, int tid, int from, int to)
{
    int steps = 0;
    for (int step = from; step < to; step++)
        steps += model->on_cpu[step][cpu] == tid;
    return steps;
}

static const char *cause_of_delay(const struct model *model, const struct model_wait *wait,
                                  int waiter_prio, const struct contention *found)
{
    int cpu = wait->tid % CPUS;
    int length = wait->end - wait->ready;
    int idle = steps_on(model, cpu, 0, wait->ready, wait->end);
    int lower = 0;
    size_t idle_cpus = 0;
    for (int tid = 1; tid <= THREADS; tid++)
        lower +=
            model->prio[tid] > waiter_prio ? steps_on(model, cpu, tid, wait->ready, wait->end) : 0;
    for (int each = 0; each < CPUS; each++)
        idle_cpus += 2 * steps_on(model, each, 0, wait->ready, wait->end) >= length;
    assert_int_equal(found->idle_cpus.count, idle_cpus);
    for (size_t i = 0; i < found->holders.count; i++)
        assert_int_equal(
            found->holders.items[i].ticks / STEP_NS,
            steps_on(model, cpu, (int)found->holders.items[i].tid, wait->ready, wait->end));
    if (2 * idle > length)
        return idle * STEP_NS > 1000000 ? "held-off" : "unknown";
    if (2 * lower >= length - idle)
        return "priority-inversion";
    return idle_cpus > (2 * idle >= length) ? "queued-beside-idle" : "queued";
}

/* Returns the waker's wait that has most steps in a range; of several, the first. */
static const struct model_wait *most_overlapping(const struct model *model, int tid, int from,
                                                 int to, int *most)
{
    const struct model_wait *best = NULL;
    for (const struct model_wait *each = model->waits.items;
         each < model->waits.items + model->waits.count; each++) {
        int steps = 0;
        for (int step = from; each->tid == tid && step < to; step++)
            steps += step >= each->start && step < each->end;
        best = steps > *most ? each : best;
        *most = steps > *most ? steps : *most;
    }
    return best;
}

static void assert_chain(const struct model *model, const struct model_wait *wait,
                         const struct why *why)
{
    const char *cause = NULL;
    int waiter_prio = 1000;
    uint64_t hops = 0;
    for (int from = 0; !cause; hops++) {
        assert_true(hops < table_count(why->hops));
        struct wait found = hop_at(why->hops, hops).wait;
        assert_int_equal(found.tid, wait->tid);
        assert_int_equal(found.start_time, START_NS + wait->start * STEP_NS);
        assert_int_equal(found.end_time, START_NS + wait->end * STEP_NS);
        from = from > wait->start ? from : wait->start;
        int asleep = wait->ready - from;
        int most = 0;
        const struct model_wait *next =
            most_overlapping(model, wait->waker, from, wait->ready, &most);
        if (wait->end - wait->ready > asleep)
            cause = cause_of_delay(model, wait, waiter_prio, &why->contentions[1]);
        else if (wait->waker < 0)
            cause = wait->waker == BY_TIMER ? "timer" : wait->state == 'D' ? "io" : "unknown";
        else if (2 * most < asleep &&
                 2 * steps_on(model, wait->waker % CPUS, wait->waker, from, wait->ready) >= asleep)
            cause = "busy-waker";
        waiter_prio = model->prio[wait->tid] < waiter_prio ? model->prio[wait->tid] : waiter_prio;
        wait = next;
    }
    assert_int_equal(table_count(why->hops), hops);
    assert_string_equal(why_cause(why), cause);
    assert_null(why->doubt);
}

TEST(chains_and_causes_agree_with_a_naive_model)
{
    unsigned ends_seen = 0;
    uint64_t longest = 0;
    for (uint64_t seed = 1; seed <= 8; seed++) {
        struct model model = { 0 };
        const char *path = scratch_path();
        simulate(&model, seed, path);
        struct opened *opened = open_checked(path);
        struct stack_query query = { .snapshot = opened->snapshot };
        for (size_t i = 0; i < model.waits.count; i++) {
            const struct model_wait *wait = &model.waits.items[i];
            if (wait->start < WARM_UP || wait->end == 0)
                continue;
            struct location location = location_nowhere();
            location.tid = wait->tid;
            location.time = START_NS + (uint64_t)(wait->start + wait->end) * STEP_NS / 2;
            struct why *why = why_new(NULL, &query, why_wait_at(opened->snapshot, &location));
            assert_chain(&model, wait, why);
            ends_seen |= 1U << why->end;
            longest = max_u64(longest, table_count(why->hops));
            why_free(why);
        }
        close_opened(opened);
        free(model.waits.items);
    }
    assert_int_equal(ends_seen % (1U << CHAIN_CAUSES), (1U << CHAIN_CAUSES) - 1);
    assert_true(longest >= 3);
}

TEST(a_cycle_of_wakers_ends_in_doubt)
{
    struct model model = { 0 };
    const char *path = scratch_path();
    simulate(&model, 1, path);
    struct opened *opened = open_checked(path);
    /* As a coarse clock can leave them: two waits of one time, each ended by the other's thread. */
    struct table *waits = index_table(scan_index(opened->loaded.scan), 0, SCAN_WAITS);
    for (uint32_t row = 0; row < 2; row++) {
        struct wait wait = { START_NS,
                             START_NS + 9,
                             START_NS + 9,
                             .tid = 1 + row,
                             .waker = 2 - row,
                             .waker_wait = 2 - row,
                             .waker_kind = WAKER_THREAD };
        table_write(waits, row, 1, &wait);
    }
    struct why *why = why_new(NULL, &(struct stack_query){ .snapshot = opened->snapshot }, 1);
    char *message = why_message(why, NULL);
    assert_int_equal(table_count(why->hops), 2);
    assert_string_equal(why_cause(why), "unknown");
    assert_contains(message, "t1 (T1), whose wait is already in the chain. Doubtful");
    free(message);
    why_free(why);
    close_opened(opened);
    free(model.waits.items);
}
