#include "weft/sheet.h"

#include <isa-l/crc64.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

const char *sheet_text(struct sheet *sheet, const char *text)
{
    if (!*text)
        return "";
    sheet->texts.value_size = sizeof(char *);
    for (uint64_t hash = crc64_ecma_refl(0, (const unsigned char *)text, strlen(text));; hash++) {
        char **known = map_obtain(&sheet->texts, hash, NULL);
        if (!*known)
            *known = memory_string(text);
        if (strcmp(*known, text) == 0)
            return *known;
    }
}

struct measurement *sheet_add(struct sheet *sheet, enum tool tool, uint64_t line)
{
    struct measurement *added = memory_resize(NULL, 1, sizeof *added);
    *added = (struct measurement){
        .tool = tool,
        .line = line,
        .title = "",
        .invocation = "",
        .cpu_model = "",
        .grouping = "",
        .instructions = { UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, NAN, NAN, UNKNOWN },
        .thread_count = UNKNOWN,
        .columns = UNKNOWN,
        .runs = UNKNOWN,
        .elapsed_ns = UNKNOWN,
        .user_ns = UNKNOWN,
        .system_ns = UNKNOWN,
        .paused_ns = UNKNOWN,
        .sample_after = UNKNOWN,
        .sample_period_ns = UNKNOWN,
        .processes = { UNKNOWN, UNKNOWN, "", NAN },
    };
    for (enum meaning meaning = 0; meaning < MEANING_COUNT; meaning++)
        added->totals[meaning] = UNKNOWN;
    VECTOR_PUSH(&sheet->measurements, added);
    return added;
}

static void drop_last(struct sheet *sheet)
{
    struct measurement *last = sheet->measurements.items[--sheet->measurements.count];
    sheet->readings -= last->readings.count;
    for (size_t i = 0; i < last->groups.count; i++)
        free((void *)last->groups.items[i].events.items);
    free(last->groups.items);
    free((void *)last->metrics.items);
    free(last->scopes.items);
    free(last->series.items);
    free(last->readings.items);
    free(last->threads.items);
    free(last);
}

void sheet_clear(struct sheet *sheet)
{
    while (sheet->measurements.count > 0)
        drop_last(sheet);
    for (size_t i = 0; i < sheet->texts.count; i++)
        free(*(char **)map_value(&sheet->texts, i));
    map_clear(&sheet->texts);
    free((void *)sheet->measurements.items);
    *sheet = (struct sheet){ 0 };
}

struct reading reading_blank(uint64_t line)
{
    return (struct reading){ .value = NAN,
                             .mean = NAN,
                             .counted_percent = NAN,
                             .spread_percent = NAN,
                             .enabled_ns = UNKNOWN,
                             .running_ns = UNKNOWN,
                             .interval_ns = UNKNOWN,
                             .metric = "",
                             .line = (uint32_t)line };
}

struct thread_figures thread_figures_blank(int64_t tid, const char *name)
{
    return (struct thread_figures){ .tid = tid,
                                    .pid = NO_ID,
                                    .name = name,
                                    .instructions = UNKNOWN,
                                    .run_ns = UNKNOWN,
                                    .samples = UNKNOWN,
                                    .first_time = UNKNOWN,
                                    .last_time = UNKNOWN };
}

uint64_t sheet_instructions(const struct sheet *sheet)
{
    uint64_t agreed = UNKNOWN;
    for (size_t i = 0; i < sheet->measurements.count; i++) {
        uint64_t own = sheet->measurements.items[i]->instructions.total;
        if (own != UNKNOWN && agreed != UNKNOWN && own != agreed)
            return UNKNOWN;
        agreed = lesser(agreed, own);
    }
    return agreed;
}

const struct measurement *sheet_roster(const struct sheet *sheet)
{
    for (size_t i = 0; i < sheet->measurements.count; i++) {
        if (sheet->measurements.items[i]->threads.count > 0)
            return sheet->measurements.items[i];
    }
    return NULL;
}

