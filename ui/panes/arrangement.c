#include "arrangement.h"

#include <string.h>

#include "../finder.h"
#include "../terminal.h"
#include "weft/worker.h"

enum {
    MOST_SORTED_AT_ONCE = 20000
};

struct listed {
    struct sort_key key;
    uint64_t index;
};

TABLE_OF(listed)

struct sorting {
    struct errand errand;
    struct table *rows;
    struct arrangement *arrangement; /* only for the main thread */
    uint64_t edition;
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

static const struct arrangement *arrangement_in(const struct explorer *explorer, enum slot slot)
{
    return &explorer->arrangements[explorer->mode][slot];
}

static bool is_keyed(const struct arrangement *arrangement)
{
    return arrangement->column && arrangement->list->key_of;
}

static struct listed listed_of(const struct explorer *explorer, enum slot slot, uint64_t index)
{
    const struct arrangement *arrangement = arrangement_in(explorer, slot);
    const struct list *list = pane_in(explorer, slot)->list;
    struct listed listed = { .index = index };
    if (is_keyed(arrangement))
        listed.key = list->key_of(explorer, index, (size_t)(arrangement->column - list->columns));
    /* The first byte stays, so what is unknown comes last either way. */
    for (size_t i = 1; i < sizeof listed.key.bytes && arrangement->is_descending; i++)
        listed.key.bytes[i] ^= UINT8_MAX;
    return listed;
}

static void sort_rows(struct errand *errand, struct onlooker onlooker)
{
    (void)onlooker;
    table_sort(((struct sorting *)errand)->rows, by_key);
}

static void clear_sorting(struct errand *errand)
{
    table_free(((struct sorting *)errand)->rows);
}

static void take_sorted(struct explorer *explorer)
{
    struct sorting *sorting = runner_take(explorer->runners[JOB_SORT]);
    if (sorting && sorting->arrangement->edition == sorting->edition) {
        table_exchange(sorting->arrangement->rows, sorting->rows);
        sorting->arrangement->stage = ARRANGEMENT_READY;
    }
    errand_free((struct errand *)sorting);
}

static void sort(struct explorer *explorer, struct arrangement *arrangement)
{
    if (!is_keyed(arrangement) || table_count(arrangement->rows) <= MOST_SORTED_AT_ONCE) {
        if (is_keyed(arrangement))
            table_sort(arrangement->rows, by_key);
        arrangement->stage = ARRANGEMENT_READY;
    } else if (!runner_is_out(explorer->runners[JOB_SORT])) {
        struct sorting *sorting = memory_zeroed(1, sizeof *sorting);
        *sorting =
            (struct sorting){ { sort_rows, clear_sorting },
                              table_new(table_pager(arrangement->rows), sizeof(struct listed)),
                              arrangement,
                              arrangement->edition };
        table_exchange(arrangement->rows, sorting->rows);
        runner_send(explorer->runners[JOB_SORT], &sorting->errand);
        arrangement->stage = ARRANGEMENT_SORTING;
    }
}

static void outdate(struct arrangement *arrangement)
{
    table_free(arrangement->rows);
    arrangement->rows = NULL;
    arrangement->edition++;
}

static void gather(struct explorer *explorer, enum slot slot, struct arrangement *arrangement)
{
    uint64_t count = arrangement->list->count(explorer);
    for (uint64_t start_ms = worker_monotonic_ms(); arrangement->gathered < count;) {
        struct listed listed = listed_of(explorer, slot, arrangement->gathered++);
        if (!arrangement->pattern || list_is_heading(explorer, slot, listed.index) ||
            list_row_matches(explorer, slot, listed.index, arrangement->pattern))
            table_append(arrangement->rows, &listed);
        if (arrangement->pattern && pattern_ran_away(arrangement->pattern)) {
            arrangement_filter(explorer, slot, "");
            finder_tell_runaway(explorer);
        }
        if (!arrangement->rows || worker_monotonic_ms() - start_ms >= MOMENT_MS) {
            worker_wake(terminal_wake_fd());
            return;
        }
    }
    sort(explorer, arrangement);
}

static void adopt_list(const struct explorer *explorer, enum slot slot,
                       struct arrangement *arrangement)
{
    const struct list *list = pane_in(explorer, slot)->list;
    int64_t tid = list->is_of_cursor_thread ? explorer->cursor.place.tid : NO_ID;
    if (arrangement->list != list)
        arrangement_clear(arrangement);
    if (arrangement->news != explorer->news || arrangement->tid != tid)
        outdate(arrangement);
    arrangement->list = list;
    arrangement->news = explorer->news;
    arrangement->tid = tid;
}

bool arrangement_refresh(struct explorer *explorer, enum slot slot)
{
    struct arrangement *arrangement = &explorer->arrangements[explorer->mode][slot];
    adopt_list(explorer, slot, arrangement);
    take_sorted(explorer);
    if (!arrangement->pattern && !is_keyed(arrangement))
        return true;
    if (!arrangement->rows) {
        arrangement->rows = table_new(table_pager(explorer->survey->slices), sizeof(struct listed));
        arrangement->stage = ARRANGEMENT_GATHERING;
        arrangement->gathered = 0;
    }
    if (arrangement->stage == ARRANGEMENT_GATHERING)
        gather(explorer, slot, arrangement);
    return arrangement->stage == ARRANGEMENT_READY;
}

uint64_t arrangement_count(const struct explorer *explorer, enum slot slot)
{
    const struct arrangement *arrangement = arrangement_in(explorer, slot);
    return arrangement->rows ? table_count(arrangement->rows) : arrangement->list->count(explorer);
}

uint64_t arrangement_index(const struct explorer *explorer, enum slot slot, uint64_t row)
{
    const struct table *rows = arrangement_in(explorer, slot)->rows;
    return rows ? listed_at(rows, row).index : row;
}

uint64_t arrangement_selection(struct explorer *explorer, enum slot slot)
{
    const struct arrangement *arrangement = arrangement_in(explorer, slot);
    const struct list *list = arrangement->list;
    struct scroll *scroll = scroll_of(explorer, slot);
    uint64_t index = list->cursor_row ? list->cursor_row(explorer) : UNKNOWN;
    scroll->selected =
        lesser(index != UNKNOWN ? index : scroll->selected, list->count(explorer) - 1);
    if (!arrangement->rows)
        return scroll->selected;
    struct listed listed = listed_of(explorer, slot, scroll->selected);
    return table_search(arrangement->rows, 0, table_count(arrangement->rows) - 1, is_before,
                        &listed);
}

void arrangement_filter(struct explorer *explorer, enum slot slot, const char *expression)
{
    struct arrangement *arrangement = &explorer->arrangements[explorer->mode][slot];
    struct error error;
    struct pattern *pattern = *expression ? sieve_pattern(expression, &error) : NULL;
    if (*expression && !pattern) {
        tell_error(explorer, &error);
        return;
    }
    adopt_list(explorer, slot, arrangement);
    outdate(arrangement);
    pattern_free(arrangement->pattern);
    arrangement->pattern = pattern;
    arrangement->expression = text_word("%.60s", expression);
}

void arrangement_sort(struct explorer *explorer, enum slot slot, const struct column *column)
{
    struct arrangement *arrangement = &explorer->arrangements[explorer->mode][slot];
    adopt_list(explorer, slot, arrangement);
    outdate(arrangement);
    arrangement->is_descending =
        column && (column == arrangement->column ? !arrangement->is_descending : column->is_amount);
    arrangement->column = column;
    if (arrangement->list->sort)
        arrangement->list->sort(explorer, column, arrangement->is_descending);
}

static const struct column *sortable_columns(struct explorer *explorer)
{
    const struct column *columns = pane_columns(explorer, explorer->focus);
    if (!columns->name) {
        tell_note(explorer, "%s has an order of its own.",
                  pane_in(explorer, explorer->focus)->name);
        return NULL;
    }
    adopt_list(explorer, explorer->focus, &explorer->arrangements[explorer->mode][explorer->focus]);
    return columns;
}

void arrangement_sort_by_neighbour(struct explorer *explorer, int step)
{
    const struct column *columns = sortable_columns(explorer);
    if (!columns)
        return;
    const struct column *column = arrangement_in(explorer, explorer->focus)->column;
    size_t count = 0;
    while (columns[count].name)
        count++;
    size_t next =
        ((column ? (size_t)(column - columns) : count) + count + 1 + (size_t)step) % (count + 1);
    arrangement_sort(explorer, explorer->focus, next < count ? &columns[next] : NULL);
}

void arrangement_reverse(struct explorer *explorer)
{
    const struct column *columns = sortable_columns(explorer);
    if (columns && !arrangement_in(explorer, explorer->focus)->column)
        arrangement_sort(explorer, explorer->focus, columns);
    if (columns)
        arrangement_sort(explorer, explorer->focus,
                         arrangement_in(explorer, explorer->focus)->column);
}

struct sentence arrangement_detail(const struct explorer *explorer, enum slot slot)
{
    const struct arrangement *arrangement = arrangement_in(explorer, slot);
    struct sentence detail = { "" };
    if (arrangement->list != pane_in(explorer, slot)->list)
        return detail;
    if (arrangement->column)
        text_append(&detail, "%s %s", arrangement->column->name,
                    arrangement->is_descending ? "▼" : "▲");
    if (arrangement->pattern)
        text_append(&detail, "%s&%s", *detail.text ? " " : "", arrangement->expression.text);
    return detail;
}

void arrangement_clear(struct arrangement *arrangement)
{
    outdate(arrangement);
    pattern_free(arrangement->pattern);
    *arrangement = (struct arrangement){ .edition = arrangement->edition };
}
