/* Writes a trace for the shell tests and the benchmark.
 *
 *     mktrace DIR SCRIPT [REPLAY_DIR]            see builder/script.h
 *     mktrace --large DIR THREADS INSTRUCTIONS   so many for each thread, with schedule files
 *     mktrace --runs FILE RUNS SEED              a -record_file of random runs
 */
#include <stdlib.h>
#include <string.h>

#include "../builder/pack.h"
#include "../builder/script.h"
#include "../builder/segments.h"
#include "../builder/writer.h"

enum {
    CPUS = 8,
    BUFFER_INSTRUCTIONS = 5000, /* between two timestamps, much as the recorder has it */
};

static void write_from_script(const char *directory, const char *script,
                              const char *replay_directory)
{
    struct plan plan = script_plan(script);
    plan_write(&plan, directory);
    if (replay_directory) {
        struct plan replay = plan_replay(&plan);
        plan_write(&replay, replay_directory);
        plan_clear(&replay);
    }
    plan_clear(&plan);
}

static void stamp(struct entry *now, struct random *random, struct items *items,
                  struct entries *markers)
{
    now->timestamp += 1 + random_below(random, 30);
    if (random_below(random, 200) == 0)
        now->cpu = (int64_t)random_below(random, CPUS);
    items_stamp(items, now->timestamp, now->cpu);
    VECTOR_PUSH(markers, *now);
}

static void write_large_thread(const struct plan *plan, const char *directory, size_t shard,
                               uint64_t instructions, struct entries *markers)
{
    struct random random = { 1 };
    struct program *program = program_new(&random, 2000);
    struct entry now = { .tid = plan->shards.items[shard].id,
                         .cpu = (int64_t)(shard % CPUS),
                         .timestamp = UINT64_C(13400000000000000) };
    struct runner runner = { .syscalls_are_rare = true };
    struct items items = { 0 };
    char *path = plan_shard_path(plan, directory, shard);
    struct writer *writer = writer_open(path, &plan->shape, NULL);
    random.state += shard;
    items_header(&items, &plan->shape, now.tid);
    while (runner.instructions < instructions) {
        stamp(&now, &random, &items, markers);
        bool called = program_run(program, &runner, &random, BUFFER_INSTRUCTIONS, &items);
        now.start = runner.instructions;
        stamp(&now, &random, &items, markers);
        if (called)
            items_marker(&items, MARKER_SYSCALL, 0);
        writer_put(writer, &items);
        items.count = 0;
    }
    items_exit(&items, now.tid);
    writer_put(writer, &items);
    writer_close(writer);
    program_free(program);
    free(items.items);
    free(path);
}

static void write_large(const char *directory, size_t threads, uint64_t instructions)
{
    struct plan shards = plan_new();
    struct plan schedules = plan_new();
    struct entries markers = { 0 };
    plan_write(&schedules, directory);
    for (size_t i = 0; i < threads; i++) {
        plan_add_shard(&shards, 1000 + (int64_t)i);
        write_large_thread(&shards, directory, i, instructions, &markers);
    }
    plan_convert(&schedules, &markers, true);
    plan_write(&schedules, directory);
    plan_clear(&schedules);
    plan_clear(&shards);
    free(markers.items);
}

static void write_runs(const char *path, uint64_t runs, uint64_t seed)
{
    enum {
        INPUTS = 64
    };
    struct random random = { seed };
    struct segments segments = { 0 };
    uint64_t done[INPUTS] = { 0 };
    for (uint64_t i = 0; i < runs; i++) {
        int input = (int)random_below(&random, INPUTS);
        uint64_t start = done[input] + 1;
        done[input] += 1 + random_below(&random, 2000);
        segments_add(&segments, (struct segment){ (unsigned)random_below(&random, CPUS),
                                                  SEGMENT_RUN, input, start, done[input] + 1 });
    }
    segments_write(&segments, path);
}

int main(int argc, char **argv)
{
    if (argc == 5 && strcmp(argv[1], "--runs") == 0) {
        write_runs(argv[2], strtoull(argv[3], NULL, 10), strtoull(argv[4], NULL, 10));
        return 0;
    }

    bool large = argc == 5 && strcmp(argv[1], "--large") == 0;
    builder_require(large || argc == 3 || argc == 4, "usage: see the top of tests/tools/mktrace.c");
    if (large)
        write_large(argv[2], strtoul(argv[3], NULL, 10), strtoull(argv[4], NULL, 10));
    else
        write_from_script(argv[1], argv[2], argv[3]);
    return 0;
}
