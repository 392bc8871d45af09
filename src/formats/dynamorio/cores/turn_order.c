/* Each core's turns are in order, so a thread's order is a merge of one queue per core. A merge is
 * *continuous* if each turn starts at the PC that the one before it leads to, and usually only one
 * merge is.
 *
 * In a loop, several turns can start at one PC. So a beam search keeps the cheapest partial merges,
 * and extends them all by one turn at a time. Each move to another core and each step back in time
 * adds to a merge's cost. The first search assumes that the cores share a clock, and is accepted if
 * its merge is continuous and never goes back. A simulator's cores can drift apart, which a second
 * search allows for.
 *
 * Where no merge can be continued, work is missing, and any turn may come next. */
#include "turn_order.h"

#include <stdlib.h>
#include <string.h>

#include "weft/base/memory.h"

enum {
    MAX_MERGES = 64,
    MIN_MERGES = 4,
    STEP_BUDGET = 1 << 25, /* turns * merges * cores, past which fewer merges are kept */
    CACHED_TURNS = 256,

    MOVE_COST = 32,
    UNCONFIRMED_COST = 16,   /* the cost of a turn that fits only because a PC is unknown */
    STEP_BACK_COST = 16,     /* once, and again for each average interval between turns */
    DISORDER_COST = 1 << 30, /* of going back on a shared clock, or past a header or an exit */
};

/* The latest turn of a merge. Merges share their earlier links. */
struct link {
    uint64_t row;
    uint64_t previous; /* or UNKNOWN */
};

TABLE_OF(link)

struct merge {
    uint64_t cost;
    uint64_t score; /* the cost, plus a lower bound for the remaining turns */
    uint64_t hash;  /* of the set of its turns */
    uint64_t next_pc;
    uint64_t end_time; /* of its latest dated turn, or UNKNOWN */
    uint64_t link;
    size_t queue;      /* of its latest turn, or SIZE_MAX */
    size_t parent;     /* the merge that this one extends, in the previous beam */
    bool goes_back;    /* in time */
    bool is_ambiguous; /* another order of its turns was possible too */
};

struct beam {
    VECTOR(struct merge) merges;
    uint64_t *heads; /* for each merge and queue, the row of the next turn */
};

struct search {
    struct table *turns;
    bool share_a_clock;
    bool has_break;    /* some turn does not start at the expected PC */
    uint64_t interval; /* the average time between the starts of turns; at least 1 */
    size_t width;
    VECTOR(uint64_t) queue_ends;
    struct table *links;
    struct beam beam;
    struct beam next;
    struct cached_turn {
        uint64_t row_after; /* 0 if it is empty */
        struct turn turn;
    } * cache;
};

/* What the heads of a merge's queues have in common. */
struct heads {
    size_t count;
    bool has_header;
    size_t earliest_queue;      /* of the dated heads */
    uint64_t earliest_times[2]; /* that head's time and the next earliest, or UNKNOWN */
};

static const uint64_t *heads_of(const struct search *search, size_t merge)
{
    return search->beam.heads + merge * search->queue_ends.count;
}

/* Returns a merge's next turn in a queue, or NULL. The result lasts until the next call. */
static const struct turn *head_at(const struct search *search, size_t merge, size_t queue)
{
    uint64_t row = heads_of(search, merge)[queue];
    if (row == search->queue_ends.items[queue])
        return NULL;
    struct cached_turn *cached = &search->cache[row % CACHED_TURNS];
    if (cached->row_after != row + 1)
        *cached = (struct cached_turn){ row + 1, turn_at(search->turns, row) };
    return &cached->turn;
}

static struct heads summarize_heads(const struct search *search, size_t merge)
{
    struct heads heads = { .earliest_queue = SIZE_MAX, .earliest_times = { UNKNOWN, UNKNOWN } };
    for (size_t queue = 0; queue < search->queue_ends.count; queue++) {
        const struct turn *turn = head_at(search, merge, queue);
        if (!turn)
            continue;
        uint64_t time = turn->is_dated ? turn->time : UNKNOWN;
        heads.count++;
        heads.has_header |= (turn->flags & INDEX_ENTRY_THREAD_START) != 0;
        heads.earliest_queue = time < heads.earliest_times[0] ? queue : heads.earliest_queue;
        heads.earliest_times[1] =
            min_u64(heads.earliest_times[1], max_u64(time, heads.earliest_times[0]));
        heads.earliest_times[0] = min_u64(heads.earliest_times[0], time);
    }
    return heads;
}

