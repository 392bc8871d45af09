/* The rows that mark a chain of waits. Each shows only the wait that is part of the chain. */
#include "chart.h"
#include "weft/model/thread_text.h"

enum {
    MAX_ROWS = 6 /* of a longer chain, the first waits and the last */
};

/* What one row shows: a thread that is asleep from `start`, and from `ready` on is runnable. */
struct chain_row {
    int64_t tid;
    uint64_t start, ready, end;
    struct site_key site;
    const char *verb; /* for a thread that runs instead; or NULL */
    bool is_blocked;  /* in state D */
};

/* Returns the row after those of the waits. Its tid is NO_ID if there is none. */
static struct chain_row running_row(const struct why *why)
{
    uint64_t last = table_count(why->hops) - 1;
    struct hop hop = hop_at(why->hops, last);
    const struct contention *contention = why_contention(why, last);
    const struct wait *wait = &hop.wait;
    if (why->end == CHAIN_BUSY_WAKER)
        return (struct chain_row){ wait->waker, hop.from, UNKNOWN, wait->ready_time,
                                   .verb = "is busy" };
    bool is_queued = why->end >= CHAIN_PRIORITY_INVERSION && why->end <= CHAIN_QUEUED_BESIDE_IDLE;
    const struct holder *holder = is_queued ? contention->holders.items : NULL;
    /* Where several took turns, the cpu's own lane shows them. */
    if (holder && holder->ticks >= wait_runnable_ticks(wait) / 20 * 19)
        return (struct chain_row){ holder->tid, wait->ready_time, UNKNOWN, wait->end_time,
                                   .verb = "holds the cpu" };
    return (struct chain_row){ .tid = NO_ID };
}

int chain_row_count(const struct timeline *timeline)
{
    const struct why *why = why_answer(&timeline->question);
    if (!why || !timeline->question.is_marked)
        return 0;
    return (int)min_u64(table_count(why->hops), MAX_ROWS) + (running_row(why).tid != NO_ID);
}

static struct chain_row row_at(const struct timeline *timeline, int index)
{
    const struct why *why = why_answer(&timeline->question);
    uint64_t hops = table_count(why->hops);
    uint64_t shown = min_u64(hops, MAX_ROWS);
    if ((uint64_t)index == shown)
        return running_row(why);
    struct wait wait =
        hop_at(why->hops, (uint64_t)index + 1 == shown ? hops - 1 : (uint64_t)index).wait;
    return (struct chain_row){ wait.tid,
                               wait.start_time,
                               wait.ready_time,
                               wait.end_time,
                               why_site_key(&wait),
                               NULL,
                               wait.state == WAIT_STATE_UNINTERRUPTIBLE };
}

struct str64 chain_row_label(const struct timeline *timeline, int index)
{
    const struct snapshot *snapshot = timeline->results->snapshot;
    struct chain_row lane = row_at(timeline, index);
    const char *name =
        snapshot_thread_comm(snapshot, snapshot_thread_at(snapshot, lane.tid, lane.end));
    return *name ? str64_printf("%s", text_excerpt(name, THREAD_NAME_WIDTH).text)
                 : text_thread(lane.tid);
}

/* Fills the columns between two times with a cell, and writes a caption on them if it fits. */
static void draw_bar(const struct chart *chart, const struct canvas *row, struct interval times,
                     struct cell cell, const char *caption)
{
    struct zoom window = chart->window;
    if (times.last <= times.first || times.last < window.start)
        return;
    uint64_t columns = (uint64_t)window.columns;
    int first = (int)min_u64(sat_sub(times.first, window.start) / window.ticks_per_column, columns);
    int end = (int)min_u64((times.last - window.start) / window.ticks_per_column + 1, columns);
    for (int column = first; column < end; column++)
        canvas_text(row, column, 0, cell.role, "%s", cell.glyph);
    if (canvas_measure(caption) + 4 <= end - first)
        canvas_text(row, first + 1, 0, ROLE_TEXT, " %s ", caption);
    if (chart->seen && first < end)
        chart->seen->looks |= 1U << cell.look;
}

void chain_row_draw(const struct chart *chart, const struct canvas *row, int index)
{
    const struct results *results = chart->timeline->results;
    struct chain_row own = row_at(chart->timeline, index);
    struct interval first_part = { own.start, min_u64(own.ready, own.end) };
    if (own.verb) {
        const struct thread_ref *thread = snapshot_thread_at(results->snapshot, own.tid, own.end);
        size_t colour = thread ? (size_t)(thread - results->snapshot->threads.items) : 0;
        draw_bar(chart, row, first_part,
                 cell_of_share(1, theme_load_role(chart->theme, colour), LOOK_RUN), own.verb);
        return;
    }
    const char *function = sites_get(results->sites, own.site).code.function;
    struct str512 caption = str512_printf("%s%s%s", own.is_blocked ? "blocked" : "sleeps",
                                          function ? " in " : "", function ? function : "");
    draw_bar(chart, row, first_part, cell_of_look(own.is_blocked ? LOOK_BLOCKED : LOOK_SLEEPING),
             caption.text);
    draw_bar(chart, row, (struct interval){ own.ready, own.end }, cell_of_look(LOOK_RUNNABLE),
             "runnable");
}
