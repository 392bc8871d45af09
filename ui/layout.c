/*  Wide:  ┌ 1 ────┬ 2 ──────────┐     Narrow:  ┌ 2 ──────────┐
 *         ├ 3 ────┴─┬ 4 ─┬ 5 ───┤              ├ 1 3 4 5 6 ──┤
 *         ├ 6 ──────┴────┴──────┤              └─────────────┘
 *         └─────────────────────┘
 */
#include "layout.h"

#include "panes/cells.h"
#include "panes/pane.h"
#include "report_columns.h"
#include "timeline.h"

enum {
    MIN_PANE = 10
};

static int between(int least, int wanted, int most)
{
    int fitted = wanted < most ? wanted : most;
    return fitted > least ? fitted : least;
}

static int rows_for(uint64_t count)
{
    return (int)min_u64(count, 1000);
}

/* Where the mouse has put a border, that holds as far as there is room. */
static int sized(const struct explorer *explorer, enum border border, int usual, int least,
                 int most)
{
    return explorer->sizes[border] > 0 ? between(least, explorer->sizes[border], most) : usual;
}

static struct layout narrow(const struct explorer *explorer, int width, int height)
{
    struct layout layout = { .has_tabs = true };
    int inner = height - 3;
    int lanes =
        between(2, rows_for(timeline_row_count(explorer)) + 2, (inner + 1) / 2 + (inner >= 14));
    lanes = sized(explorer, BORDER_TIMELINE, lanes, 2, inner - 2);
    layout.boxes[SLOT_TIMELINE] = (struct rectangle){ 0, 0, width, lanes + 2 };
    layout.boxes[explorer->tab] = (struct rectangle){ 0, lanes + 1, width, height - lanes - 1 };
    return layout;
}

static struct layout flat(const struct explorer *explorer, int width, int height)
{
    struct layout layout = { 0 };
    int verdicts =
        between(1, rows_for(explorer->analysis->results.findings.count), between(1, height / 4, 5));
    /* What a short table leaves goes to the details of a finding. */
    if (explorer->traits.has_tables && explorer->analysis->results.findings.count > 0)
        verdicts = between(verdicts, height - rows_for(explorer->tables.text_block.lines.count) - 4,
                           height / 2);
    verdicts = sized(explorer, BORDER_VERDICTS, verdicts, 1, height - 5);
    layout.boxes[SLOT_RECORDS] = (struct rectangle){ 0, 0, width, height - verdicts - 1 };
    layout.boxes[SLOT_VERDICTS] =
        (struct rectangle){ 0, height - verdicts - 2, width, verdicts + 2 };
    return layout;
}

static struct layout wide(const struct explorer *explorer, int width, int height)
{
    bool is_diff = explorer->mode == MODE_DIFF;
    int inner = height - 4;
    int verdicts = between(1, is_diff ? 6 : rows_for(explorer->analysis->results.findings.count),
                           between(1, inner / 5, is_diff ? 6 : 5));
    verdicts = sized(explorer, BORDER_VERDICTS, verdicts, 1, inner - 6);
    int wanted = rows_for(max_u64(timeline_row_count(explorer) + 1,
                                  min_u64(explorer->snapshot->threads.count, 24))) +
                 1;
    int top = between(3, wanted, (inner - verdicts) * (is_diff ? 3 : 2) / (is_diff ? 5 : 4));
    top = sized(explorer, BORDER_TIMELINE, top, 2, inner - verdicts - 2);
    int middle = inner - verdicts - top;

    int thread = thread_label_width(explorer) + tid_width(explorer);
    int threads = is_diff ? between(33, thread + 18, 60) : thread + 26;
    if (explorer->traits.has_tasks)
        threads =
            between(thread + TASK_NAME_WIDTH + 21, width * 2 / 5, thread + TASK_NAME_WIDTH + 57);
    threads += is_diff ? 0 : report_columns_width(explorer);
    int events = between(thread + (is_diff ? 42 + between(3, 2 * cpu_width(explorer) - 3, 9) : 28),
                         width * (is_diff ? 30 : 24) / 100, thread + 60);
    int markers = between(time_width(explorer) + 2 * cpu_width(explorer) + 15, width / 5,
                          time_width(explorer) + 38);
    threads = sized(explorer, BORDER_THREADS, threads, MIN_PANE, width - 3 * MIN_PANE);
    events = sized(explorer, BORDER_EVENTS, events, MIN_PANE, width - 3 * MIN_PANE);
    if (explorer->sizes[BORDER_EVENTS] > 0 || explorer->sizes[BORDER_MARKERS] > 0)
        markers = between(MIN_PANE, sized(explorer, BORDER_MARKERS, markers, 1, width),
                          width - events - MIN_PANE);

    struct layout layout = { 0 };
    layout.boxes[SLOT_THREADS] = (struct rectangle){ 0, 0, threads + 1, top + 2 };
    layout.boxes[SLOT_TIMELINE] = (struct rectangle){ threads, 0, width - threads, top + 2 };
    layout.boxes[SLOT_EVENTS] = (struct rectangle){ 0, top + 1, events + 1, middle + 2 };
    layout.boxes[SLOT_MARKERS] = (struct rectangle){ events, top + 1, markers + 1, middle + 2 };
    layout.boxes[SLOT_RECORDS] =
        (struct rectangle){ events + markers, top + 1, width - events - markers, middle + 2 };
    layout.boxes[SLOT_VERDICTS] = (struct rectangle){ 0, top + middle + 2, width, verdicts + 2 };
    return layout;
}

struct layout layout_panes(const struct explorer *explorer, int width, int height)
{
    if (explorer->maximised) {
        struct layout layout = { 0 };
        layout.boxes[explorer->focus] = (struct rectangle){ 0, 0, width, height };
        return layout;
    }
    if (!explorer->traits.has_schedule)
        return flat(explorer, width, height);
    return width >= SIDE_BY_SIDE_WIDTH && height >= 14 ? wide(explorer, width, height)
                                                       : narrow(explorer, width, height);
}