const struct measurement *sheet_find(const struct sheet *sheet, uint64_t record, size_t *index)
{
    for (size_t i = 0; i < sheet->measurements.count; i++) {
        const struct measurement *measurement = sheet->measurements.items[i];
        *index = (size_t)(record - measurement->first_record);
        if (record >= measurement->first_record && *index < measurement->readings.count)
            return measurement;
    }
    return NULL;
}

const struct thread_figures *measurement_thread(const struct measurement *measurement, int64_t tid)
{
    if (tid == NO_ID || measurement->threads.count == 0)
        return NULL;
    return bsearch(&tid, measurement->threads.items, measurement->threads.count,
                   sizeof(struct thread_figures), compare_ids);
}

bool are_of_one_run(const struct measurement *a, const struct measurement *b)
{
    size_t shared = 0;
    for (size_t i = 0; i < a->threads.count; i++)
        shared += measurement_thread(b, a->threads.items[i].tid) != NULL;
    return shared > 0 && 2 * shared >= lesser(a->threads.count, b->threads.count);
}

const struct reading *measurement_group_reading(const struct measurement *measurement, size_t index)
{
    for (size_t i = 0; i < measurement->readings.count; i++) {
        const struct reading *reading = &measurement->readings.items[i];
        if (measurement->series.items[reading->series].group == index + 1 &&
            reading->state != READING_NOT_SUPPORTED)
            return reading;
    }
    return NULL;
}

static bool is_option_with_value(const char *word, size_t length)
{
    static const char long_options[] =
        " --event --field-separator --output --metrics --repeat --interval-print --pid --tid --cpu"
        " --delay --cgroup --log-fd --timeout --interval-count --control --pre --post ";
    if (length > 2 && word[1] == '-')
        return strstr(long_options, text_word(" %.*s ", (int)lesser(length, 40), word).text);
    return length == 2 && *word == '-' && strchr("exoMrIptCDG", word[1]);
}

/* What follows perf's options is the measured command, which has options of its own. */
static const char *end_of_perf_options(const char *line)
{
    const char *at = strstr(line, "perf stat ");
    if (!at)
        return line;
    at += strlen("perf stat ");
    for (bool is_value = false; *(at += strspn(at, " ")); at += strcspn(at, " ")) {
        size_t length = strcspn(at, " ");
        if (!is_value && (*at != '-' || strncmp(at, "-- ", 3) == 0))
            break;
        is_value = !is_value && is_option_with_value(at, length);
    }
    return at;
}

bool measurement_has_option(const struct measurement *measurement, const char *option)
{
    const char *line = measurement->invocation;
    const char *end = measurement->tool == TOOL_PERF_STAT ? end_of_perf_options(line) : NULL;
    for (const char *at = line; (at = strstr(at, option)) && (!end || at < end); at++) {
        if (at > line && at[-1] == ' ' && strchr(" =", at[strlen(option)]))
            return true;
    }
    return false;
}

const struct tool_entry *tool_entry(enum tool tool)
{
    static const struct tool_entry entries[TOOL_COUNT] = {
        [TOOL_PERF_STAT] = { "perf stat", "perf-stat", 8 },
        [TOOL_VTUNE] = { "VTune", "vtune-report", 7 },
        [TOOL_PIN_COUNT] = { "Pin", "pin-inscount", 1 },
        [TOOL_PIN_THREADS] = { "Pin by thread", "pin-inscount", 3 },
        [TOOL_PIN_TRACE] = { "Pin's trace", NULL, 2 },
        [TOOL_DRMEMTRACE] = { "drmemtrace", NULL, 4 },
        [TOOL_CAPTURE] = { "kernel capture", NULL, 0 },
    };
    return &entries[tool];
}

const char *reading_state_name(enum reading_state state)
{
    static const char *const names[] = { "counted", "not-counted", "not-supported", "unreadable" };
    return names[state];
}

struct word reading_value(const struct reading *reading)
{
    if (reading->state == READING_NOT_COUNTED)
        return text_word("<not counted>");
    if (reading->state == READING_NOT_SUPPORTED)
        return text_word("<not supported>");
    return text_figure(reading->value, reading->decimals);
}

struct sentence series_name(const struct series *series)
{
    return text_sentence(*series->unit ? "%.400s (%s)" : "%.400s", series->event, series->unit);
}
