#include "plan.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "pack.h"
#include "weft/base/path.h"
#include "weft/base/text.h"
#include "writer.h"

#define FIRST_TIMESTAMP UINT64_C(13400000000000000)

struct plan plan_new(void)
{
    return (struct plan){ .shape = shape_default() };
}

void plan_clear(struct plan *plan)
{
    for (size_t i = 0; i < plan->shards.count; i++)
        free(plan->shards.items[i].items.items);
    for (size_t kind = 0; kind < SCHEDULE_FILE_KINDS; kind++)
        free(plan->schedules[kind].items);
    free(plan->shards.items);
}

struct items *plan_add_shard(struct plan *plan, int64_t id)
{
    VECTOR_PUSH(&plan->shards, (struct planned_shard){ .id = id });
    return &plan->shards.items[plan->shards.count - 1].items;
}

struct world {
    struct random random;
    uint64_t now, tick;
    uint64_t cpu_count;
};

struct actor {
    struct execution execution;
    int64_t cpu;
    bool in_syscall; /* its instruction has run, and its markers are still to come */
};

static void stamp(struct world *world, struct actor *actor, struct items *items)
{
    world->now += 1 + random_below(&world->random, 40);
    if (actor->cpu == NO_ID || random_below(&world->random, 5) == 0)
        actor->cpu = (int64_t)random_below(&world->random, world->cpu_count) * 3 + 1;
    items_stamp(items, FIRST_TIMESTAMP + world->now / world->tick * world->tick, actor->cpu);
}

static void act(struct world *world, const struct program *program, struct actor *actor,
                struct items *items, bool last)
{
    stamp(world, actor, items);
    if (actor->in_syscall) {
        items_marker(items, MARKER_SYSCALL, 202);
        items_marker(items, MARKER_MAYBE_BLOCKING, 0);
        actor->in_syscall = false;
    } else if (!last &&
               (actor->execution.instructions == 0 || random_below(&world->random, 6) > 0)) {
        /* Two at least: a segment that starts at 1 is a race in DynamoRIO, and has its own test. */
        actor->in_syscall = program_run(program, &actor->execution, &world->random,
                                        2 + random_below(&world->random, 40), items);
    }
}

struct plan plan_random(uint64_t seed, uint64_t tick)
{
    struct world world = { .random = { seed }, .tick = tick };
    struct actor actors[5];
    struct plan plan = plan_new();
    struct program *program = program_new(&world.random, 12);
    size_t threads = 1 + (size_t)random_below(&world.random, LENGTH(actors));
    world.cpu_count = 1 + random_below(&world.random, 4);
    plan.shape.chunk_instructions = 1 + random_below(&world.random, seed % 3 ? 1000 : 50);
    for (size_t i = 0; i < threads; i++) {
        actors[i] = (struct actor){ .cpu = NO_ID };
        items_header(plan_add_shard(&plan, 100 + (int64_t)i), &plan.shape, 100 + (int64_t)i);
    }
    for (size_t turn = 0; turn < threads * 30; turn++) {
        size_t i = turn < threads ? turn : (size_t)random_below(&world.random, threads);
        act(&world, program, &actors[i], &plan.shards.items[i].items, false);
    }
    for (size_t i = 0; i < threads; i++) {
        act(&world, program, &actors[i], &plan.shards.items[i].items, true);
        items_exit(&plan.shards.items[i].items, plan.shards.items[i].id);
    }
    program_free(program);
    plan_add_schedules(&plan);
    return plan;
}

struct entries plan_markers(const struct plan *plan)
{
    struct entries markers = { 0 };
    for (size_t shard = 0; shard < plan->shards.count; shard++) {
        const struct items *items = &plan->shards.items[shard].items;
        struct schedule_entry entry = { .tid = plan->shards.items[shard].id };
        for (size_t i = 0; i < items->count; i++) {
            struct trace_entry raw = items->items[i].raw;
            entry.start += item_is_fetched(&items->items[i]);
            if (entry_is_marker(raw, MARKER_TIMESTAMP))
                entry.timestamp = raw.value;
            if (entry_is_marker(raw, MARKER_CPU_ID)) {
                entry.cpu = (int64_t)(uint32_t)raw.value;
                VECTOR_PUSH(&markers, entry);
            }
        }
    }
    return markers;
}

static int as_converter(const void *left, const void *right)
{
    const struct schedule_entry *a = left;
    const struct schedule_entry *b = right;
    ORDER_BY(a->list, b->list);
    ORDER_BY(a->timestamp, b->timestamp);
    ORDER_BY(a->number, b->number); /* 0, unless a test wants ties in another order */
    ORDER_BY(a->cpu, b->cpu);
    ORDER_BY(a->tid, b->tid);
    ORDER_BY(a->start, b->start);
    return 0;
}

void plan_convert(struct plan *plan, const struct entries *markers, bool collapse)
{
    plan->has_schedules = true;
    for (size_t kind = 0; kind < SCHEDULE_FILE_KINDS; kind++) {
        struct entries *file = &plan->schedules[kind];
        file->count = 0;
        for (size_t i = 0; i < markers->count; i++) {
            VECTOR_PUSH(file, markers->items[i]);
            file->items[i].list = kind == SCHEDULE_FILE_BY_CPU ? file->items[i].cpu : NO_ID;
        }
        VECTOR_SORT(file, as_converter);
        size_t kept = 0;
        for (size_t i = 0; i < file->count; i++) {
            const struct schedule_entry *entry = &file->items[i];
            const struct schedule_entry *before = kept > 0 ? &file->items[kept - 1] : NULL;
            if (!before || (collapse ? before->list != entry->list || before->tid != entry->tid
                                     : as_converter(before, entry) != 0))
                file->items[kept++] = *entry;
        }
        file->count = kept;
    }
}

