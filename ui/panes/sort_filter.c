#include "sort_filter.h"

#include <string.h>

#include "../search.h"
#include "../terminal.h"
#include "weft/base/worker.h"

enum {
    MAX_SORTED_AT_ONCE = 20000
};

struct listed {
    struct sort_key key;
    uint64_t index;
};

TABLE_OF(listed)

struct sort_job {
    struct job job;
    struct table *rows;
    struct sort_filter *sort_filter; /* only for the main thread */
    uint64_t generation;
};

struct sort_key key_of_count(uint64_t count)
{
    struct sort_key key = { { count == UNKNOWN } };
    for (size_t i = 0; i < sizeof count; i++)
        key.bytes[1 + i] = (unsigned char)(count >> (56 - 8 * i));
    return key;
}

struct sort_key key_of_text(const char *text)
{
    struct sort_key key = { { 0 } };
    memcpy(key.bytes + 1, text, strnlen(text, sizeof key.bytes - 1));
    return key;
}

static int by_key(const void *left, const void *right)
{
    const struct listed *a = left;
    const struct listed *b = right;
    ORDER_BY(memcmp(a->key.bytes, b->key.bytes, sizeof a->key.bytes), 0);
    ORDER_BY(a->index, b->index);
    return 0;
}

static bool is_before(const void *row, const void *key)
{
    return by_key(row, key) < 0;
}

static const struct sort_filter *sort_filter_in(const struct explorer *explorer, enum slot slot)
{
    return &explorer->arrangements[explorer->mode][slot];
}

static bool is_keyed(const struct sort_filter *sort_filter)
{
    return sort_filter->column && sort_filter->list->key_of;
}

static struct listed listed_of(const struct explorer *explorer, enum slot slot, uint64_t index)
{
    const struct sort_filter *sort_filter = sort_filter_in(explorer, slot);
    const struct list *list = pane_in(explorer, slot)->list;
    struct listed listed = { .index = index };
    if (is_keyed(sort_filter))
        listed.key = list->key_of(explorer, index, (size_t)(sort_filter->column - list->columns));
    /* The first byte stays, so what is unknown comes last either way. */
    for (size_t i = 1; i < sizeof listed.key.bytes && sort_filter->is_descending; i++)
        listed.key.bytes[i] ^= UINT8_MAX;
    return listed;
}

static void sort_rows(struct job *job, struct progress_cb progress)
{
    (void)progress;
    table_sort(((struct sort_job *)job)->rows, by_key);
}

static void clear_sort_job(struct job *job)
{
    table_free(((struct sort_job *)job)->rows);
}

static void take_sorted(struct explorer *explorer)
{
    struct sort_job *sort_job = job_runner_take(explorer->runners[JOB_SORT]);
    if (sort_job && sort_job->sort_filter->generation == sort_job->generation) {
        table_exchange(sort_job->sort_filter->rows, sort_job->rows);
        sort_job->sort_filter->stage = SORT_FILTER_READY;
    }
    job_free((struct job *)sort_job);
}

static void sort(struct explorer *explorer, struct sort_filter *sort_filter)
{
    if (!is_keyed(sort_filter) || table_count(sort_filter->rows) <= MAX_SORTED_AT_ONCE) {
        if (is_keyed(sort_filter))
            table_sort(sort_filter->rows, by_key);
        sort_filter->stage = SORT_FILTER_READY;
    } else if (!job_runner_is_busy(explorer->runners[JOB_SORT])) {
        struct sort_job *sort_job = memory_zeroed(1, sizeof *sort_job);
        *sort_job =
            (struct sort_job){ { sort_rows, clear_sort_job },
                               table_new(table_pager(sort_filter->rows), sizeof(struct listed)),
                               sort_filter,
                               sort_filter->generation };
        table_exchange(sort_filter->rows, sort_job->rows);
        job_runner_submit(explorer->runners[JOB_SORT], &sort_job->job);
        sort_filter->stage = SORT_FILTER_SORTING;
    }
}

static void outdate(struct sort_filter *sort_filter)
{
    table_free(sort_filter->rows);
    sort_filter->rows = NULL;
    sort_filter->generation++;
}

static void gather(struct explorer *explorer, enum slot slot, struct sort_filter *sort_filter)
{
    uint64_t count = sort_filter->list->count(explorer);
    for (uint64_t start_ms = worker_monotonic_ms(); sort_filter->gathered < count;) {
        struct listed listed = listed_of(explorer, slot, sort_filter->gathered++);
        if (!sort_filter->pattern || list_is_heading(explorer, slot, listed.index) ||
            list_row_matches(explorer, slot, listed.index, sort_filter->pattern))
            table_append(sort_filter->rows, &listed);
        if (sort_filter->pattern && pattern_ran_away(sort_filter->pattern)) {
            sort_filter_filter(explorer, slot, "");
            search_report_match_limit(explorer);
        }
        if (!sort_filter->rows || worker_monotonic_ms() - start_ms >= MOMENT_MS) {
            worker_wake(terminal_wake_fd());
            return;
        }
    }
    sort(explorer, sort_filter);
}

static void adopt_list(const struct explorer *explorer, enum slot slot,
                       struct sort_filter *sort_filter)
{
    const struct list *list = pane_in(explorer, slot)->list;
    int64_t tid = list->is_of_cursor_thread ? explorer->cursor.location.tid : NO_ID;
    if (sort_filter->list != list)
        sort_filter_clear(sort_filter);
    if (sort_filter->results_generation != explorer->generation || sort_filter->tid != tid)
        outdate(sort_filter);
    sort_filter->list = list;
    sort_filter->results_generation = explorer->generation;
    sort_filter->tid = tid;
}

