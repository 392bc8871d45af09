/* The file is dealt onto queues that each ascend, of which it takes about one for each cpu. */
#include "sorter.h"

#include <stdlib.h>

#include "event_queue.h"
#include "pid_namespace.h"
#include "weft/base/heap.h"

enum {
    MAX_QUEUES = 512,
    READ_AHEAD = 32, /* events of an inbox, which are in the cache of another cpu */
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

/* A queue's first event, where comparing it takes no detour. */
struct queue_head {
    uint64_t time, arrival;
    struct event_queue *queue;
};

struct sorter {
    struct inbox filling, admitted;
    struct block_pool pool;
    VECTOR(struct event_queue *) queues;
    size_t combined_count; /* of the first queues */
    struct event_queue *latest;
    uint64_t arrivals;

    uint64_t due_before;
    VECTOR(struct queue_head) heap; /* of those with events that are due */
    struct kernel_event taken;
    struct pid_namespace tids;

    /* A period is at least a round and PERIOD_EVENTS. The latest ones are held back. */
    uint64_t periods, period_events;
    uint64_t oldest[HELD_ROUNDS]; /* in each */
};

struct sorter *sorter_new(struct pager *pager)
{
    struct sorter *sorter = memory_zeroed(1, sizeof *sorter);
    sorter->pool = block_pool_of(pager);
    sorter->oldest[0] = UNKNOWN;
    return sorter;
}

void sorter_free(struct sorter *sorter)
{
    for (size_t i = 0; i < sorter->queues.count; i++)
        event_queue_free(sorter->queues.items[i]);
    block_pool_clear(&sorter->pool);
    pid_namespace_clear(&sorter->tids);
    free(sorter->queues.items);
    free(sorter->heap.items);
    free(sorter->filling.events.items);
    free(sorter->admitted.events.items);
    free(sorter);
}

void sorter_add(struct sorter *sorter, const struct kernel_event *event)
{
    VECTOR_PUSH(&sorter->filling.events, *event);
}

void sorter_end_round(struct sorter *sorter)
{
    sorter_add(sorter, &(struct kernel_event){ .arrival = END_OF_ROUND });
}

void sorter_end(struct sorter *sorter)
{
    sorter_add(sorter, &(struct kernel_event){ .arrival = END_OF_ALL });
}

size_t sorter_inbox_count(const struct sorter *sorter)
{
    return sorter->filling.events.count;
}

void sorter_admit(struct sorter *sorter)
{
    struct inbox spent = sorter->admitted;
    spent.events.count = spent.dealt = 0;
    sorter->admitted = sorter->filling;
    sorter->filling = spent;
}

static inline bool find_due_head(const struct sorter *sorter, struct event_queue *queue,
                                 struct queue_head *head)
{
    const struct kernel_event *first = event_queue_first(queue);
    if (!first || (first->time >= sorter->due_before && sorter->due_before != UNKNOWN))
        return false;
    *head = (struct queue_head){ first->time, first->arrival, queue };
    return true;
}

static inline bool precedes(const void *left, const void *right, const void *context)
{
    const struct queue_head *a = left;
    const struct queue_head *b = right;
    (void)context;
    return a->time != b->time ? a->time < b->time : a->arrival < b->arrival;
}

static inline void sink(struct sorter *sorter, size_t hole, struct queue_head head)
{
    heap_sink(sorter->heap.items, sorter->heap.count, hole, &head,
              (struct heap_order){ sizeof head, precedes, NULL });
}

static void gather_heads(struct sorter *sorter, size_t first_queue, uint64_t due_before)
{
    sorter->due_before = due_before;
    sorter->heap.count = 0;
    for (size_t i = first_queue; i < sorter->queues.count; i++) {
        struct queue_head head;
        if (find_due_head(sorter, sorter->queues.items[i], &head))
            VECTOR_PUSH(&sorter->heap, head);
    }
    for (size_t i = sorter->heap.count / 2; i-- > 0;)
        sink(sorter, i, sorter->heap.items[i]);
}

static inline const struct kernel_event *take_first(struct sorter *sorter)
{
    struct queue_head head = sorter->heap.items[0];
    sorter->taken = event_queue_pop(head.queue);
    if (!find_due_head(sorter, head.queue, &head))
        head = sorter->heap.items[--sorter->heap.count];
    sink(sorter, 0, head);
    return &sorter->taken;
}

/* Makes one queue of the newer ones. Where time runs backwards, as in `perf record --overwrite`,
 * each event takes a queue. */
static void combine_queues(struct sorter *sorter)
{
    size_t first = sorter->combined_count < MAX_QUEUES / 2 ? sorter->combined_count : 0;
    struct event_queue *combined = event_queue_new(&sorter->pool);
    for (gather_heads(sorter, first, UNKNOWN); sorter->heap.count > 0;) {
        const struct kernel_event *event = take_first(sorter);
        event_queue_push(combined, event, event->arrival);
    }
    while (sorter->queues.count > first)
        event_queue_free(sorter->queues.items[--sorter->queues.count]);
    VECTOR_PUSH(&sorter->queues, combined);
    sorter->combined_count = sorter->queues.count;
}

/* The one that ends nearest before the time, which leaves the others for older events. */
static struct event_queue *event_queue_for(struct sorter *sorter, uint64_t time)
{
    struct event_queue *best = NULL;
    for (size_t i = 0; i < sorter->queues.count; i++) {
        struct event_queue *queue = sorter->queues.items[i];
        if (queue->last_time <= time && (!best || queue->last_time > best->last_time))
            best = queue;
    }
    if (best)
        return best;
    if (sorter->queues.count == MAX_QUEUES)
        combine_queues(sorter);
    best = event_queue_new(&sorter->pool);
    VECTOR_PUSH(&sorter->queues, best);
    return best;
}

static void deal(struct sorter *sorter, const struct kernel_event *event)
{
    if (!sorter->latest || sorter->latest->last_time > event->time)
        sorter->latest = event_queue_for(sorter, event->time);
    event_queue_push(sorter->latest, event, sorter->arrivals++);
    pid_namespace_preview(&sorter->tids, event);
    sorter->period_events++;
    uint64_t *oldest = &sorter->oldest[sorter->periods % HELD_ROUNDS];
    if (event->time > 0) /* what perf makes up at the start has none */
        *oldest = min_u64(*oldest, event->time);
}

static void end_period(struct sorter *sorter)
{
    uint64_t oldest = UNKNOWN;
    for (size_t i = 0; i < HELD_ROUNDS; i++)
        oldest = min_u64(oldest, sorter->oldest[i]);
    sorter->period_events = 0;
    sorter->oldest[++sorter->periods % HELD_ROUNDS] = UNKNOWN;
    if (oldest != UNKNOWN)
        gather_heads(sorter, 0, oldest);
}

/* False if the inbox runs out before an event is due. */
static bool deal_until_due(struct sorter *sorter)
{
    struct inbox *inbox = &sorter->admitted;
    while (sorter->heap.count == 0 && inbox->dealt < inbox->events.count) {
        const struct kernel_event *event = &inbox->events.items[inbox->dealt++];
        if (inbox->dealt + READ_AHEAD < inbox->events.count)
            __builtin_prefetch(event + READ_AHEAD);
        if (event->arrival == END_OF_ALL)
            gather_heads(sorter, 0, UNKNOWN);
        else if (event->arrival != END_OF_ROUND)
            deal(sorter, event);
        else if (sorter->period_events >= PERIOD_EVENTS)
            end_period(sorter);
    }
    return sorter->heap.count > 0;
}

const struct kernel_event *sorter_next(struct sorter *sorter)
{
    if (!deal_until_due(sorter))
        return NULL;
    take_first(sorter);
    pid_namespace_translate(&sorter->tids, &sorter->taken);
    return &sorter->taken;
}
