/* A drmemtrace's stacks and steps, against a thread that knows its own stack. */
#include "../../src/formats/dynamorio/stacks/stacks.h"
#include "../builder/calls.h"
#include "../builder/dynamic.h"
#include "support.h"
#include "weft/base/path.h"

enum {
    TID = 7,
    SEVERAL_BATCHES = 75000, /* instructions */
};

struct stacked {
    struct opened *opened;
    struct stacks *stacks;
    struct stack_query query;
};

static struct stacked open_stacked(const char *path, struct cache cache)
{
    struct opened *opened = open_unscanned_with(path, 1, cache);
    if (stacks_need_snapshot(opened->trace))
        scan_opened(opened);
    return (struct stacked){ opened,
                             stacks_open(opened->trace, &opened->workspace),
                             { readers_new(opened->trace, 1 << 20), opened->snapshot,
                               NO_PROGRESS_CB } };
}

static void close_stacked(struct stacked *stacked)
{
    readers_free(stacked->query.readers);
    stacks_close(stacked->stacks);
    close_opened(stacked->opened);
}

static struct true_stacks add_thread(struct plan *plan, int64_t tid, uint64_t seed, uint64_t count)
{
    struct items *items = plan_add_shard(plan, tid);
    items_header(items, &plan->shape, tid);
    items_stamp(items, 1000, 0);
    struct true_stacks truth = calls_run(&plan->shape, &(struct random){ seed }, count, items);
    items_stamp(items, 2000, 0);
    items_exit(items, tid);
    return truth;
}

static struct location instruction_at(uint64_t ordinal)
{
    return (struct location){ 0, TID, NO_ID, UNKNOWN, ordinal, UNKNOWN };
}

static struct call_stack stack_at(struct stacked *stacked, struct location location)
{
    struct call_stack stack = { 0 };
    assert_true(stacks_at(stacked->stacks, &stacked->query, &location, &stack));
    return stack;
}

static void assert_stack_is(struct stacked *stacked, struct location location,
                            const struct true_stack *truth)
{
    struct call_stack stack = stack_at(stacked, location);
    uint64_t hash = 0;
    for (size_t i = stack.frames.count; i-- > 0;)
        hash = stack_hash(hash, stack.frames.items[i].frame.address);
    assert_int_equal(stack.frames.count, truth->depth + 1);
    assert_int_equal(hash, truth->hash);
    assert_true(stack.is_complete);
    call_stack_clear(&stack);
}

/* Restores each batch from its checkpoint, and compares the depth at every instruction. */
static void assert_every_depth(struct stacked *stacked, const struct true_stacks *truth)
{
    struct batch_replay replay = batch_replay_new(stacked->stacks, &stacked->query);
    const struct batch *batch = &replay.batch;
    for (uint64_t ordinal = 1; ordinal <= truth->count; ordinal++) {
        if (ordinal > batch->instructions.last) {
            struct seek_target target = { SEEK_INSTRUCTION, ordinal };
            assert_int_equal(
                checkpoints_find(replay.checkpoints, &stacked->query, 0, target, &replay.id),
                BATCH_READ);
            assert_int_equal(batch_replay_start(&replay), BATCH_READ);
        }
        while (replay.applied < batch->transfers.count &&
               batch->transfers.items[replay.applied].instruction < ordinal)
            batch_replay_apply_next(&replay);
        if (replay.stack.frames.count != truth->items[ordinal - 1].depth)
            fail_msg("instruction %llu is %zu deep, not %zu", (unsigned long long)ordinal,
                     replay.stack.frames.count, truth->items[ordinal - 1].depth);
    }
    batch_replay_clear(&replay);
}

static void assert_step(struct stacked *stacked, const struct true_stacks *truth, uint64_t from,
                        enum stack_step step)
{
    size_t depth = truth->items[from - 1].depth;
    uint64_t direction = step == STEP_BACK_OVER ? UNKNOWN : 1;
    uint64_t wanted = from + direction;
    while (wanted - 1 < truth->count && truth->items[wanted - 1].depth + (step == STEP_OUT) > depth)
        wanted += direction;
    struct location location = instruction_at(from);
    bool exists = wanted - 1 < truth->count;
    assert_int_equal(stacks_step(stacked->stacks, &stacked->query, step, &location),
                     exists ? STEP_FOUND : STEP_NONE);
    assert_int_equal(location.instruction, exists ? wanted : from);
}

