/* Each core's turns are in order, so a thread's order is a merge of one queue per core. A merge is
 * *continuous* if each turn starts at the PC that the one before it leads to.
 *
 * A loop can make several turns start at one PC, so a continuous merge takes a search with
 * backtracking. The first search also requires that no two turns overlap in time. A simulator's
 * cores drift apart, so the second goes by the PCs alone. Both prefer that a thread stays on its
 * core, since a move that nothing calls for is the likelier to be a coincidence.
 *
 * If work is missing, no merge is continuous. The turns are then taken one by one, by the PC where
 * one fits and by the time where none does. */
#include "turn_order.h"

#include <stdlib.h>

#include "weft/map.h"
#include "weft/memory.h"

enum {
    /* A search gives up after so many steps, which keeps its time linear in the turns. */
    STEPS_PER_TURN = 32,
    SPARE_STEPS = 4096,
    MOST_DEAD_ENDS = 1 << 16,
};

struct queue {
    uint64_t next, end; /* rows of the turns that are not taken yet */
    struct turn head;   /* the first of them, if any */
};

/* A turn that has been taken, and the state of the merge after it. */
struct choice {
    uint64_t row;
    uint64_t queue;
    uint64_t next_pc;
    uint64_t hash; /* of the set of turns taken */
};

TABLE_OF(choice)

struct merge {
    struct table *turns;
    uint64_t turn_count;
    VECTOR(struct queue) queues;
    size_t open_queues; /* that have turns left */
    struct table *path; /* the choices so far */
    struct choice latest;
    bool goes_by_clock;
};

#define NO_CHOICE ((struct choice){ .row = UNKNOWN, .queue = UNKNOWN, .next_pc = UNKNOWN })

static uint64_t mixed(uint64_t value)
{
    value = (value + 1) * UINT64_C(0x9e3779b97f4a7c15);
    return (value ^ value >> 29) * UINT64_C(0xbf58476d1ce4e5b9);
}

static void take(struct merge *merge, struct queue *queue)
{
    bool passes_pc_on = !queue->head.has_instructions && !(queue->head.flags & SLICE_SIGNAL);
    merge->latest = (struct choice){
        .row = queue->next,
        .queue = (uint64_t)(queue - merge->queues.items),
        .next_pc = passes_pc_on ? merge->latest.next_pc : queue->head.next_pc,
        .hash = merge->latest.hash + mixed(queue->next),
    };
    table_append(merge->path, &merge->latest);
    if (++queue->next < queue->end)
        queue->head = turn_at(merge->turns, queue->next);
    else
        merge->open_queues--;
}

/* Returns the queue that has got its turn back. */
static struct queue *take_back(struct merge *merge)
{
    struct queue *queue = &merge->queues.items[merge->latest.queue];
    uint64_t depth = table_count(merge->path) - 1;
    merge->open_queues += queue->next == queue->end;
    queue->head = turn_at(merge->turns, --queue->next);
    table_truncate(merge->path, depth);
    merge->latest = depth > 0 ? choice_at(merge->path, depth - 1) : NO_CHOICE;
    return queue;
}

static bool is_continued_exactly(const struct merge *merge, const struct queue *queue)
{
    return queue->head.first_pc == merge->latest.next_pc && queue->head.first_pc != UNKNOWN;
}

/* What the heads of all queues together demand of the next turn. */
struct demands {
    bool needs_header;
    const struct queue *earliest[2]; /* of the dated heads; or NULL */
};

static struct demands demands_of(const struct merge *merge)
{
    struct demands demands = { 0 };
    for (size_t i = 0; i < merge->queues.count; i++) {
        const struct queue *queue = &merge->queues.items[i];
        const struct queue **earliest = demands.earliest;
        if (queue->next == queue->end)
            continue;
        demands.needs_header |=
            merge->latest.row == UNKNOWN && queue->head.flags & SLICE_THREAD_START;
        if (!queue->head.is_dated)
            continue;
        if (!earliest[0] || queue->head.time < earliest[0]->head.time) {
            earliest[1] = earliest[0];
            earliest[0] = queue;
        } else if (!earliest[1] || queue->head.time < earliest[1]->head.time) {
            earliest[1] = queue;
        }
    }
    return demands;
}

static bool can_come_next(const struct merge *merge, const struct demands *demands,
                          const struct queue *queue)
{
    const struct turn *turn = &queue->head;
    const struct queue *rival = demands->earliest[demands->earliest[0] == queue];
    if (demands->needs_header != ((turn->flags & SLICE_THREAD_START) != 0) ||
        (turn->flags & SLICE_THREAD_EXIT && merge->open_queues > 1))
        return false;
    if (merge->goes_by_clock && turn->is_dated && rival && rival->head.time < turn->end_time)
        return false;
    return turn->first_pc == UNKNOWN || merge->latest.next_pc == UNKNOWN ||
           is_continued_exactly(merge, queue);
}

