/* A drmemtrace's waits, against a simulated kernel that knows which call ended each. */
#include <errno.h>
#include <inttypes.h>

#include "support.h"

enum {
    THREADS = 6,
    FIRST_TID = 100,
    STEPS = 1500,
    MUTEX = 0x5000,
    CONDITION = 0x5010,
    OTHER_MUTEX = 0x5020,
    TID_WORD = 0x6000,

    WAIT = 0x80,
    WAKE = 0x81,
    CMP_REQUEUE = 0x84,
    WAKE_OP = 0x85,
    WAIT_BITSET = 0x89,
    WAKE_BITSET = 0x8a,
    JOIN = 0x109,
};

/* How a wait really ended. The waker is NO_ID for a timeout or a signal. */
struct truth {
    int64_t tid, waker;
    uint64_t instruction, waker_instruction;
    int error;
};

struct task {
    enum {
        RUNNING,
        ENTERING,
        ASLEEP,
        RETURNING,
        EXITING,
        GONE,
    } state;
    char *script;
    uint64_t instruction;
    uint64_t arguments[6];
    uint64_t queued_on;
    int64_t result;
    struct truth wait; /* its tid is 0 unless the call has slept */
};

struct kernel {
    struct random random;
    uint64_t now, tick;
    uint64_t futex_id;
    bool marks_calls;
    struct task tasks[THREADS];
    VECTOR(struct truth) truths;
};

static uint64_t pick(struct kernel *kernel, uint64_t count)
{
    return random_below(&kernel->random, count);
}

static int64_t tid_of(const struct kernel *kernel, const struct task *task)
{
    return FIRST_TID + (task - kernel->tasks);
}

static void stamp(const struct kernel *kernel, struct task *task)
{
    memory_append(&task->script, " at %" PRIu64 " 0",
                  1000 + kernel->now - kernel->now % kernel->tick);
}

static uint64_t bitset_of(const struct task *task)
{
    return task->arguments[1] == WAIT_BITSET || task->arguments[1] == WAKE_BITSET
               ? task->arguments[5]
               : UINT32_MAX;
}

/* Wakes up to `most` waiters, in no fair order, or with `target` moves them. Returns how many. */
static int64_t wake(struct kernel *kernel, const struct task *waker, uint64_t address,
                    uint64_t most, uint64_t target)
{
    uint64_t count = 0;
    for (uint64_t i = 0, first = pick(kernel, THREADS); i < THREADS && count < most; i++) {
        struct task *task = &kernel->tasks[(first + i) % THREADS];
        if (task->state != ASLEEP || task->queued_on != address ||
            !(bitset_of(task) & bitset_of(waker)))
            continue;
        count++;
        task->queued_on = target;
        if (target == 0) {
            task->state = RETURNING;
            task->wait.waker = tid_of(kernel, waker);
            task->wait.waker_instruction = waker->instruction;
        }
    }
    return (int64_t)count;
}

static void start_call(struct kernel *kernel, struct task *task)
{
    uint64_t joined = pick(kernel, THREADS);
    const uint64_t calls[][6] = {
        { MUTEX, WAIT, 2 },
        { MUTEX, WAKE, 1 },
        { MUTEX, WAKE, 1 },
        { OTHER_MUTEX, WAIT_BITSET, 2, 0x7000, 0, 1 + pick(kernel, 3) },
        { OTHER_MUTEX, WAKE_BITSET, 1, 0, 0, 1 + pick(kernel, 3) },
        { CONDITION, WAIT, 7, 0x7000 },
        { CONDITION, WAKE, INT32_MAX },
        { CONDITION, CMP_REQUEUE, 1, INT32_MAX, MUTEX, 7 },
        { CONDITION, WAKE_OP, 1, 1, OTHER_MUTEX },
        { TID_WORD + 4 * joined, JOIN, FIRST_TID + joined, 0x7000, 0, UINT32_MAX },
    };
    bool is_late = kernel->now > STEPS * 3 / 4;
    memcpy(task->arguments, calls[pick(kernel, LENGTH(calls) - !is_late)], sizeof task->arguments);
    if (task->arguments[1] == JOIN && &kernel->tasks[joined] == task) {
        task->state = EXITING;
        task->arguments[1] = WAKE;
    } else {
        task->state = ENTERING;
    }
    task->instruction += 2;
    memory_append(&task->script, " run 1 i 10 0f05");
    stamp(kernel, task);
    if (task->state == EXITING) {
        memory_append(&task->script, "%s exit", kernel->marks_calls ? " m 25 60" : "");
        return;
    }
    if (kernel->marks_calls)
        memory_append(&task->script, " m 25 %" PRIu64 " m 26 0", kernel->futex_id & 0xffff);
    memory_append(&task->script, " m 4 %" PRIu64, kernel->futex_id);
    for (size_t i = 0; i < 6; i++)
        memory_append(&task->script, " m 6 %" PRIu64, task->arguments[i]);
}

