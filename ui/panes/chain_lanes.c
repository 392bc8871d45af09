#include "chain_lanes.h"

#include "weft/model/thread_text.h"

enum {
    MAX_LANES = 6 /* of a longer chain, the first waits and the last */
};

/* What one row shows: a thread that is asleep from `start`, and from `ready` on is runnable. */
struct chain_lane {
    int64_t tid;
    uint64_t start, ready, end;
    struct site_key site;
    const char *verb; /* for a thread that runs instead; or NULL */
};

/* Returns the row after those of the waits. Its tid is NO_ID if there is none. */
static struct chain_lane running_lane(const struct why *why)
{
    uint64_t last = table_count(why->hops) - 1;
    struct hop hop = hop_at(why->hops, last);
    const struct contention *contention = why_contention(why, last);
    const struct wait *wait = &hop.wait;
    if (why->end == CHAIN_BUSY_WAKER)
        return (struct chain_lane){ wait->waker, hop.from, UNKNOWN, wait->ready_time,
                                    .verb = "is busy" };
    bool is_queued = why->end >= CHAIN_PRIORITY_INVERSION && why->end <= CHAIN_QUEUED_BESIDE_IDLE;
    const struct holder *holder = is_queued ? contention->holders.items : NULL;
    /* Where several took turns, the cpu's own lane shows them. */
    if (holder && holder->ticks >= wait_runnable_ticks(wait) / 20 * 19)
        return (struct chain_lane){ holder->tid, wait->ready_time, UNKNOWN, wait->end_time,
                                    .verb = "holds the cpu" };
    return (struct chain_lane){ .tid = NO_ID };
}

int chain_lane_count(const struct timeline *timeline)
{
    const struct why *why = why_answer(&timeline->question);
    if (!why || !timeline->question.is_marked)
        return 0;
    return (int)min_u64(table_count(why->hops), MAX_LANES) + (running_lane(why).tid != NO_ID);
}

static struct chain_lane lane_at(const struct timeline *timeline, int index)
{
    const struct why *why = why_answer(&timeline->question);
    uint64_t hops = table_count(why->hops);
    uint64_t shown = min_u64(hops, MAX_LANES);
    if ((uint64_t)index == shown)
        return running_lane(why);
    struct wait wait =
        hop_at(why->hops, (uint64_t)index + 1 == shown ? hops - 1 : (uint64_t)index).wait;
    return (struct chain_lane){ wait.tid,      wait.start_time,     wait.ready_time,
                                wait.end_time, why_site_key(&wait), NULL };
}

struct str64 chain_lane_label(const struct timeline *timeline, int index)
{
    const struct snapshot *snapshot = timeline->results->snapshot;
    struct chain_lane lane = lane_at(timeline, index);
    const char *name =
        snapshot_thread_comm(snapshot, snapshot_thread_at(snapshot, lane.tid, lane.end));
    return *name ? str64_printf("%s", text_excerpt(name, THREAD_NAME_WIDTH).text)
                 : text_thread(lane.tid);
}

/* Fills the columns between two times with a glyph, and writes a caption on them if it fits. */
static void draw_bar(const struct canvas *row, struct zoom window, struct interval times,
                     enum role role, const char *glyph, const char *caption)
{
    if (times.last <= times.first || times.last < window.start)
        return;
    uint64_t columns = (uint64_t)window.columns;
    int first = (int)min_u64(sat_sub(times.first, window.start) / window.ticks_per_column, columns);
    int end = (int)min_u64((times.last - window.start) / window.ticks_per_column + 1, columns);
    for (int column = first; column < end; column++)
        canvas_text(row, column, 0, role, "%s", glyph);
    if (canvas_measure(caption) + 4 <= end - first)
        canvas_text(row, first + 1, 0, ROLE_TEXT, " %s ", caption);
}

void chain_lane_draw(const struct timeline *timeline, int index, const struct canvas *row)
{
    const struct snapshot *snapshot = timeline->results->snapshot;
    struct chain_lane lane = lane_at(timeline, index);
    struct zoom window = timeline_window(timeline);
    const struct thread_ref *thread = snapshot_thread_at(snapshot, lane.tid, lane.end);
    enum role role = thread
                         ? theme_load_role(row->theme, (size_t)(thread - snapshot->threads.items))
                         : ROLE_TEXT;
    const char *function = sites_get(timeline->results->sites, lane.site).code.function;
    struct str64 sleeps =
        str64_printf("sleeps%s%s", function ? " in " : "", function ? function : "");
    draw_bar(row, window, (struct interval){ lane.start, min_u64(lane.ready, lane.end) }, role,
             lane.verb ? "█" : "━", lane.verb ? lane.verb : sleeps.text);
    draw_bar(row, window, (struct interval){ lane.ready, lane.end }, role, "░", "runnable");
}
