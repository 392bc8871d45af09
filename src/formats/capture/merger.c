/* The file is dealt onto piles that each ascend, of which it takes about one for each cpu. */
#include "merger.h"

#include <stdlib.h>

#include "pid_namespace.h"
#include "pile.h"
#include "weft/heap.h"

enum {
    MOST_PILES = 512,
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

/* A pile's first event, where comparing it takes no detour. */
struct lead {
    uint64_t time, arrival;
    struct pile *pile;
};

struct merger {
    struct inbox filling, admitted;
    struct stock stock;
    VECTOR(struct pile *) piles;
    size_t combined_count; /* of the first piles */
    struct pile *latest;
    uint64_t arrivals;

    uint64_t due_before;
    VECTOR(struct lead) heap; /* of those with events that are due */
    struct kernel_event taken;
    struct pid_namespace tids;

    /* A period is at least a round and PERIOD_EVENTS. The latest ones are held back. */
    uint64_t periods, period_events;
    uint64_t oldest[HELD_ROUNDS]; /* in each */
};

struct merger *merger_new(struct pager *pager)
{
    struct merger *merger = memory_zeroed(1, sizeof *merger);
    merger->stock = stock_of(pager);
    merger->oldest[0] = UNKNOWN;
    return merger;
}

void merger_free(struct merger *merger)
{
    for (size_t i = 0; i < merger->piles.count; i++)
        pile_free(merger->piles.items[i]);
    stock_clear(&merger->stock);
    pid_namespace_clear(&merger->tids);
    free(merger->piles.items);
    free(merger->heap.items);
    free(merger->filling.events.items);
    free(merger->admitted.events.items);
    free(merger);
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

static inline bool find_due_lead(const struct merger *merger, struct pile *pile, struct lead *lead)
{
    const struct kernel_event *first = pile_first(pile);
    if (!first || (first->time >= merger->due_before && merger->due_before != UNKNOWN))
        return false;
    *lead = (struct lead){ first->time, first->arrival, pile };
    return true;
}

static inline bool precedes(const void *left, const void *right, const void *context)
{
    const struct lead *a = left;
    const struct lead *b = right;
    (void)context;
    return a->time != b->time ? a->time < b->time : a->arrival < b->arrival;
}

static inline void sink(struct merger *merger, size_t hole, struct lead lead)
{
    heap_sink(merger->heap.items, merger->heap.count, hole, &lead,
              (struct heap_order){ sizeof lead, precedes, NULL });
}

static void gather_leads(struct merger *merger, size_t first_pile, uint64_t due_before)
{
    merger->due_before = due_before;
    merger->heap.count = 0;
    for (size_t i = first_pile; i < merger->piles.count; i++) {
        struct lead lead;
        if (find_due_lead(merger, merger->piles.items[i], &lead))
            VECTOR_PUSH(&merger->heap, lead);
    }
    for (size_t i = merger->heap.count / 2; i-- > 0;)
        sink(merger, i, merger->heap.items[i]);
}

static inline const struct kernel_event *take_first(struct merger *merger)
{
    struct lead lead = merger->heap.items[0];
    merger->taken = pile_pop(lead.pile);
    if (!find_due_lead(merger, lead.pile, &lead))
        lead = merger->heap.items[--merger->heap.count];
    sink(merger, 0, lead);
    return &merger->taken;
}

/* Makes one pile of the newer ones. Where time runs backwards, as in `perf record --overwrite`,
 * each event takes a pile. */
static void combine_piles(struct merger *merger)
{
    size_t first = merger->combined_count < MOST_PILES / 2 ? merger->combined_count : 0;
    struct pile *combined = pile_new(&merger->stock);
    for (gather_leads(merger, first, UNKNOWN); merger->heap.count > 0;) {
        const struct kernel_event *event = take_first(merger);
        pile_push(combined, event, event->arrival);
    }
    while (merger->piles.count > first)
        pile_free(merger->piles.items[--merger->piles.count]);
    VECTOR_PUSH(&merger->piles, combined);
    merger->combined_count = merger->piles.count;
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
    if (best)
        return best;
    if (merger->piles.count == MOST_PILES)
        combine_piles(merger);
    best = pile_new(&merger->stock);
    VECTOR_PUSH(&merger->piles, best);
    return best;
}

static void deal(struct merger *merger, const struct kernel_event *event)
{
    if (!merger->latest || merger->latest->last_time > event->time)
        merger->latest = pile_for(merger, event->time);
    pile_push(merger->latest, event, merger->arrivals++);
    pid_namespace_preview(&merger->tids, event);
    merger->period_events++;
    uint64_t *oldest = &merger->oldest[merger->periods % HELD_ROUNDS];
    if (event->time > 0) /* what perf makes up at the start has none */
        *oldest = lesser(*oldest, event->time);
}

static void end_period(struct merger *merger)
{
    uint64_t oldest = UNKNOWN;
    for (size_t i = 0; i < HELD_ROUNDS; i++)
        oldest = lesser(oldest, merger->oldest[i]);
    merger->period_events = 0;
    merger->oldest[++merger->periods % HELD_ROUNDS] = UNKNOWN;
    if (oldest != UNKNOWN)
        gather_leads(merger, 0, oldest);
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
            gather_leads(merger, 0, UNKNOWN);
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
    take_first(merger);
    pid_namespace_translate(&merger->tids, &merger->taken);
    return &merger->taken;
}