static void assert_random_thread(struct shape shape, uint64_t seed, uint64_t count)
{
    struct plan plan = plan_new();
    plan.shape = shape;
    struct true_stacks truth = add_thread(&plan, TID, seed, count);
    struct stacked stacked = open_stacked(write_plan(&plan), (struct cache){ 0 });
    struct random random = { seed };
    assert_every_depth(&stacked, &truth);
    for (unsigned i = 0; i < 6; i++) {
        uint64_t ordinal = 1 + random_below(&random, truth.count);
        assert_stack_is(&stacked, instruction_at(ordinal), &truth.items[ordinal - 1]);
        assert_step(&stacked, &truth, ordinal, (enum stack_step)(i % 3));
    }
    close_stacked(&stacked);
    plan_clear(&plan);
    free(truth.items);
}

TEST(stacks_are_those_of_a_naive_shadow_stack_on_x86)
{
    assert_random_thread((struct shape){ 7, DEFAULT_FILE_TYPE, 7001, false, "zip" }, 1,
                         SEVERAL_BATCHES);
    assert_random_thread((struct shape){ 4, FILE_X86_64 | FILE_ENCODINGS, 0, false, "gzip" }, 2,
                         10000);
    assert_random_thread((struct shape){ 7, FILE_X86_32 | FILE_ENCODINGS, 333, true, "zip" }, 3,
                         10000);
}

TEST(stacks_are_those_of_a_naive_shadow_stack_on_arm)
{
    assert_random_thread((struct shape){ 7, FILE_AARCH64 | FILE_ENCODINGS, 9000, false, "zip" }, 4,
                         SEVERAL_BATCHES / 2);
    assert_random_thread((struct shape){ 7, FILE_ARM32 | FILE_ENCODINGS, 500, true, "zip" }, 5,
                         10000);
}

TEST(a_thread_has_the_same_stacks_in_core_files)
{
    struct plan recording = plan_new();
    struct true_stacks truths[3];
    for (size_t i = 0; i < LENGTH(truths); i++)
        truths[i] = add_thread(&recording, TID + (int64_t)i, 10 + i, 6000);
    struct true_turns turns = { 0 };
    struct plan replay = plan_dynamic(&recording, (struct simulation){ 1, 2, 1100, 0 }, &turns);
    struct stacked stacked = open_stacked(write_plan(&replay), (struct cache){ 0 });
    const struct snapshot *snapshot = stacked.query.snapshot;
    assert_true(turns.count > 10);
    for (size_t i = 0; i < turns.count; i++) {
        const struct true_turn *turn = &turns.items[i];
        const struct true_stacks *truth = &truths[turn->tid - TID];
        uint64_t ordinal = turn->start + turn->length / 2 + 1;
        const struct thread_ref *thread = snapshot_thread(snapshot, turn->tid);
        if (turn->length > 2)
            assert_stack_is(&stacked, snapshot_instruction_location(snapshot, thread, ordinal),
                            &truth->items[ordinal - 1]);
        if (turn->start == 0 || turn->length == 0 || truth->items[turn->start].follows_unwinding ||
            truth->items[turn->start].depth != truth->items[turn->start - 1].depth)
            continue;
        /* A step crosses from one turn to the other, in both directions. */
        struct location before = snapshot_instruction_location(snapshot, thread, turn->start);
        struct location location = before;
        assert_int_equal(stacks_step(stacked.stacks, &stacked.query, STEP_OVER, &location),
                         STEP_FOUND);
        assert_int_equal(location.stream, turn->core);
        assert_stack_is(&stacked, location, &truth->items[turn->start]);
        stacks_step(stacked.stacks, &stacked.query, STEP_BACK_OVER, &location);
        assert_int_equal(location.stream, before.stream);
        assert_int_equal(location.instruction, before.instruction);
    }
    close_stacked(&stacked);
    for (size_t i = 0; i < LENGTH(truths); i++)
        free(truths[i].items);
    free(turns.items);
    plan_clear(&recording);
    plan_clear(&replay);
}