static void run_call(struct kernel *kernel, struct task *task)
{
    const uint64_t *arguments = task->arguments;
    uint64_t operation = arguments[1];
    task->state = RETURNING;
    task->wait = (struct truth){ 0 };
    task->result = 0;
    if (operation != WAIT && operation != WAIT_BITSET && operation != JOIN) {
        task->result = wake(kernel, task, arguments[0], arguments[2], 0);
        task->result += wake(kernel, task, operation == WAKE_OP ? arguments[4] : arguments[0],
                             arguments[3], operation == WAKE_OP ? 0 : arguments[4]);
    } else if (operation == JOIN ? kernel->tasks[arguments[2] - FIRST_TID].state == GONE
                                 : pick(kernel, 5) == 0) {
        task->result = -EAGAIN;
    } else {
        task->state = ASLEEP;
        task->queued_on = arguments[0];
        task->wait = (struct truth){ tid_of(kernel, task), NO_ID, task->instruction, UNKNOWN, 0 };
    }
}

static void step(struct kernel *kernel, struct task *task)
{
    if (task->state == RUNNING) {
        start_call(kernel, task);
    } else if (task->state == ENTERING) {
        run_call(kernel, task);
    } else if (task->state == ASLEEP && pick(kernel, 25) == 0) {
        task->wait.error = pick(kernel, 3) == 0 ? EINTR : ETIMEDOUT;
        task->result = -task->wait.error;
        task->state = RETURNING;
    } else if (task->state == RETURNING) {
        memory_append(&task->script, " m 4 %" PRIu64 " m 7 %" PRId64, kernel->futex_id,
                      task->result);
        stamp(kernel, task);
        if (task->wait.tid != 0)
            VECTOR_PUSH(&kernel->truths, task->wait);
        task->state = RUNNING;
    } else if (task->state == EXITING) {
        wake(kernel, task, TID_WORD + 4 * (uint64_t)(task - kernel->tasks), 1, 0);
        task->state = GONE;
    }
}

/* Returns the script of a run, in one of several kinds of trace. */
static char *simulate(struct kernel *kernel, uint64_t seed)
{
    static const struct {
        const char *header;
        uint64_t futex_id;
    } kinds[] = {
        { "", 0x1000000ca },
        { "type 0x20e00", 0x100000062 }, /* regdeps, which has no SYSCALL markers */
        { "type 0xe20 narrow", 0x100f0 },
        { "type 0xe10 narrow", 0x101a6 },
    };
    *kernel = (struct kernel){ { seed },
                               .tick = seed % 3 == 0 ? 20 : 1,
                               .futex_id = kinds[seed % 4].futex_id,
                               .marks_calls = seed % 4 != 1 };
    for (struct task *task = kernel->tasks; task < kernel->tasks + THREADS; task++) {
        task->script = memory_printf(" thread %" PRId64, tid_of(kernel, task));
        stamp(kernel, task);
    }
    for (; kernel->now < STEPS; kernel->now++)
        step(kernel, &kernel->tasks[pick(kernel, THREADS)]);
    char *script = memory_string(kinds[seed % 4].header);
    for (struct task *task = kernel->tasks; task < kernel->tasks + THREADS; task++) {
        memory_append(&script, "%s%s", task->script, task->state < EXITING ? " exit" : "");
        free(task->script);
    }
    return script;
}