static uint64_t cost_of_going_back(const struct search *search, uint64_t from, uint64_t to)
{
    if (from == UNKNOWN || to >= from)
        return 0;
    if (search->share_a_clock)
        return DISORDER_COST;
    return min_u64(sat_mul(from - to, STEP_BACK_COST) / search->interval + STEP_BACK_COST,
                   DISORDER_COST / 2);
}

static uint64_t hash_of_row(uint64_t row)
{
    uint64_t hash = (row + 1) * UINT64_C(0x9e3779b97f4a7c15);
    return (hash ^ hash >> 29) * UINT64_C(0xbf58476d1ce4e5b9);
}

/* Returns true if a turn leaves the thread's header first and its exit last. */
static bool fits_thread_bounds(const struct merge *merge, const struct heads *heads,
                               const struct turn *turn)
{
    bool wants_header = merge->link == UNKNOWN && heads->has_header;
    return wants_header == ((turn->flags & INDEX_ENTRY_THREAD_START) != 0) &&
           !(turn->flags & INDEX_ENTRY_THREAD_EXIT && heads->count > 1);
}

static bool is_continuous(const struct merge *merge, const struct turn *turn)
{
    return turn->first_pc == merge->next_pc || turn->first_pc == UNKNOWN ||
           merge->next_pc == UNKNOWN;
}

static struct merge extended(const struct search *search, size_t parent, size_t queue,
                             const struct heads *heads)
{
    const struct turn *turn = head_at(search, parent, queue);
    struct merge merge = search->beam.merges.items[parent];
    bool is_confirmed = turn->first_pc == merge.next_pc && turn->first_pc != UNKNOWN;
    merge.cost += (queue != merge.queue ? MOVE_COST : 0U) + (is_confirmed ? 0U : UNCONFIRMED_COST) +
                  (fits_thread_bounds(&merge, heads, turn) ? 0U : DISORDER_COST);
    if (turn->is_dated) {
        merge.cost += cost_of_going_back(search, merge.end_time, turn->time);
        merge.goes_back |= merge.end_time != UNKNOWN && turn->time < merge.end_time;
        merge.end_time = turn->end_time;
    }
    if (turn->has_instructions || turn->flags & INDEX_ENTRY_SIGNAL)
        merge.next_pc = turn->next_pc;
    merge.hash += hash_of_row(heads_of(search, parent)[queue]);
    merge.queue = queue;
    merge.parent = parent;
    /* Each other queue will cost a move, and the earliest may also cost a step back. */
    uint64_t earliest_other = heads->earliest_times[queue == heads->earliest_queue];
    merge.score = merge.cost + (heads->count - 1) * MOVE_COST +
                  cost_of_going_back(search, merge.end_time, earliest_other);
    return merge;
}

/* Lists in `next` each way to add a turn to a merge of the beam. */
static void list_extensions(struct search *search, bool must_be_continuous)
{
    search->next.merges.count = 0;
    for (size_t parent = 0; parent < search->beam.merges.count; parent++) {
        const struct merge *merge = &search->beam.merges.items[parent];
        struct heads heads = summarize_heads(search, parent);
        for (size_t queue = 0; queue < search->queue_ends.count; queue++) {
            const struct turn *turn = head_at(search, parent, queue);
            if (turn && (!must_be_continuous ||
                         (is_continuous(merge, turn) && fits_thread_bounds(merge, &heads, turn))))
                VECTOR_PUSH(&search->next.merges, extended(search, parent, queue, &heads));
        }
    }
}

static int by_score(const void *left, const void *right)
{
    const struct merge *a = left;
    const struct merge *b = right;
    ORDER_BY(a->score, b->score);
    ORDER_BY(a->end_time, b->end_time);
    ORDER_BY(a->parent, b->parent);
    ORDER_BY(a->queue, b->queue);
    return 0;
}

/* Returns the merge that has the same turns as `merge` and ends in the same one, or NULL. */
static struct merge *find_equivalent(struct merge *merges, size_t count, const struct merge *merge)
{
    for (size_t i = 0; i < count; i++) {
        if (merges[i].hash == merge->hash && merges[i].queue == merge->queue &&
            merges[i].next_pc == merge->next_pc)
            return &merges[i];
    }
    return NULL;
}

static bool is_possible(const struct search *search, const struct merge *merge)
{
    return !search->share_a_clock || !merge->goes_back;
}

