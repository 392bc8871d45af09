/* A sheet as tables. */
#include <math.h>
#include <stdlib.h>

#include "weft/sheet.h"

static void print_fact(struct printout *printout, const char *label, const char *text)
{
    if (*text && *text != '?')
        printout_add(printout, false, "  %-14s %s", label, text);
}

static void print_facts(const struct measurement *measurement, struct printout *printout)
{
    const struct instruction_counts *counts = &measurement->instructions;
    struct sentence instructions = text_sentence("%s", text_count(counts->total).text);
    if (counts->user != UNKNOWN && counts->kernel != UNKNOWN)
        text_append(&instructions, ": %s user, %s kernel", text_count(counts->user).text,
                    text_count(counts->kernel).text);
    else if (counts->user != UNKNOWN)
        text_append(&instructions, ", in user mode");
    struct sentence times = text_sentence("%s", text_duration(measurement->elapsed_ns).text);
    if (measurement->user_ns != UNKNOWN)
        text_append(&times, "; %s user, %s system", text_duration(measurement->user_ns).text,
                    text_duration(measurement->system_ns).text);
    struct word sampling = measurement->sample_after != UNKNOWN
                               ? text_counted(measurement->sample_after, "instruction")
                               : text_duration(measurement->sample_period_ns);
    print_fact(printout, "instructions", instructions.text);
    print_fact(printout, "elapsed", times.text);
    print_fact(printout, "paused", text_duration(measurement->paused_ns).text);
    print_fact(printout, "runs", text_count(measurement->runs).text);
    print_fact(printout, "threads", text_count(measurement->thread_count).text);
    print_fact(
        printout, "a sample is",
        text_sentence("%s%s", sampling.text, measurement->infers_sampling ? ", it seems" : "")
            .text);
}

static struct word interval_name(const struct reading *reading)
{
    if (reading->repeats_intervals)
        return text_word("summary");
    return reading->interval_ns == UNKNOWN ? (struct word){ "" }
                                           : text_offset(reading->interval_ns, 3);
}

enum {
    COLUMN_INTERVAL,
    COLUMN_SCOPE,
    COLUMN_FIRST_OTHER,
};

static size_t add_row(const struct measurement *measurement, size_t index, struct grid *grid)
{
    const struct reading *reading = &measurement->readings.items[index];
    size_t row = grid_add_row(grid, measurement->first_record + index);
    grid_set(grid, row, COLUMN_INTERVAL, "%s", interval_name(reading).text);
    grid_set_figure(grid, row, COLUMN_INTERVAL, figure_of_count(reading->interval_ns));
    grid_set(grid, row, COLUMN_SCOPE, "%s", measurement->scopes.items[reading->scope].label);
    return row;
}

static double counted_value(const struct reading *reading)
{
    return reading->state == READING_COUNTED ? reading->value : NAN;
}

static void fill_by_reading(const struct measurement *measurement, struct grid *grid, size_t *rows)
{
    static const char *const figures[] = { "value", "mean",    "+-",     "counted",
                                           "group", "enabled", "running" };
    grid_add_column(grid, "event", false);
    for (size_t i = 0; i < LENGTH(figures); i++)
        grid_add_column(grid, figures[i], true);
    grid_add_column(grid, "metric", false);
    for (size_t i = 0; i < measurement->readings.count; i++) {
        const struct reading *reading = &measurement->readings.items[i];
        const struct series *series = &measurement->series.items[reading->series];
        const struct word cells[LENGTH(figures)] = {
            reading_value(reading),
            text_figure(reading->mean, reading->decimals),
            isnan(reading->spread_percent) ? text_word("?")
                                           : text_word("%.2f%%", reading->spread_percent),
            reading->counted_percent < 100 ? text_word("%.2f%%", reading->counted_percent)
                                           : text_word("?"),
            text_count(series->group > 0 ? series->group : UNKNOWN),
            text_duration(reading->enabled_ns),
            text_duration(reading->state == READING_NOT_SUPPORTED ? UNKNOWN : reading->running_ns),
        };
        const double ranks[LENGTH(figures)] = {
            counted_value(reading),
            reading->mean,
            reading->spread_percent,
            reading->counted_percent,
            series->group,
            figure_of_count(reading->enabled_ns),
            figure_of_count(reading->running_ns),
        };
        rows[i] = add_row(measurement, i, grid);
        grid_set(grid, rows[i], COLUMN_FIRST_OTHER, "%s", series_name(series).text);
        for (size_t k = 0; k < LENGTH(cells); k++) {
            grid_set_figure(grid, rows[i], COLUMN_FIRST_OTHER + 1 + k, ranks[k]);
            if (k == 0 || *cells[k].text != '?')
                grid_set(grid, rows[i], COLUMN_FIRST_OTHER + 1 + k, "%s", cells[k].text);
        }
        grid_set(grid, rows[i], grid->columns.count - 1, "%s", reading->metric);
    }
}