static struct opened *open_with_waits(const char *script)
{
    struct opened *opened = open_unscanned(write_script(script), 2);
    opened->loaded.tables = SNAPSHOT_WAITS;
    assert_true(loaded_trace_complete(&opened->loaded, &opened->workspace));
    opened->snapshot = opened->loaded.snapshot;
    return opened;
}

static const struct truth *truth_of(const struct kernel *kernel, const struct wait *wait)
{
    for (size_t i = 0; i < kernel->truths.count; i++) {
        const struct truth *truth = &kernel->truths.items[i];
        if (truth->tid == wait->tid && truth->instruction == wait->call.instruction)
            return truth;
    }
    fail_msg("T%" PRId64 " did not sleep at %" PRIu64, wait->tid, wait->call.instruction);
    abort();
}

TEST(a_futex_match_without_a_doubt_is_the_true_one)
{
    uint64_t kinds[WAKER_NMI] = { 0 };
    uint64_t joins = 0;
    for (uint64_t seed = 1; seed <= 12; seed++) {
        struct kernel kernel;
        char *script = simulate(&kernel, seed);
        struct opened *opened = open_with_waits(script);
        size_t closed = 0;
        struct wait wait;
        for (uint64_t link = 1; snapshot_wait(opened->snapshot, link, &wait); link++) {
            if (wait_is_open(&wait))
                continue;
            const struct truth *truth = truth_of(&kernel, &wait);
            closed++;
            kinds[wait.waker_kind]++;
            joins += wait_is_ended_by_exit(&wait);
            assert_int_equal(wait.doubts, 0);
            assert_int_equal(wait.waker_kind == WAKER_TIMEOUT, truth->error == ETIMEDOUT);
            assert_int_equal(wait.waker_kind == WAKER_SIGNAL, truth->error == EINTR);
            assert_int_equal(wait_is_woken_by_thread(&wait), truth->waker != NO_ID);
            if (wait.waker_kind == WAKER_THREAD) {
                assert_int_equal(wait.waker, truth->waker);
                assert_int_equal(wait.call.waker_instruction, truth->waker_instruction);
            }
        }
        assert_int_equal(closed, kernel.truths.count);
        close_opened(opened);
        free(kernel.truths.items);
        free(script);
    }
    assert_true(joins > 0 && kinds[WAKER_TIMEOUT] > 0 && kinds[WAKER_SIGNAL] > 0);
    assert_true(kinds[WAKER_ONE_OF_SEVERAL] > 0);
    assert_true(kinds[WAKER_THREAD] > 2 * kinds[WAKER_ONE_OF_SEVERAL]);
}

/* Lists each wait as its tid, its start and its end, and what is known of it. */
static void expect_waits(const char *script, const char *expected)
{
    struct opened *opened = open_with_waits(script);
    struct str512 text = { "" };
    struct wait wait;
    for (uint64_t link = 1; snapshot_wait(opened->snapshot, link, &wait); link++)
        str512_append(
            &text, "[%" PRId64 " %s%" PRIu64 "-%" PRIu64 "%s%s%s%s %s]", wait.tid,
            wait.flags & WAIT_OPEN_START ? ".." : "", wait.start_time, wait.end_time,
            wait.flags & WAIT_OPEN_END ? ".." : "", wait.doubts & DOUBT_LATE_END ? " late" : "",
            wait.doubts & DOUBT_UNTRACED ? " untraced" : "",
            wait.flags & WAIT_LACKS_ARGUMENTS ? " bare" : "", wait_ending_text(&wait).text);
    assert_string_equal(text.text, expected);
    close_opened(opened);
}

