#include "dynamic.h"

#include <stdlib.h>

#include "pack.h"

enum {
    STEPS_PER_TICK = 1000
};

struct core {
    uint64_t steps;
    uint64_t cost; /* of a step, in real time */
    uint64_t base; /* the first timestamp that it met, or 0 */
};

struct input {
    size_t next; /* item */
    uint64_t instructions;
    uint64_t ready; /* in real time */
};

static void add_idle(struct items *items, const struct shape *shape, struct core *core,
                     uint64_t steps)
{
    if (items->count == 0) {
        items_header(items, shape, NO_ID);
        items_stamp(items, UNKNOWN, NO_ID);
    }
    for (uint64_t i = 0; i < steps; i++)
        items_marker(items, MARKER_CORE_IDLE, 0);
    core->steps += steps;
}

static struct item rewritten(struct item item, struct core *core, int64_t number)
{
    if (entry_is_marker(item.raw, MARKER_TIMESTAMP)) {
        core->base = core->base ? core->base : item.raw.value;
        item.raw.value = core->base + core->steps / STEPS_PER_TICK;
    } else if (entry_is_marker(item.raw, MARKER_CPU_ID)) {
        item.raw.value = (uint64_t)number;
    } else if (entry_is_marker(item.raw, MARKER_FILETYPE)) {
        item.raw.value |= FILE_CORE_SHARDED;
    }
    return item;
}

static void add_turn(struct planned_shard *output, struct core *core,
                     const struct planned_shard *thread, struct input *input, uint64_t quantum)
{
    uint64_t stop = input->instructions + quantum;
    if (input->next > 0)
        items_turn(&output->items, thread->id);
    for (; input->next < thread->items.count; input->next++) {
        struct item item = thread->items.items[input->next];
        if (input->instructions == stop &&
            (item_is_fetched(&item) || entry_is_marker(item.raw, MARKER_BRANCH_TARGET)))
            break;
        input->instructions += item_is_fetched(&item);
        core->steps += item_is_fetched(&item);
        VECTOR_PUSH(&output->items, rewritten(item, core, output->id));
    }
    input->ready = core->steps * core->cost;
}

/* The unfinished input that has been ready for longest, or SIZE_MAX. */
static size_t first_in_line(const struct plan *recording, const struct input *inputs)
{
    size_t first = SIZE_MAX;
    for (size_t i = 0; i < recording->shards.count; i++) {
        if (inputs[i].next < recording->shards.items[i].items.count &&
            (first == SIZE_MAX || inputs[i].ready < inputs[first].ready))
            first = i;
    }
    return first;
}

struct plan plan_dynamic(const struct plan *recording, struct simulation simulation,
                         struct true_turns *turns)
{
    struct random random = { simulation.seed };
    struct plan replay = { .shape = recording->shape };
    struct core *cores = memory_zeroed(simulation.cores, sizeof *cores);
    struct input *inputs = memory_zeroed(recording->shards.count, sizeof *inputs);
    replay.shape.file_type |= FILE_CORE_SHARDED;
    for (size_t i = 0; i < simulation.cores; i++) {
        plan_add_shard(&replay, (int64_t)i);
        cores[i].cost = 100 + i * simulation.drift_percent;
    }
    builder_require(replay.shards.items, "a simulation needs a core");
    for (size_t next; (next = first_in_line(recording, inputs)) != SIZE_MAX;) {
        struct core *core = cores;
        for (struct core *other = cores; other < cores + simulation.cores; other++)
            core = other->steps * other->cost < core->steps * core->cost ? other : core;
        struct planned_shard *output = &replay.shards.items[core - cores];
        const struct planned_shard *thread = &recording->shards.items[next];
        if (inputs[next].ready > core->steps * core->cost || random_below(&random, 4) == 0) {
            add_idle(&output->items, &replay.shape, core, 1 + random_below(&random, 1500));
            continue;
        }
        struct true_turn turn = { thread->id, output->id, inputs[next].instructions, 0,
                                  core->steps };
        add_turn(output, core, thread, &inputs[next], simulation.quantum);
        turn.length = inputs[next].instructions - turn.start;
        VECTOR_PUSH(turns, turn);
    }
    for (size_t i = 0; i < simulation.cores; i++) {
        add_idle(&replay.shards.items[i].items, &replay.shape, &cores[i], 1);
        items_raw(&replay.shards.items[i].items, TYPE_FOOTER, 0, 0);
    }
    free(cores);
    free(inputs);
    return replay;
}
