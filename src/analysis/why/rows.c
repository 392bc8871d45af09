/* Lists a chain as rows, each of which is a place in the trace. */
#include "private.h"
#include "weft/analysis/spans.h"

enum {
    MAX_HOLDER_ROWS = 8
};

/* Returns where a holder leaves the cpu, which has its stack. If it stays beyond the delay, returns
 * only a time at which it runs. */
static struct location holder_location(const struct snapshot *snapshot, const struct holder *holder,
                                       int64_t cpu)
{
    struct location location = { NO_STREAM, holder->tid, cpu, UNKNOWN, UNKNOWN, holder->time };
    const struct thread_ref *thread = snapshot_thread_at(snapshot, holder->tid, holder->time);
    struct wait wait;
    if (!thread || !snapshot_wait(snapshot, snapshot_find_wait(snapshot, thread, &location), &wait))
        return location;
    return wait.start_time == holder->time ? wait_start(&wait) : location;
}

static void add_spans(struct why *why, uint32_t hop, int64_t tid, struct interval times)
{
    struct spans_around spans = spans_around(why->snapshot, tid, times);
    if (spans.count > 0)
        table_append(why->rows, &(struct why_row){ WHY_ROW_SPANS, hop, 0,
                                                   span_location(&spans.items[spans.count - 1]) });
}

static void add_contention(struct why *why, uint32_t hop, const struct wait *wait)
{
    const struct contention *contention = why_contention(why, hop);
    if (!contention)
        return;
    table_append(why->rows, &(struct why_row){ WHY_ROW_DELAY, hop, 0, wait_end(wait) });
    for (size_t i = 0; i < min_u64(contention->holders.count, MAX_HOLDER_ROWS); i++) {
        struct location location =
            holder_location(why->snapshot, &contention->holders.items[i], contention->cpu);
        table_append(why->rows, &(struct why_row){ WHY_ROW_HOLDER, hop, i, location });
    }
}

void why_list_rows(struct why *why)
{
    for (uint32_t i = 0; i < table_count(why->hops); i++) {
        struct hop hop = hop_at(why->hops, i);
        const struct wait *wait = &hop.wait;
        table_append(why->rows, &(struct why_row){ WHY_ROW_WAIT, i, 0, wait_start(wait) });
        add_spans(why, i, wait->tid, why_span_times(wait));
        add_contention(why, i, wait);
        struct location waker = wait_waker(wait);
        if (waker.stream != NO_STREAM)
            table_append(why->rows, &(struct why_row){ WHY_ROW_WAKER, i, 0, waker });
        if (why->end == CHAIN_BUSY_WAKER && i + 1 == table_count(why->hops))
            add_spans(why, i, wait->waker, why_waker_span_times(&hop));
    }
}