void plan_add_schedules(struct plan *plan)
{
    struct entries markers = plan_markers(plan);
    plan_convert(plan, &markers, true);
    free(markers.items);
}

/* Where an entry's segment stops: at the thread's next start. 0 if a later entry has its start. */
static uint64_t segment_stop(const struct entries *file, const struct schedule_entry *entry)
{
    uint64_t stop = UNKNOWN;
    for (size_t i = 0; i < file->count; i++) {
        const struct schedule_entry *other = &file->items[i];
        if (other->tid != entry->tid)
            continue;
        if (other->start == entry->start &&
            (other->timestamp > entry->timestamp ||
             (other->timestamp == entry->timestamp && other > entry)))
            return 0;
        if (other->start > entry->start)
            stop = min_u64(stop, other->start);
    }
    return stop;
}

static void add_segment(struct items *core, const struct items *thread,
                        const struct schedule_entry *entry, uint64_t stop)
{
    if (entry->start > 0)
        items_turn(core, entry->tid);
    uint64_t ordinal = 0;
    for (size_t i = 0; i < thread->count; i++) {
        struct item item = thread->items[i];
        ordinal += item_is_fetched(&item);
        /* A branch's target marker travels with the branch after it. */
        uint64_t owner = ordinal + entry_is_marker(item.raw, MARKER_BRANCH_TARGET);
        if (entry_is_marker(item.raw, MARKER_FILETYPE))
            item.raw.value |= FILE_CORE_SHARDED;
        if (owner >= entry->start && owner < stop)
            VECTOR_PUSH(core, item);
    }
}

struct plan plan_replay(const struct plan *recording)
{
    const struct entries *file = &recording->schedules[SCHEDULE_FILE_BY_CPU];
    struct plan replay = { .shape = recording->shape };
    replay.shape.file_type |= FILE_CORE_SHARDED;
    struct items *core = NULL;
    for (size_t i = 0; i < file->count; i++) {
        const struct schedule_entry *entry = &file->items[i];
        uint64_t stop = segment_stop(file, entry);
        if (!core || entry->list != file->items[i - 1].list) {
            core = plan_add_shard(&replay, (int64_t)replay.shards.count);
            if (entry->start > 0 || stop == 0) {
                items_header(core, &replay.shape, NO_ID);
                items_stamp(core, UNKNOWN, NO_ID);
                items_marker(core, MARKER_CORE_IDLE, 0);
            }
        }
        for (size_t shard = 0; shard < recording->shards.count && stop > 0; shard++) {
            if (recording->shards.items[shard].id == entry->tid)
                add_segment(core, &recording->shards.items[shard].items, entry, stop);
        }
    }
    for (size_t i = 0; i < replay.shards.count; i++)
        items_raw(&replay.shards.items[i].items, TYPE_FOOTER, 0, 0);
    return replay;
}

char *plan_shard_path(const struct plan *plan, const char *directory, size_t shard)
{
    const char *suffix = compression_is_zip(plan->shape.compression) ? ".zip" : "";
    const char *name = plan->shape.file_type & FILE_CORE_SHARDED ? "core" : "app";
    return memory_printf("%s/drmemtrace.%s.%06" PRId64 ".0.trace%s", directory, name,
                         plan->shards.items[shard].id, suffix);
}

static void write_schedule(const struct entries *file, const char *directory, const char *name,
                           const char *compression)
{
    char *path = path_join(directory, name);
    struct pack *pack = pack_open(path, compression);
    struct bytes list = { 0 };
    for (size_t i = 0; i < file->count; i++) {
        const struct schedule_entry *entry = &file->items[i];
        const uint64_t fields[] = { (uint64_t)entry->tid, entry->timestamp, (uint64_t)entry->cpu,
                                    entry->start };
        for (size_t field = 0; field < LENGTH(fields); field++)
            bytes_add_number(&list, fields[field], 8);
        if (i + 1 == file->count || file->items[i + 1].list != entry->list) {
            pack_add(pack, text_id(entry->list).text, &list);
            list.count = 0;
        }
    }
    pack_close(pack);
    free(list.items);
    free(path);
}

void plan_write(const struct plan *plan, const char *directory)
{
    builder_require(mkdir(directory, 0777) == 0 || errno == EEXIST, directory);
    for (size_t i = 0; i < plan->shards.count; i++) {
        char *path = plan_shard_path(plan, directory, i);
        write_shard(path, &plan->shape, &plan->shards.items[i].items);
        free(path);
    }
    if (plan->has_schedules) {
        write_schedule(&plan->schedules[SCHEDULE_FILE_BY_CPU], directory, "cpu_schedule.bin.zip",
                       "zip");
        write_schedule(&plan->schedules[SCHEDULE_FILE_SERIAL], directory, "serial_schedule.bin.gz",
                       "gzip");
    }
}