/* Returns the pcs of the stack at an instruction, and the start of its note. */
static struct str512 stack_in_script(const char *script, uint64_t ordinal)
{
    struct stacked stacked = open_stacked(write_script(script), (struct cache){ 0 });
    struct call_stack stack = stack_at(&stacked, instruction_at(ordinal));
    struct str512 text = { "" };
    for (size_t i = 0; i < stack.frames.count; i++)
        str512_append(&text, "%llx ", (unsigned long long)stack.frames.items[i].frame.address);
    str512_append(&text, "%s %s", stack.is_complete ? "complete" : "partial", stack.note.text);
    call_stack_clear(&stack);
    close_stacked(&stacked);
    return text;
}

#define START "thread 7 at 100 0 i 10 31ed "
#define CALL(slot, target) "m 29 " target " i 15 ffd0 raw 1 8 " slot " pc " target " "
#define RETURN(slot, target) "m 29 " target " i 16 c3 raw 0 8 " slot " pc " target " "

TEST(a_stack_says_why_its_outer_part_is_unknown)
{
    static const struct {
        const char *script;
        uint64_t ordinal;
        const char *stack;
    } cases[] = {
        { START CALL("0x7ff000", "0x2000") "run 2", 3, "2000 1002 complete " },
        { "thread 7 at 100 0 run 1 " RETURN("0x7ff000", "0x3000")
              CALL("0x7ff000", "0x2000") "run 2",
          4, "2000 3000 partial The trace does not show the thread's start" },
        { START "m 14 0 " CALL("0x7ff000", "0x2000") "run 1 m 14 1 pc 0x4000 run 2", 4,
          "4000 partial Calls from before this tracing window" },
        { START CALL("0x7ff000", "0x2000") "run 1 raw 60 0 0 run 2", 4,
          "2001 partial Some of the thread's records are lost" },
        { START CALL("0x7ff000", "0x2000") RETURN("0x500000", "0x6000") "run 2", 4,
          "6000 partial The thread has changed to another stack" },
        { "type 0xc0 " START CALL("0x7ff000", "0x2000") "run 2", 3,
          "2000 partial The trace is filtered" },
        { "type 0x20c0 " START CALL("0x7ff000", "0x2000") "m 23 0 " CALL("0x7fe000",
                                                                         "0x3000") "run 1",
          4, "3000 2000 partial The trace does not show the thread's start" },
        { "type 0x244 " START "run 1", 2, "1002 complete The trace does not show stack pointers" },
        { "thread 7 at 100 0 i 10 85c0 i 10 31ed run 1", 3, "1004 complete " },
        { "thread 7 at 100 0 i 10 89c3 i 10 31ed run 1", 3, "1004 partial The trace does not" },
        { START "run 1", 3, "partial The file ends before this position" },
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        struct str512 found = stack_in_script(cases[i].script, cases[i].ordinal);
        if (!text_starts_with(found.text, cases[i].stack))
            fail_msg("case %zu gives \"%s\"", i, found.text);
    }
}

TEST(idioms_that_only_look_like_calls_and_returns_leave_the_stack_alone)
{
    /* A retpoline, the call by which 32-bit code finds its address, and an aborted rseq. */
    assert_string_equal(stack_in_script(START CALL("0x7ff000", "0x2000") CALL("0x7feff8", "0x2010")
                                            RETURN("0x7feff8", "0x5000") "run 1",
                                        5)
                            .text,
                        "5000 1002 complete ");
    assert_string_equal(
        stack_in_script("narrow type 0x220 " START "i 14 e800000000 raw 1 4 0x7ff000 run 1", 3)
            .text,
        "1007 complete ");
    assert_string_equal(
        stack_in_script(START "run 1 m 13 0x1003 m 0 0x1003 pc 0x1100 run 1", 3).text,
        "1100 complete ");
}

#define JUMP(target) "m 29 " target " i 12 ffe0 pc " target " "
#define SIGNAL(pc, handler) "m 0 " pc " pc " handler " "

/* The thread calls main at 0x2000, which calls f at 0x3000 from 0x2040. */
#define IN_F START CALL("0x7ff000", "0x2000") "pc 0x2040 " CALL("0x7f0000", "0x3000")
#define IN_LONGJMP IN_F CALL("0x7effe0", "0x900000") "pc 0x900040 "