bool sort_filter_refresh(struct explorer *explorer, enum slot slot)
{
    struct sort_filter *sort_filter = &explorer->arrangements[explorer->mode][slot];
    adopt_list(explorer, slot, sort_filter);
    take_sorted(explorer);
    if (!sort_filter->pattern && !is_keyed(sort_filter))
        return true;
    if (!sort_filter->rows) {
        sort_filter->rows =
            table_new(table_pager(explorer->snapshot->entries), sizeof(struct listed));
        sort_filter->stage = SORT_FILTER_GATHERING;
        sort_filter->gathered = 0;
    }
    if (sort_filter->stage == SORT_FILTER_GATHERING)
        gather(explorer, slot, sort_filter);
    return sort_filter->stage == SORT_FILTER_READY;
}

uint64_t sort_filter_count(const struct explorer *explorer, enum slot slot)
{
    const struct sort_filter *sort_filter = sort_filter_in(explorer, slot);
    return sort_filter->rows ? table_count(sort_filter->rows) : sort_filter->list->count(explorer);
}

uint64_t sort_filter_index(const struct explorer *explorer, enum slot slot, uint64_t row)
{
    const struct table *rows = sort_filter_in(explorer, slot)->rows;
    return rows ? listed_at(rows, row).index : row;
}

uint64_t sort_filter_selection(struct explorer *explorer, enum slot slot)
{
    const struct sort_filter *sort_filter = sort_filter_in(explorer, slot);
    const struct list *list = sort_filter->list;
    struct scroll *scroll = scroll_of(explorer, slot);
    uint64_t index = list->cursor_row ? list->cursor_row(explorer) : UNKNOWN;
    scroll->selected =
        min_u64(index != UNKNOWN ? index : scroll->selected, list->count(explorer) - 1);
    if (!sort_filter->rows)
        return scroll->selected;
    struct listed listed = listed_of(explorer, slot, scroll->selected);
    return table_search(sort_filter->rows, 0, table_count(sort_filter->rows) - 1, is_before,
                        &listed);
}

void sort_filter_filter(struct explorer *explorer, enum slot slot, const char *expression)
{
    struct sort_filter *sort_filter = &explorer->arrangements[explorer->mode][slot];
    struct error error;
    struct pattern *pattern = *expression ? record_filter_pattern(expression, &error) : NULL;
    if (*expression && !pattern) {
        status_error(explorer, &error);
        return;
    }
    adopt_list(explorer, slot, sort_filter);
    outdate(sort_filter);
    pattern_free(sort_filter->pattern);
    sort_filter->pattern = pattern;
    sort_filter->expression = str64_printf("%.60s", expression);
}

void sort_filter_sort(struct explorer *explorer, enum slot slot, const struct column *column)
{
    struct sort_filter *sort_filter = &explorer->arrangements[explorer->mode][slot];
    adopt_list(explorer, slot, sort_filter);
    outdate(sort_filter);
    sort_filter->is_descending =
        column && (column == sort_filter->column ? !sort_filter->is_descending : column->is_amount);
    sort_filter->column = column;
    if (sort_filter->list->sort)
        sort_filter->list->sort(explorer, column, sort_filter->is_descending);
}

static const struct column *sortable_columns(struct explorer *explorer)
{
    const struct column *columns = pane_columns(explorer, explorer->focus);
    if (!columns->name) {
        status_note(explorer, "%s has an order of its own.",
                    pane_in(explorer, explorer->focus)->name);
        return NULL;
    }
    adopt_list(explorer, explorer->focus, &explorer->arrangements[explorer->mode][explorer->focus]);
    return columns;
}

void sort_filter_sort_by_neighbour(struct explorer *explorer, int step)
{
    const struct column *columns = sortable_columns(explorer);
    if (!columns)
        return;
    const struct column *column = sort_filter_in(explorer, explorer->focus)->column;
    size_t count = 0;
    while (columns[count].name)
        count++;
    size_t next =
        ((column ? (size_t)(column - columns) : count) + count + 1 + (size_t)step) % (count + 1);
    sort_filter_sort(explorer, explorer->focus, next < count ? &columns[next] : NULL);
}

void sort_filter_reverse(struct explorer *explorer)
{
    const struct column *columns = sortable_columns(explorer);
    if (columns && !sort_filter_in(explorer, explorer->focus)->column)
        sort_filter_sort(explorer, explorer->focus, columns);
    if (columns)
        sort_filter_sort(explorer, explorer->focus,
                         sort_filter_in(explorer, explorer->focus)->column);
}

struct str512 sort_filter_detail(const struct explorer *explorer, enum slot slot)
{
    const struct sort_filter *sort_filter = sort_filter_in(explorer, slot);
    struct str512 detail = { "" };
    if (sort_filter->list != pane_in(explorer, slot)->list)
        return detail;
    if (sort_filter->column)
        str512_append(&detail, "%s %s", sort_filter->column->name,
                      sort_filter->is_descending ? "▼" : "▲");
    if (sort_filter->pattern)
        str512_append(&detail, "%s&%s", *detail.text ? " " : "", sort_filter->expression.text);
    return detail;
}

void sort_filter_clear(struct sort_filter *sort_filter)
{
    outdate(sort_filter);
    pattern_free(sort_filter->pattern);
    *sort_filter = (struct sort_filter){ .generation = sort_filter->generation };
}
