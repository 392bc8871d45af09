/* The file is dealt onto piles that each ascend, of which it takes about one for each cpu. */
#include "merger.h"

#include <stdlib.h>
#include <string.h>

#include "weft/memory.h"
#include "weft/table.h"

enum {
    BATCH = 128,
    MOST_PILES = 4096,
    MOST_BLOCK_BYTES = 16 << 20,
    READ_AHEAD = 32, /* events of an inbox, which are in the cache of another cpu */
};

/* So many events, in a block while there are few batches, and else in a table. */
struct batch {
    struct kernel_event *block;
    struct table *table;
};

/* A queue: `head`, then the batches from `first_batch` on, then `tail`. */
struct pile {
    uint64_t last_time;
    size_t head_at, head_count, tail_count;
    size_t first_batch;
    VECTOR(struct batch) batches;
    struct kernel_event *head, *tail; /* blocks */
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

/* A pile's first event, where comparing it takes no detour. */
struct lead {
    uint64_t time, arrival;
    struct pile *pile;
};

struct merger {
    struct inbox filling, admitted;
    struct pager *pager;
    VECTOR(struct pile *) piles;
    VECTOR(struct kernel_event *) spare_blocks;
    uint64_t blocks_left; /* that batches may still take */
    struct pile *latest;
    uint64_t arrivals;

    uint64_t due_before;
    VECTOR(struct lead) heap; /* of those with events that are due */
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
    merger->blocks_left =
        lesser(pager_budget(pager) / 4, MOST_BLOCK_BYTES) / (BATCH * sizeof(struct kernel_event));
    return merger;
}

void merger_free(struct merger *merger)
{
    for (size_t i = 0; i < merger->piles.count; i++) {
        struct pile *pile = merger->piles.items[i];
        for (size_t k = pile->first_batch; k < pile->batches.count; k++) {
            free(pile->batches.items[k].block);
            table_free(pile->batches.items[k].table);
        }
        free(pile->batches.items);
        free(pile->head);
        free(pile->tail);
        free(pile);
    }
    for (size_t i = 0; i < merger->spare_blocks.count; i++)
        free(merger->spare_blocks.items[i]);
    free(merger->spare_blocks.items);
    free(merger->piles.items);
    free(merger->heap.items);
    free(merger->filling.events.items);
    free(merger->admitted.events.items);
    free(merger);
}

static struct kernel_event *take_block(struct merger *merger)
{
    return merger->spare_blocks.count > 0 ? merger->spare_blocks.items[--merger->spare_blocks.count]
                                          : memory_resize(NULL, BATCH, sizeof(struct kernel_event));
}

static void file_tail(struct merger *merger, struct pile *pile)
{
    struct batch batch = { NULL, NULL };
    if (merger->blocks_left > 0) {
        merger->blocks_left--;
        batch.block = pile->tail;
        pile->tail = take_block(merger);
    } else {
        batch.table = table_new(merger->pager, sizeof *pile->tail);
        table_write(batch.table, 0, BATCH, pile->tail);
    }
    VECTOR_PUSH(&pile->batches, batch);
    pile->tail_count = 0;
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
    best = memory_zeroed(1, sizeof *best);
    best->head = take_block(merger);
    best->tail = take_block(merger);
    VECTOR_PUSH(&merger->piles, best);
    return best;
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
    if (pile->tail_count == BATCH)
        file_tail(merger, pile);
    merger->period_events++;
    uint64_t *oldest = &merger->oldest[merger->periods % HELD_ROUNDS];
    if (event->time > 0) /* what perf makes up at the start has none */
        *oldest = lesser(*oldest, event->time);
}

static void refill(struct merger *merger, struct pile *pile)
{
    pile->head_at = 0;
    if (pile->first_batch == pile->batches.count) {
        memcpy(pile->head, pile->tail, pile->tail_count * sizeof *pile->tail);
        pile->head_count = pile->tail_count;
        pile->tail_count = 0;
        return;
    }
    struct batch *batches = pile->batches.items;
    struct batch batch = batches[pile->first_batch++];
    if (batch.block) {
        merger->blocks_left++;
        VECTOR_PUSH(&merger->spare_blocks, pile->head);
        pile->head = batch.block;
    } else {
        table_read(batch.table, 0, BATCH, pile->head);
        table_free(batch.table);
    }
    pile->head_count = BATCH;
    if (pile->first_batch * 2 >= pile->batches.count) {
        pile->batches.count -= pile->first_batch;
        memmove(batches, batches + pile->first_batch, pile->batches.count * sizeof *batches);
        pile->first_batch = 0;
    }
}

static bool has_due_event(struct merger *merger, struct pile *pile)
{
    if (pile->head_at == pile->head_count)
        refill(merger, pile);
    return pile->head_count > 0 &&
           (pile->head[pile->head_at].time < merger->due_before || merger->due_before == UNKNOWN);
}

static struct lead lead_of(struct pile *pile)
{
    return (struct lead){ pile->head[pile->head_at].time, pile->head[pile->head_at].arrival, pile };
}

static bool precedes(const struct lead *a, const struct lead *b)
{
    return a->time != b->time ? a->time < b->time : a->arrival < b->arrival;
}

/* Puts the lead into the heap, at the hole or below. */
static inline void sift_down(struct merger *merger, size_t hole, struct lead lead)
{
    struct lead *heap = merger->heap.items;
    for (size_t child; (child = hole * 2 + 1) < merger->heap.count; hole = child) {
        child += child + 1 < merger->heap.count && precedes(&heap[child + 1], &heap[child]);
        if (precedes(&lead, &heap[child]))
            break;
        heap[hole] = heap[child];
    }
    heap[hole] = lead;
}

static void release_before(struct merger *merger, uint64_t time)
{
    merger->due_before = time;

    merger->heap.count = 0;
    for (size_t i = 0; i < merger->piles.count; i++) {
        if (has_due_event(merger, merger->piles.items[i]))
            VECTOR_PUSH(&merger->heap, lead_of(merger->piles.items[i]));
    }
    for (size_t i = merger->heap.count / 2; i-- > 0;)
        sift_down(merger, i, merger->heap.items[i]);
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
    struct pile *pile = merger->heap.items[0].pile;
    merger->taken = pile->head[pile->head_at++];
    if (has_due_event(merger, pile))
        sift_down(merger, 0, lead_of(pile));
    else
        sift_down(merger, 0, merger->heap.items[--merger->heap.count]);
    return &merger->taken;
}
