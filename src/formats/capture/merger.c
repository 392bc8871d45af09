/* The file is dealt onto piles that each ascend, of which it takes about one for each cpu. */
#include "merger.h"

#include <stdlib.h>
#include <string.h>

#include "weft/memory.h"
#include "weft/table.h"

enum {
    BATCH = 128,
    MOST_PILES = 4096,
    READ_AHEAD = 32, /* events of an inbox, which are in the cache of another cpu */
};

/* A queue: `head`, then the batches from `first_batch` on, then `tail`. */
struct pile {
    uint64_t last_time;
    size_t head_at, head_count, tail_count;
    size_t first_batch;
    VECTOR(struct table *) batches;
    struct kernel_event head[BATCH], tail[BATCH];
};

/* In an inbox, an `arrival` that is one of these stands for no event. */
enum {
    END_OF_ROUND = 1,
    END_OF_ALL,
};

struct inbox {
    VECTOR(struct kernel_event) events;
    size_t dealt;
    char apart[128]; /* from the cache lines that another thread writes */
};

struct merger {
    struct inbox filling, admitted;
    struct pager *pager;
    VECTOR(struct pile *) piles;
    struct pile *latest;
    uint64_t arrivals;

    uint64_t due_before;
    VECTOR(struct pile *) heap; /* of those with events that are due */
    struct kernel_event taken;

    /* A period is at least a round and PERIOD_EVENTS. The latest ones are held back. */
    uint64_t periods, period_events;
    uint64_t oldest[HELD_ROUNDS]; /* in each */
};

struct merger *merger_new(struct pager *pager)
{
    struct merger *merger = memory_zeroed(1, sizeof *merger);
    merger->pager = pager;
    merger->oldest[0] = UNKNOWN;
    return merger;
}

void merger_free(struct merger *merger)
{
    for (size_t i = 0; i < merger->piles.count; i++) {
        struct pile *pile = merger->piles.items[i];
        for (size_t k = pile->first_batch; k < pile->batches.count; k++)
            table_free(pile->batches.items[k]);
        free(pile->batches.items);
        free(pile);
    }
    free(merger->piles.items);
    free(merger->heap.items);
    free(merger->filling.events.items);
    free(merger->admitted.events.items);
    free(merger);
}

/* The one that ends nearest before the time, which leaves the others for older events. */
static struct pile *pile_for(struct merger *merger, uint64_t time)
{
    struct pile *best = NULL;
    for (size_t i = 0; i < merger->piles.count; i++) {
        struct pile *pile = merger->piles.items[i];
        if (pile->last_time <= time && (!best || pile->last_time > best->last_time))
            best = pile;
    }
    if (best || merger->piles.count == MOST_PILES)
        return best ? best : merger->latest;
    VECTOR_PUSH(&merger->piles, memory_zeroed(1, sizeof(struct pile)));
    return merger->piles.items[merger->piles.count - 1];
}

void merger_add(struct merger *merger, const struct kernel_event *event)
{
    VECTOR_PUSH(&merger->filling.events, *event);
}

void merger_end_round(struct merger *merger)
{
    merger_add(merger, &(struct kernel_event){ .arrival = END_OF_ROUND });
}

void merger_end(struct merger *merger)
{
    merger_add(merger, &(struct kernel_event){ .arrival = END_OF_ALL });
}

size_t merger_inbox_count(const struct merger *merger)
{
    return merger->filling.events.count;
}

void merger_admit(struct merger *merger)
{
    struct inbox spent = merger->admitted;
    spent.events.count = spent.dealt = 0;
    merger->admitted = merger->filling;
    merger->filling = spent;
}

static void deal(struct merger *merger, const struct kernel_event *event)
{
    if (!merger->latest || merger->latest->last_time > event->time)
        merger->latest = pile_for(merger, event->time);
    struct pile *pile = merger->latest;
    pile->last_time = event->time;
    pile->tail[pile->tail_count] = *event;
    pile->tail[pile->tail_count++].arrival = merger->arrivals++;
    if (pile->tail_count == BATCH) {
        struct table *batch = table_new(merger->pager, sizeof *event);
        table_write(batch, 0, BATCH, pile->tail);
        VECTOR_PUSH(&pile->batches, batch);
        pile->tail_count = 0;
    }
    merger->period_events++;
    uint64_t *oldest = &merger->oldest[merger->periods % HELD_ROUNDS];
    if (event->time > 0) /* what perf makes up at the start has none */
        *oldest = lesser(*oldest, event->time);
}

