/* A wake *fits* a wait of another thread if the two calls overlap in time, their bitsets meet, and
 * they name one futex or a requeue lies between. An exit fits only the joins of its thread. Every
 * wait here was ended by one wake, and a wake ends no more waits than its result says. So:
 *
 * - A wait that only one wake fits is *settled*, and uses up one of that wake's count.
 * - A wait that several fit joins them into a *group*, and has a claim on it. A group with as many
 *   claims as counts can have ended no other wait, whichever of its wakes ended which.
 * - A wait that no wake is left for shows that one is missing, which may have ended any wait that
 *   overlaps it.
 *
 * A sweep takes a family's wakes as they start and its waits as they end. What it settles can
 * settle an earlier wait in the next sweep. The sweeps and the wakes that one holds are bounded, so
 * the cost is that of the sort. Past a bound a wait stays doubtful. */
#include "matching.h"

#include "weft/base/map.h"
#include "weft/base/memory.h"

enum {
    MAX_SWEEPS = 4,
    MAX_HELD = 64,
};

/* A wake or a requeue that may still fit a wait. */
struct held {
    struct futex_event event;
    uint64_t row;
    uint64_t group;  /* the row of one of its members */
    uint32_t claims; /* by the waits for which it is the likeliest of several */
    bool is_partial; /* its group has lost a member, so it cannot be counted */
};

struct sweep {
    struct table *events;
    struct held held[MAX_HELD]; /* by their starts */
    size_t count;
    uint64_t dropped_until; /* no wake that was dropped for lack of room ends at or after it */
    bool has_settled, has_unsettled;
};

static void hold(struct sweep *sweep, const struct futex_event *event, uint64_t row)
{
    if (sweep->count == MAX_HELD) {
        struct held oldest = sweep->held[0];
        sweep->dropped_until = max_u64(sweep->dropped_until, sat_add(oldest.event.times.last, 1));
        sweep->count--;
        for (size_t i = 0; i < sweep->count; i++) {
            sweep->held[i] = sweep->held[i + 1];
            sweep->held[i].is_partial |= sweep->held[i].group == oldest.group;
        }
    }
    sweep->held[sweep->count++] = (struct held){ .event = *event, .row = row, .group = row };
}

/* Drops a group if its wakes have ended all the waits that they can. */
static void drop_if_used_up(struct sweep *sweep, uint64_t group)
{
    int64_t left = 0;
    for (const struct held *each = sweep->held; each < sweep->held + sweep->count; each++) {
        if (each->group == group && each->is_partial)
            return;
        left += each->group == group ? (int64_t)each->event.most - each->claims : 0;
    }
    if (left > 0)
        return;
    size_t kept = 0;
    for (size_t i = 0; i < sweep->count; i++) {
        if (sweep->held[i].group != group)
            sweep->held[kept++] = sweep->held[i];
    }
    sweep->count = kept;
}

static void merge_groups(struct sweep *sweep, uint64_t from, uint64_t into)
{
    for (size_t i = 0; i < sweep->count && from != into; i++)
        sweep->held[i].group = sweep->held[i].group == from ? into : sweep->held[i].group;
}

/* Lists the held wakes that fit a wait, and returns how many. They all start before it ends. */
static size_t find_fitting(struct sweep *sweep, const struct futex_event *wait, struct held **found)
{
    uint64_t moved_time = UNKNOWN;
    size_t count = 0;
    for (struct held *each = sweep->held; each < sweep->held + sweep->count; each++) {
        const struct futex_event *event = &each->event;
        if (event->kind == EVENT_REQUEUE && event->futex == wait->futex &&
            event->times.last >= wait->times.first)
            moved_time = min_u64(moved_time, event->times.first);
    }
    for (struct held *each = sweep->held; each < sweep->held + sweep->count; each++) {
        const struct futex_event *wake = &each->event;
        if (wake->most > 0 && wake->tid != wait->tid && wake->bitset & wait->bitset &&
            wake->times.last >= wait->times.first &&
            (!wake->waker.is_exit || wake->target == wait->target) &&
            (wake->futex == wait->futex ||
             (moved_time != UNKNOWN && wake->times.last >= moved_time)))
            found[count++] = each;
    }
    return count;
}

/* Returns the first wake that has more counts than claims, or else the last. */
static struct held *find_likeliest(struct held **fitting, size_t count)
{
    size_t i = 0;
    while (i + 1 < count && fitting[i]->claims >= fitting[i]->event.most)
        i++;
    return fitting[i];
}

static void match_wait(struct sweep *sweep, struct futex_event *wait)
{
    struct held *fitting[MAX_HELD];
    size_t count = find_fitting(sweep, wait, fitting);
    bool has_dropped = wait->times.first < sweep->dropped_until;
    wait->fits = (uint8_t)(count + (count > 0 && has_dropped));
    if (count == 0)
        return;
    /* Where wakes cannot be counted, the latest before the return is the likeliest. */
    bool is_counted = !has_dropped && !wait->is_unsure;
    struct held *likeliest = is_counted ? find_likeliest(fitting, count) : fitting[count - 1];
    wait->waker = likeliest->event.waker;
    sweep->has_unsettled |= wait->fits > 1;
    if (!is_counted)
        return;
    if (count == 1) {
        wait->is_settled = sweep->has_settled = true;
        likeliest->event.most--;
        table_write(sweep->events, likeliest->row, 1, &likeliest->event);
    } else {
        likeliest->claims++;
        for (size_t i = 0; i < count; i++)
            merge_groups(sweep, fitting[i]->group, likeliest->group);
    }
    drop_if_used_up(sweep, likeliest->group);
}