static void extend_beam(struct search *search)
{
    size_t queues = search->queue_ends.count;
    struct beam *next = &search->next;
    list_extensions(search, true);
    if (next->merges.count == 0) {
        search->has_break = true;
        list_extensions(search, false);
    }
    VECTOR_SORT(&next->merges, by_score);
    size_t kept = 0;
    for (size_t i = 0; i < next->merges.count && kept < search->width; i++) {
        struct merge merge = next->merges.items[i];
        struct merge *equivalent = find_equivalent(next->merges.items, kept, &merge);
        if (equivalent) {
            equivalent->is_ambiguous |= is_possible(search, &merge);
            continue;
        }
        uint64_t *heads = memcpy(next->heads + kept * queues, heads_of(search, merge.parent),
                                 queues * sizeof *heads);
        table_append(search->links, &(struct link){ heads[merge.queue]++, merge.link });
        merge.link = table_count(search->links) - 1;
        next->merges.items[kept++] = merge;
    }
    next->merges.count = kept;
    struct beam used = search->beam;
    search->beam = *next;
    *next = used;
}

/* Finds the queues and the interval, and sizes the beam. */
static void prepare(struct search *search, uint64_t first, uint64_t end, bool is_whole)
{
    uint64_t start_time = UNKNOWN;
    uint64_t end_time = 0;
    uint32_t stream = NO_STREAM;
    for (uint64_t row = first; row < end; row++) {
        struct turn turn = turn_at(search->turns, row);
        if (row > first && turn.stream != stream)
            VECTOR_PUSH(&search->queue_ends, row);
        stream = turn.stream;
        start_time = turn.is_dated ? min_u64(start_time, turn.time) : start_time;
        end_time = turn.is_dated ? max_u64(end_time, turn.end_time) : end_time;
    }
    VECTOR_PUSH(&search->queue_ends, end);
    size_t queues = search->queue_ends.count;
    search->interval = max_u64(sat_sub(end_time, start_time) / (end - first), 1);
    /* If turns are lost, the true merge has a break, and a wide beam would prefer a false merge. */
    uint64_t affordable = max_u64(STEP_BUDGET / (end - first) / queues, MIN_MERGES);
    search->width = is_whole ? (size_t)min_u64(affordable, MAX_MERGES) : 1;
    search->beam.heads = memory_zeroed(search->width * queues, sizeof(uint64_t));
    search->next.heads = memory_zeroed(search->width * queues, sizeof(uint64_t));
}

static void restart(struct search *search, uint64_t first, bool share_a_clock)
{
    search->share_a_clock = share_a_clock;
    search->has_break = false;
    table_truncate(search->links, 0);
    for (size_t queue = 0; queue < search->queue_ends.count; queue++)
        search->beam.heads[queue] = queue > 0 ? search->queue_ends.items[queue - 1] : first;
    search->beam.merges.count = 0;
    VECTOR_PUSH(&search->beam.merges,
                (struct merge){
                    .next_pc = UNKNOWN, .end_time = UNKNOWN, .link = UNKNOWN, .queue = SIZE_MAX });
}

static bool is_consistent(const struct search *search)
{
    return !search->has_break && !search->beam.merges.items[0].goes_back;
}

static enum turn_certainty certainty_of(const struct search *search)
{
    bool is_ambiguous = search->beam.merges.items[0].is_ambiguous;
    for (size_t i = 1; i < search->beam.merges.count; i++)
        is_ambiguous |= is_possible(search, &search->beam.merges.items[i]);
    if (search->has_break)
        return TURNS_BROKEN;
    return is_ambiguous ? TURNS_AMBIGUOUS : TURNS_CERTAIN;
}

enum turn_certainty turn_order_find(struct table *turns, uint64_t first, uint64_t end,
                                    struct turn_evidence evidence)
{
    struct search search = {
        .turns = turns,
        .links = table_new(table_pager(turns), sizeof(struct link)),
        .cache = memory_zeroed(CACHED_TURNS, sizeof *search.cache),
    };
    prepare(&search, first, end, evidence.is_whole);
    restart(&search, first, true);
    for (uint64_t row = first; row < end && (evidence.share_a_clock || is_consistent(&search));
         row++)
        extend_beam(&search);
    if (!evidence.share_a_clock && !is_consistent(&search)) {
        restart(&search, first, false);
        for (uint64_t row = first; row < end; row++)
            extend_beam(&search);
    }
    struct link link = { .previous = search.beam.merges.items[0].link };
    for (uint64_t rank = end - first; rank-- > 0;) {
        link = link_at(search.links, link.previous);
        struct turn turn = turn_at(turns, link.row);
        turn.rank = rank;
        table_write(turns, link.row, 1, &turn);
    }
    enum turn_certainty certainty = certainty_of(&search);
    table_free(search.links);
    free(search.cache);
    free(search.queue_ends.items);
    free(search.beam.merges.items);
    free(search.beam.heads);
    free(search.next.merges.items);
    free(search.next.heads);
    return certainty;
}