/* Numbers the rows of a table that has a column for each series, and returns how many. */
static size_t number_rows(const struct measurement *measurement, size_t *rows)
{
    struct map numbers = { .value_size = sizeof(size_t) };
    uint64_t interval = 0;
    for (size_t i = 0; i < measurement->readings.count; i++) {
        const struct reading *reading = &measurement->readings.items[i];
        bool added;
        interval += i > 0 && reading->interval_ns != reading[-1].interval_ns;
        size_t *number = map_obtain(&numbers, interval << 32 | reading->scope, &added);
        rows[i] = *number = added ? numbers.count - 1 : *number;
    }
    size_t count = numbers.count;
    map_clear(&numbers);
    return count;
}

static void fill_by_scope(const struct measurement *measurement, struct grid *grid,
                          const size_t *rows)
{
    for (size_t i = 0; i < measurement->series.count; i++)
        grid_add_column(grid, series_name(&measurement->series.items[i]).text, true);
    for (size_t i = 0; i < measurement->readings.count; i++) {
        const struct reading *reading = &measurement->readings.items[i];
        bool is_estimate = reading->state == READING_COUNTED && reading->counted_percent < 100;
        if (rows[i] == grid->records.count)
            add_row(measurement, i, grid);
        grid_set(grid, rows[i], COLUMN_FIRST_OTHER + reading->series, "%s%s",
                 is_estimate ? "~" : "", reading_value(reading).text);
        grid_set_figure(grid, rows[i], COLUMN_FIRST_OTHER + reading->series,
                        counted_value(reading));
    }
}

static void print_table(const struct measurement *measurement, struct grid_order order,
                        struct printout *printout, size_t *lines)
{
    struct grid grid = { 0 };
    size_t *rows = memory_zeroed(measurement->readings.count, sizeof *rows);
    size_t row_count = number_rows(measurement, rows);
    grid_add_column(&grid, "until", true);
    grid_add_column(&grid, measurement->grouping, false);
    /* A table that would be mostly holes is a list too. */
    if (row_count > 1 && row_count * measurement->series.count <= 4 * measurement->readings.count)
        fill_by_scope(measurement, &grid, rows);
    else
        fill_by_reading(measurement, &grid, rows);
    size_t *sorted = grid_sort(&grid, order);
    for (size_t i = 0; i < measurement->readings.count && lines; i++)
        lines[measurement->first_record - 1 + i] = printout->lines.count + 1 + sorted[rows[i]];
    grid_print(&grid, printout);
    free(sorted);
    free(rows);
}

void sheet_print(const struct sheet *sheet, struct grid_order order, struct printout *printout,
                 size_t *lines)
{
    for (size_t i = 0; i < sheet->measurements.count; i++) {
        const struct measurement *measurement = sheet->measurements.items[i];
        if (i > 0)
            printout_add(printout, false, "%s", "");
        printout_add(printout, true, "%s%s%s, from line %s", tool_entry(measurement->tool)->name,
                     *measurement->title ? " of " : "", measurement->title,
                     text_count(measurement->line).text);
        print_facts(measurement, printout);
        printout_add(printout, false, "%s", "");
        print_table(measurement, order, printout, lines);
    }
}