/* Sweeps the family that starts at a row, and returns the row after it. */
static uint64_t sweep_family(struct sweep *sweep, uint64_t row)
{
    uint64_t family = futex_event_at(sweep->events, row).family;
    sweep->count = sweep->dropped_until = 0;
    sweep->has_settled = sweep->has_unsettled = false;
    for (; row < table_count(sweep->events); row++) {
        struct futex_event event = futex_event_at(sweep->events, row);
        if (event.family != family)
            break;
        if (event.kind == EVENT_REQUEUE || event.most > 0) {
            hold(sweep, &event, row);
        } else if (event.kind == EVENT_WAIT && !event.is_settled) {
            match_wait(sweep, &event);
            table_write(sweep->events, row, 1, &event);
        }
    }
    return row;
}

/* Marks the waits of a family as unsure if they end during one that has no wake. Those that end
 * after it have not taken its wake. */
static void doubt_overlapping(struct table *events, uint64_t first, uint64_t end)
{
    uint64_t unmatched_since = UNKNOWN;
    for (uint64_t row = end; row-- > first;) {
        struct futex_event event = futex_event_at(events, row);
        if (event.kind == EVENT_WAIT && event.fits == 0) {
            unmatched_since = min_u64(unmatched_since, event.times.first);
        } else if (event.kind == EVENT_WAIT && event.times.last >= unmatched_since) {
            event.is_unsure = true;
            table_write(events, row, 1, &event);
        }
    }
}

/* `parents` is a union-find forest of futexes, without its roots. */
static uint64_t find_family(const struct map *parents, uint64_t futex)
{
    for (uint64_t *parent; (parent = map_find(parents, futex)); futex = *parent) {
        const uint64_t *grandparent = map_find(parents, *parent);
        *parent = grandparent ? *grandparent : *parent;
    }
    return futex;
}

static void set_families(struct table *events)
{
    struct map parents = { .value_size = sizeof(uint64_t) };
    for (uint64_t row = 0; row < table_count(events); row++) {
        struct futex_event event = futex_event_at(events, row);
        if (event.kind != EVENT_REQUEUE)
            continue;
        uint64_t from = find_family(&parents, event.futex);
        uint64_t into = find_family(&parents, event.target);
        if (from != into)
            *(uint64_t *)map_get_or_add(&parents, from, NULL) = into;
    }
    for (uint64_t row = 0; row < table_count(events); row++) {
        struct futex_event event = futex_event_at(events, row);
        event.family = find_family(&parents, event.futex);
        table_write(events, row, 1, &event);
    }
    map_clear(&parents);
}

static int by_family(const void *left, const void *right)
{
    const struct futex_event *a = left;
    const struct futex_event *b = right;
    ORDER_BY(a->family, b->family);
    ORDER_BY(a->kind == EVENT_WAIT ? a->times.last : a->times.first,
             b->kind == EVENT_WAIT ? b->times.last : b->times.first);
    ORDER_BY(a->kind, b->kind);
    ORDER_BY(a->link, b->link);
    ORDER_BY(a->waker.stream, b->waker.stream);
    ORDER_BY(a->waker.record, b->waker.record);
    ORDER_BY(a->futex, b->futex);
    return 0;
}

static int by_link(const void *left, const void *right)
{
    ORDER_BY(((const struct futex_event *)left)->link, ((const struct futex_event *)right)->link);
    return 0;
}

static void set_waker(struct table *waits, const struct futex_event *event)
{
    struct wait wait = wait_at(waits, event->link - 1);
    wait.waker_kind = event->fits > 1 ? WAKER_ONE_OF_SEVERAL : WAKER_THREAD;
    wait.wakers = event->fits;
    wait.doubts |= event->is_unsure ? DOUBT_UNTRACED : 0;
    /* Any shared futex may happen to hold a number that is a tid. */
    wait.call.joined = event->waker.is_exit ? wait.call.joined : 0;
    wait.waker = event->waker.tid;
    wait.waker_wait = event->waker.latest_wait;
    wait.ready_time = max_u64(event->waker.time, wait.start_time);
    wait.ready_record = event->waker.record;
    wait.call.waker_instruction = event->waker.instruction;
    wait.call.waker_stream = event->waker.stream;
    table_write(waits, event->link - 1, 1, &wait);
}

void futex_match(struct table *events, struct table *waits)
{
    struct sweep sweep = { .events = events };
    set_families(events);
    table_sort(events, by_family);
    for (uint64_t first = 0, end; first < table_count(events); first = end) {
        unsigned sweeps = 0;
        do
            end = sweep_family(&sweep, first);
        while (sweep.has_settled && sweep.has_unsettled && ++sweeps < MAX_SWEEPS);
        doubt_overlapping(events, first, end);
    }
    uint64_t matched = 0;
    for (uint64_t row = 0; row < table_count(events); row++) {
        struct futex_event event = futex_event_at(events, row);
        if (event.fits > 0)
            table_write(events, matched++, 1, &event);
    }
    /* In this order each page of the waits is read once. */
    table_truncate(events, matched);
    table_sort(events, by_link);
    for (uint64_t row = 0; row < matched; row++) {
        struct futex_event event = futex_event_at(events, row);
        set_waker(waits, &event);
    }
}