TEST(a_stack_is_right_where_a_jump_lands)
{
    static const struct {
        const char *what, *script;
        uint64_t ordinal;
        const char *stack;
    } cases[] = {
        { "a longjmp, and then a call with arguments on the stack",
          IN_LONGJMP JUMP("0x2010") CALL("0x7efff0", "0x4000"), 6, "2010 1002 complete" },
        { "a longjmp into a loop around a switch",
          IN_LONGJMP JUMP("0x2050") JUMP("0x2060") JUMP("0x2070") JUMP("0x2080") JUMP("0x2090")
              CALL("0x7f0000", "0x4000"),
          6, "2050 1002 complete" },
        { "a longjmp, and no call after it", IN_LONGJMP JUMP("0x2010"), 6, "2010 1002 complete" },
        { "a tail call to a function between two others",
          IN_F CALL("0x7effe0", "0x2020")
              CALL("0x7effc0", "0x900000") "pc 0x900040 " JUMP("0x2010"),
          7, "2010 2020 3000 2040 1002 complete" },
        { "a jump within an unwinder, before its return",
          IN_LONGJMP JUMP("0x900100") RETURN("0x7f0000", "0x2042"), 6,
          "900100 3000 2040 1002 complete" },
        { "a longjmp from a handler whose stack is an array of main's",
          IN_F "run 1 " SIGNAL("0x3001", "0x5000")
              CALL("0x7fe000", "0x900000") "pc 0x900040 " JUMP("0x2050") CALL("0x7f0000", "0x4000"),
          7, "2050 1002 complete" },
        { "a handler after a call through a null pointer",
          IN_F CALL("0x7effe0", "0") SIGNAL("0", "0x5000"), 5, "5000 0 3000 2040 1002 complete" },
        { "a change to a coroutine whose stack is an array of main's",
          IN_F RETURN("0x7f8000", "0x6000"), 5, "6000 partial The thread has changed" },
        { "a return in another coroutine that runs the same code",
          IN_F RETURN("0x7e0000", "0x2042"), 5, "2042 partial The thread has changed" },
        { "the same by a jump", IN_F "pc 0x3040 " JUMP("0x2042") CALL("0x7e0000", "0x4000"), 5,
          "2042 partial The thread has changed" },
        { "a jump that starts a coroutine on a lower stack",
          IN_F "pc 0x3040 i 10 58 raw 0 8 0x7e0010 " JUMP("0x1800") CALL("0x7e0000", "0x4000"), 6,
          "1800 partial The thread has changed" },
        { "a tail call to a function with a large frame",
          IN_F "pc 0x3040 i 10 58 raw 0 8 0x7efff8 " JUMP("0x1800") CALL("0x7e0000", "0x4000"), 6,
          "1800 2040 1002 complete" },
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        struct str512 found =
            stack_in_script(str512_printf("%s run 1", cases[i].script).text, cases[i].ordinal);
        if (!text_starts_with(found.text, cases[i].stack))
            fail_msg("%s gives \"%s\"", cases[i].what, found.text);
    }
}

TEST(endless_recursion_keeps_the_inner_frames_and_cached_checkpoints_give_the_same)
{
    struct plan plan = plan_new();
    plan.shape.chunk_instructions = 400000;
    struct items *items = plan_add_shard(&plan, TID);
    items_header(items, &plan.shape, TID);
    const uint64_t calls = MAX_SHADOW_FRAMES + 10;
    for (uint64_t i = 0; i < calls; i++) {
        for (uint64_t pc = 0x1000; pc < 0x1000 + MIN_CACHED_RECORDS / MAX_SHADOW_FRAMES; pc++)
            items_raw(items, TYPE_INSTR, 1, pc);
        items_raw(items, TYPE_DIRECT_CALL, 5, 0x1010);
    }
    items_exit(items, TID);
    const char *path = write_plan(&plan);
    const char *cache = scratch_path();
    for (int run = 0; run < 2; run++) {
        struct stacked stacked =
            open_stacked(path, (struct cache){ memory_string(cache), DEFAULT_CACHE_BYTES });
        struct call_stack stack = stack_at(&stacked, instruction_at(calls * 17));
        assert_int_equal(stack.frames.count, calls - MAX_SHADOW_FRAMES / 2);
        assert_int_equal(stack.frames.items[1].location.instruction, (calls - 1) * 17);
        assert_contains(stack.note.text, "calls deep");
        call_stack_clear(&stack);
        close_stacked(&stacked);
        struct names entries = path_list_matching(cache, "*.index");
        assert_int_equal(entries.count, 1);
        names_clear(&entries);
    }
    plan_clear(&plan);
}