static int by_time(const struct queue *a, const struct queue *b)
{
    ORDER_BY(b->head.flags & SLICE_THREAD_START, a->head.flags & SLICE_THREAD_START);
    ORDER_BY(a->head.flags & SLICE_THREAD_EXIT, b->head.flags & SLICE_THREAD_EXIT);
    ORDER_BY(a->head.time, b->head.time);
    ORDER_BY(a->head.stream, b->head.stream);
    return 0;
}

static int by_preference(const struct merge *merge, const struct queue *a, const struct queue *b)
{
    const struct queue *same_core =
        merge->latest.queue == UNKNOWN ? NULL : &merge->queues.items[merge->latest.queue];
    ORDER_BY(is_continued_exactly(merge, b), is_continued_exactly(merge, a));
    ORDER_BY(b == same_core, a == same_core);
    return by_time(a, b);
}

/* The best queue whose head can come next, of those after `tried`, which may be NULL. */
static struct queue *next_candidate(struct merge *merge, const struct queue *tried)
{
    struct demands demands = demands_of(merge);
    struct queue *best = NULL;
    for (size_t i = 0; i < merge->queues.count; i++) {
        struct queue *queue = &merge->queues.items[i];
        if (queue->next < queue->end && can_come_next(merge, &demands, queue) &&
            (!tried || by_preference(merge, tried, queue) < 0) &&
            (!best || by_preference(merge, queue, best) < 0))
            best = queue;
    }
    return best;
}

/* False if it finds no continuous merge, and then no turn is taken. */
static bool search(struct merge *merge, bool goes_by_clock)
{
    struct map dead_ends = { .value_size = 1 };
    const struct queue *tried = NULL;
    merge->goes_by_clock = goes_by_clock;
    for (uint64_t steps = merge->turn_count * STEPS_PER_TURN + SPARE_STEPS;
         merge->open_queues > 0 && steps > 0; steps--) {
        uint64_t state = merge->latest.hash ^ mixed(merge->latest.next_pc);
        struct queue *queue = map_find(&dead_ends, state) ? NULL : next_candidate(merge, tried);
        tried = NULL;
        if (queue) {
            take(merge, queue);
            continue;
        }
        if (merge->latest.row == UNKNOWN)
            break;
        if (dead_ends.count == MOST_DEAD_ENDS)
            map_clear(&dead_ends);
        map_obtain(&dead_ends, state, NULL);
        tried = take_back(merge);
    }
    map_clear(&dead_ends);
    bool is_found = merge->open_queues == 0;
    while (!is_found && merge->latest.row != UNKNOWN)
        take_back(merge);
    return is_found;
}

static void take_one_by_one(struct merge *merge, bool goes_by_clock)
{
    merge->goes_by_clock = goes_by_clock;
    while (merge->open_queues > 0) {
        struct queue *best = next_candidate(merge, NULL);
        bool fits = best != NULL;
        for (size_t i = 0; i < merge->queues.count && !fits; i++) {
            struct queue *queue = &merge->queues.items[i];
            if (queue->next < queue->end && (!best || by_time(queue, best) < 0))
                best = queue;
        }
        take(merge, best);
    }
}

static void write_ranks(const struct merge *merge)
{
    uint64_t reached = UNKNOWN;
    for (uint64_t rank = 0; rank < merge->turn_count; rank++) {
        uint64_t row = choice_at(merge->path, rank).row;
        struct turn turn = turn_at(merge->turns, row);
        turn.rank = rank;
        if (!turn.is_dated && reached != UNKNOWN && (turn.time == UNKNOWN || turn.time < reached))
            turn.time = turn.end_time = reached;
        reached = turn.end_time;
        table_write(merge->turns, row, 1, &turn);
    }
}

void turn_order_settle(struct table *turns, uint64_t first, uint64_t end,
                       struct turn_evidence evidence)
{
    struct merge merge = {
        .turns = turns,
        .turn_count = end - first,
        .path = table_new(table_pager(turns), sizeof(struct choice)),
        .latest = NO_CHOICE,
    };
    for (uint64_t row = first; row < end; row++) {
        struct turn turn = turn_at(turns, row);
        size_t count = merge.queues.count;
        if (count > 0 && merge.queues.items[count - 1].head.stream == turn.stream)
            merge.queues.items[count - 1].end++;
        else
            VECTOR_PUSH(&merge.queues, (struct queue){ row, row + 1, turn });
    }
    merge.open_queues = merge.queues.count;
    bool is_worth_a_search = evidence.is_whole && merge.queues.count > 1;
    if (!is_worth_a_search ||
        !(search(&merge, true) || (!evidence.share_a_clock && search(&merge, false))))
        take_one_by_one(&merge, evidence.share_a_clock);
    write_ranks(&merge);
    table_free(merge.path);
    free(merge.queues.items);
}