static void refill(struct pile *pile)
{
    pile->head_at = 0;
    if (pile->first_batch == pile->batches.count) {
        memcpy(pile->head, pile->tail, pile->tail_count * sizeof *pile->tail);
        pile->head_count = pile->tail_count;
        pile->tail_count = 0;
        return;
    }
    struct table **batches = pile->batches.items;
    table_read(batches[pile->first_batch], 0, BATCH, pile->head);
    table_free(batches[pile->first_batch++]);
    pile->head_count = BATCH;
    if (pile->first_batch * 2 >= pile->batches.count) {
        pile->batches.count -= pile->first_batch;
        memmove(batches, batches + pile->first_batch, pile->batches.count * sizeof(struct table *));
        pile->first_batch = 0;
    }
}

static bool has_due_event(const struct merger *merger, struct pile *pile)
{
    if (pile->head_at == pile->head_count)
        refill(pile);
    return pile->head_count > 0 &&
           (pile->head[pile->head_at].time < merger->due_before || merger->due_before == UNKNOWN);
}

static bool leads(const struct pile *a, const struct pile *b)
{
    const struct kernel_event *x = &a->head[a->head_at];
    const struct kernel_event *y = &b->head[b->head_at];
    return x->time != y->time ? x->time < y->time : x->arrival < y->arrival;
}

static void sift_down(struct merger *merger, size_t parent)
{
    struct pile **heap = merger->heap.items;
    for (size_t child; (child = parent * 2 + 1) < merger->heap.count; parent = child) {
        child += child + 1 < merger->heap.count && leads(heap[child + 1], heap[child]);
        if (leads(heap[parent], heap[child]))
            return;
        struct pile *swapped = heap[parent];
        heap[parent] = heap[child];
        heap[child] = swapped;
    }
}

static void release_before(struct merger *merger, uint64_t time)
{
    merger->due_before = time;

    merger->heap.count = 0;
    for (size_t i = 0; i < merger->piles.count; i++) {
        if (has_due_event(merger, merger->piles.items[i]))
            VECTOR_PUSH(&merger->heap, merger->piles.items[i]);
    }
    for (size_t i = merger->heap.count / 2; i-- > 0;)
        sift_down(merger, i);
}

static void end_period(struct merger *merger)
{
    uint64_t oldest = UNKNOWN;
    for (size_t i = 0; i < HELD_ROUNDS; i++)
        oldest = lesser(oldest, merger->oldest[i]);
    merger->period_events = 0;
    merger->oldest[++merger->periods % HELD_ROUNDS] = UNKNOWN;
    if (oldest != UNKNOWN)
        release_before(merger, oldest);
}

/* False if the inbox runs out before an event is due. */
static bool deal_until_due(struct merger *merger)
{
    struct inbox *inbox = &merger->admitted;
    while (merger->heap.count == 0 && inbox->dealt < inbox->events.count) {
        const struct kernel_event *event = &inbox->events.items[inbox->dealt++];
        if (inbox->dealt + READ_AHEAD < inbox->events.count)
            __builtin_prefetch(event + READ_AHEAD);
        if (event->arrival == END_OF_ALL)
            release_before(merger, UNKNOWN);
        else if (event->arrival != END_OF_ROUND)
            deal(merger, event);
        else if (merger->period_events >= PERIOD_EVENTS)
            end_period(merger);
    }
    return merger->heap.count > 0;
}

const struct kernel_event *merger_next(struct merger *merger)
{
    if (!deal_until_due(merger))
        return NULL;
    struct pile *pile = merger->heap.items[0];
    merger->taken = pile->head[pile->head_at++];
    if (!has_due_event(merger, pile))
        merger->heap.items[0] = merger->heap.items[--merger->heap.count];
    sift_down(merger, 0);
    return &merger->taken;
}
