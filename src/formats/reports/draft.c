#include "draft.h"

#include <stdlib.h>
#include <string.h>

static void forget_numbers(struct draft *draft)
{
    map_clear(&draft->scopes);
    map_clear(&draft->series);
    map_clear(&draft->occurrences);
}

void draft_clear(struct draft *draft)
{
    for (size_t i = 0; i < draft->lines.count; i++)
        free(draft->lines.items[i].text);
    free(draft->lines.items);
    forget_numbers(draft);
}

struct measurement *draft_latest(const struct draft *draft)
{
    return draft->sheet->measurements.items[draft->sheet->measurements.count - 1];
}

/* How often a scope has had an event in the latest interval. */
struct occurrences {
    uint64_t interval_ns;
    uint32_t count;
};

struct measurement *draft_begin(struct draft *draft, enum tool tool, uint64_t line)
{
    forget_numbers(draft);
    draft->scopes.value_size = draft->series.value_size = sizeof(uint32_t);
    draft->occurrences.value_size = sizeof(struct occurrences);
    draft->is_too_full |= draft->sheet->measurements.count == MOST_MEASUREMENTS;
    return sheet_add(draft->sheet, tool, line);
}

void draft_release_readings(struct draft *draft)
{
    struct measurement *measurement = draft_latest(draft);
    forget_numbers(draft);
    draft->sheet->readings -= measurement->readings.count;
    memset(&measurement->scopes, 0, sizeof measurement->scopes);
    memset(&measurement->series, 0, sizeof measurement->series);
    memset(&measurement->readings, 0, sizeof measurement->readings);
}

uint32_t draft_scope(struct draft *draft, struct scope scope, bool is_new)
{
    struct measurement *measurement = draft_latest(draft);
    bool added;
    scope.label = sheet_text(draft->sheet, scope.label);
    scope.name = sheet_text(draft->sheet, scope.name);
    uint32_t *number =
        map_obtain(&draft->scopes, *scope.label ? (uintptr_t)scope.label : 0, &added);
    if (added || is_new) {
        *number = (uint32_t)measurement->scopes.count;
        VECTOR_PUSH(&measurement->scopes, scope);
    }
    return *number;
}

static uint64_t mixed(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 29;
}

void draft_add(struct draft *draft, struct reading reading, const char *event, const char *unit)
{
    struct measurement *measurement = draft_latest(draft);
    draft->is_too_full |= draft->sheet->readings == MOST_READINGS;
    if (draft->is_too_full)
        return;
    struct series series = { .event = sheet_text(draft->sheet, event),
                             .unit = sheet_text(draft->sheet, unit),
                             .pmu = "" };
    uint64_t key = mixed(mixed(0, (uintptr_t)series.event), *unit ? (uintptr_t)series.unit : 0);
    struct occurrences *seen = map_obtain(&draft->occurrences, mixed(key, reading.scope), NULL);
    if (seen->interval_ns != reading.interval_ns)
        *seen = (struct occurrences){ reading.interval_ns, 0 };
    series.occurrence = seen->count++;
    bool added;
    uint32_t *number = map_obtain(&draft->series, mixed(key, series.occurrence), &added);
    if (added) {
        *number = (uint32_t)measurement->series.count;
        VECTOR_PUSH(&measurement->series, series);
    }
    reading.series = *number;
    VECTOR_PUSH(&measurement->readings, reading);
    draft->sheet->readings++;
}

void draft_report(struct draft *draft, enum check check, uint64_t line, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *cause = memory_vprintf(format, arguments);
    va_end(arguments);
    findings_fold(&draft->trace->findings, 0, finding_at(check, place_nowhere()), "%s, line %s: %s",
                  path_name(draft->trace->path), text_count(line).text, cause);
    free(cause);
}

void draft_report_unread(struct draft *draft, size_t index)
{
    const struct report_line *line = &draft->lines.items[index];
    draft_report(draft, CHECK_UNREAD_LINES, line->number,
                 "this is no row that weft knows, and is skipped: %.80s",
                 line->text + strspn(line->text, " "));
}

void draft_report_cut_line(struct draft *draft)
{
    struct measurement *measurement = draft_latest(draft);
    const struct report_line *last = &draft->lines.items[draft->lines.count - 1];
    measurement->is_cut = true;
    for (size_t i = measurement->readings.count;
         i-- > 0 && measurement->readings.items[i].line == last->number;)
        measurement->readings.items[i].may_be_cut = true;
    draft_report(
        draft, CHECK_CUT_REPORT, last->number,
        "the file ends inside this line, so its end and further lines may be missing: %.80s",
        last->text + strspn(last->text, " "));
}