#define CALL(time, number) " i 10 0f05 at " #time " 0 m 25 " #number
#define ARGUMENTS(operation, value) \
    " m 4 0x1000000ca m 6 0x5000 m 6 " #operation " m 6 " #value " m 6 0 m 6 0 m 6 0"
#define FUTEX(time, operation, value) CALL(time, 202) ARGUMENTS(operation, value)
#define RETURN(time, result) " m 4 0x1000000ca m 7 " #result " at " #time " 0"
#define THREAD(tid) " thread " #tid " at 1 0"
#define END " run 1 exit"

TEST(a_call_that_may_block_is_a_wait)
{
    /* clock_nanosleep, getpid, read, an interrupted nanosleep, and a poll that never returns. */
    expect_waits(THREAD(7)
                     CALL(10, 230) " at 20 0" CALL(21, 39) " at 22 0" CALL(30, 0) " at 40 0" CALL(
                         50, 35) " at 60 0 m 0 0x1000 at 61 0" CALL(70, 7) " at 80 0 exit",
                 "[7 10-20 timer][7 30-40 ][7 50-60 signal][7 70-80.. ]");
    expect_waits(THREAD(7) RETURN(5, -4) CALL(10, 202) " at 20 0" END,
                 "[7 ..1-5 signal][7 10-20 bare ]");
    expect_waits(THREAD(7) CALL(10, 0) " m 27 0 run 3 m 28 0 at 20 0" END, "[7 10-20 ]");
}

TEST(before_version_6_a_wait_ends_at_the_second_timestamp)
{
    /* A result is then 1 for success. */
    expect_waits("version 5" THREAD(7) " i 10 0f05 m 25 202" ARGUMENTS(
                     0, 2) " at 10 0 m 4 0x1000000ca m 7 1"
                           " i 10 0f05 m 25 35 at 30 0 run 2 at 50 0" END
                               THREAD(8) " i 10 0f05 m 25 202" ARGUMENTS(
                                   1, 1) " at 20 0 m 4 0x1000000ca m 7 1 run 1 at 25 0" END,
                 "[7 10-30 late woken by T8 (?)][7 30-50 late timer]");
}

TEST(a_wait_goes_on_across_buffers_and_windows)
{
    expect_waits(THREAD(7) " m 14 0" CALL(10, 35) " m 2 11 m 14 0 m 3 0 at 20 0" FUTEX(
                     30, 0, 2) " m 2 31 m 14 0 m 3 0 m 2 70 m 14 1 m 3 0" RETURN(80, 0)
                     FUTEX(90, 0, 2) " run 3 at 500 0" END,
                 "[7 10-20 timer][7 30-80 untraced ][7 90-90.. ]");
}

TEST(the_counts_of_wakes_settle_waits)
{
    /* T7 and T8 use up the first two wakes, in an unknown order. */
    expect_waits(THREAD(7) FUTEX(10, 0, 2) RETURN(40, 0) END THREAD(8) FUTEX(10, 0, 2) RETURN(41, 0)
                     END THREAD(9) FUTEX(10, 0, 2) RETURN(60, 0) END THREAD(10) FUTEX(20, 1, 1)
                         RETURN(21, 1) FUTEX(30, 1, 1) RETURN(31, 1) END THREAD(11) FUTEX(50, 1, 1)
                             RETURN(51, 1) END,
                 "[7 10-40 woken by T10 (?)][8 10-41 woken by T10 (?)][9 10-60 woken by T11]");
}

TEST(a_pi_unlock_and_a_direct_switch_end_waits)
{
    expect_waits(THREAD(7) FUTEX(10, 6, 0)
                     RETURN(30, 0) " i 10 0f05 at 40 0 m 26 0 m 37 0 at 60 0" END THREAD(8)
                         FUTEX(20, 7, 0)
                             RETURN(21, 0) " i 10 0f05 at 50 0 m 26 0 m 31 7 at 70 0" END,
                 "[7 10-30 woken by T8][7 40-60 woken by T8][8 50-70 ]");
}
