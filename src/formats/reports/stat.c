/* Finds perf stat's reports among other text. One starts at its title or, where its form has none,
 * at a row that could be nothing else. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "figure.h"
#include "stat_rows.h"
#include "stat_verbose.h"

enum form {
    FORM_TITLE,
    FORM_FOOTER,
    FORM_GROUPS,
    FORM_METRIC,
    FORM_CPUID,

    FORM_RAW,
    FORM_RUN,
    FORM_OPEN,
    FORM_SPLIT,
    FORM_INVOCATION,
    FORM_STARTED,
    FORM_WATCHDOG,
    FORM_PMU_ADVICE,
    FORM_QUIET,
    FORM_COUNT,
};

#define SECONDS "(?<seconds>\\d+[.,]\\d+)"
#define GROUPS_LEAD "^\\s*(?:adding|Parsing metric events)"

static const char *const expressions[FORM_COUNT] = {
    [FORM_TITLE] = "Performance counter stats for\\s+(?<kind>(?:process|thread) id "
                   ")?'(?<title>.*)'(?:\\s+\\((?<runs>\\d+)\\s+runs\\))?:$",
    [FORM_FOOTER] = "^\\s*" SECONDS "(?: \\+- \\S+)? seconds (?<kind>time elapsed|user|sys)",
    [FORM_GROUPS] = GROUPS_LEAD "\\s+'?(?<list>(?:[^{}]*+\\{[^{}]*+\\})++[^{}]*+)(?<!,)$",
    [FORM_METRIC] = "^\\s*metric expr .* for (?<metric>\\S+)$",
    [FORM_CPUID] = "^\\s*Using CPUID (?<model>\\S+)",
    [FORM_RAW] = "^\\s*(?<event>\\S+): (?<count>\\d+) (?<enabled>\\d+) (?<running>\\d+)$",
    [FORM_RUN] = "\\[ perf stat: executing run #(?<run>\\d+)",
    [FORM_OPEN] = "sys_perf_event_open: (?<target>pid -?\\d+ +cpu -?\\d+) +group_fd "
                  "(?<leader>-?\\d+) .*= (?<descriptor>\\d+)$",
    [FORM_SPLIT] = "Weak group for (?<event>\\S+)/\\d+ failed",
    [FORM_INVOCATION] = "^(?:.{0,60}[$#%])?\\s*(?<command>(?:sudo |\\w+=\\S* )*\\S*perf stat .*)",
    [FORM_STARTED] = "^# started on ",
    [FORM_WATCHDOG] = "nmi_watchdog|NMI watchdog",
    [FORM_PMU_ADVICE] = "events in group usually have to be from the same",
    [FORM_QUIET] = "^\\s*#\\s+(?:time|Table of|Final result)|\\d \\([+-][\\d.,]+\\) #+$|^\\s*perf "
                   "stat \\.\\.\\.$",
};

/* A mail wraps long lines. One that begins like this goes on until it ends like that. */
static const struct wrap {
    const char *beginning, *ending;
    int most_lines;
} wraps[] = {
    { "Performance counter stats for", "(?:'|runs\\)):$", 16 },
    { "^\\s*metric expr ", " for \\S+$", 32 },
    { "^\\s*sys_perf_event_open: .*flags(?: 0x\\w+ =| 0x\\w+)?$", " = \\d+$", 2 },
    { GROUPS_LEAD "\\s*'?(?:\\{|$)", "\\}[^{}]*(?<!,)$", 64 },
    { "^\\s*\\S+:(?: \\d+){0,2}$", "^\\s*\\S+: \\d+ \\d+ \\d+$", 2 },
    { "^[\\s\\[]*\\{(?:\\s*\"|$)", "\\}[\\s,\\]]*$", 24 },
    { "(?:(?<!\\))\\s#|<not|\\(\\s*(?:\\+-\\s*(?:[\\d.,]+%)?)?)$",
      "[^#(+-](?<!<not)(?<!\\d%)$|#.*\\d%$", 3 },
};

enum tail {
    TAIL_GROUP, /* the metrics of a group that has no rows, such as TopdownL1 */
    TAIL_MARKED,

    TAIL_WORDS,        /* the rest of a metric's name */
    TAIL_OTHER_METRIC, /* in CSV or JSON */
    TAIL_COUNT,
};

static const char *const tails[TAIL_COUNT] = {
    [TAIL_GROUP] = "(?:^|\\s)(?!CPU\\d|[SN]\\d)[A-Za-z]\\w*(?: \\(\\w+\\))?\\s+#\\s",
    [TAIL_MARKED] = "(?:^|\\s)#\\s|^\\s*[(\\[].*%",
    [TAIL_WORDS] = "^(?:\\s*+[A-Za-z%/][\\w/.-]*+){1,5}\\s*(?:[(\\[].*%.*)?$",
    [TAIL_OTHER_METRIC] = "\"metric-|([,;\\t|])\\1\\1",
};

struct stat_reader {
    struct draft *draft;
    struct pattern *patterns[FORM_COUNT];
    struct pattern *beginnings[LENGTH(wraps)], *endings[LENGTH(wraps)];
    struct pattern *tails[TAIL_COUNT];
    struct row_parser *rows;
    struct preamble coming; /* for the next report */
    struct preamble own;

    VECTOR(uint64_t) spoilt_lines;

    struct measurement *report; /* the latest, until it is closed */
    enum row_form form;         /* of its rows */
    bool has_title;
    bool is_past_row; /* so that percentages are no longer its own */
    bool has_break;   /* another line has come since its latest row */
    unsigned blanks;  /* since then */
};

static bool has_footer(const struct stat_reader *reader)
{
    return reader->report->elapsed_ns != UNKNOWN;
}

static bool has_intervals(const struct measurement *report)
{
    return report->readings.count > 0 && report->readings.items[0].interval_ns != UNKNOWN;
}

static void close_report(struct stat_reader *reader)
{
    struct measurement *report = reader->report;
    if (!report)
        return;
    report->is_cut = reader->has_title && !has_footer(reader);
    if (report->is_cut)
        draft_report(reader->draft, CHECK_CUT_REPORT, report->line,
                     "this report has no \"seconds time elapsed\", so rows may be missing");
    preamble_find_groups(&reader->own, reader->draft->sheet, report);
    preamble_clear(&reader->own);
    reader->report = NULL;
}

static void open_report(struct stat_reader *reader, uint64_t line, bool has_title)
{
    close_report(reader);
    reader->report = draft_begin(reader->draft, TOOL_PERF_STAT, line);
    reader->own = reader->coming;
    reader->coming = (struct preamble){ 0 };
    reader->report->invocation = reader->own.invocation ? reader->own.invocation : "";
    reader->report->cpu_model = reader->own.cpu_model ? reader->own.cpu_model : "";
    reader->has_title = has_title;
    reader->has_break = true;
    reader->form = ROW_TEXT;
}

static void take_title(struct stat_reader *reader, const struct pattern *pattern, uint64_t line)
{
    /* With --summary, the title follows the intervals at once. */
    if (!reader->report || reader->has_title || !has_intervals(reader->report) || reader->has_break)
        open_report(reader, line, true);
    struct measurement *report = reader->report;
    struct sentence kind = pattern_text(pattern, "kind");
    char *title = pattern_copy(pattern, "title");
    char *whole = memory_printf("%s%s", kind.text, title);
    reader->has_title = reader->has_break = true;
    report->title = sheet_text(reader->draft->sheet, whole);
    report->runs = count_of_figure(figure_plain(pattern_text(pattern, "runs").text));
    report->reach = *kind.text ? REACH_PROCESS : REACH_COMMAND;
    if (strcmp(title, "system wide") == 0 || strncmp(title, "CPU(s) ", 7) == 0)
        report->reach = REACH_SYSTEM;
    free(whole);
    free(title);
}

static void take_footer(struct stat_reader *reader, const struct pattern *pattern)
{
    struct measurement *report = reader->report;
    char kind = *pattern_text(pattern, "kind").text;
    uint64_t *time = kind == 'u' ? &report->user_ns : &report->system_ns;
    time = kind == 't' ? &report->elapsed_ns : time;
    if (*time == UNKNOWN)
        *time = count_of_figure(figure_plain(pattern_text(pattern, "seconds").text) * 1e9);
}

static uint64_t count_in(const struct pattern *pattern, const char *group)
{
    return strtoull(pattern_text(pattern, group).text, NULL, 10);
}

static const char *kept(struct stat_reader *reader, const struct pattern *pattern,
                        const char *group)
{
    char *copy = pattern_copy(pattern, group);
    const char *text = sheet_text(reader->draft->sheet, copy);
    free(copy);
    return text;
}

static void take_preamble(struct stat_reader *reader, enum form form)
{
    const struct pattern *pattern = reader->patterns[form];
    bool is_between_intervals =
        reader->report && !reader->has_title && has_intervals(reader->report);
    struct preamble *preamble =
        form == FORM_RAW && is_between_intervals ? &reader->own : &reader->coming;
    if (form == FORM_GROUPS) {
        VECTOR_PUSH(&preamble->group_lists, kept(reader, pattern, "list"));
    } else if (form == FORM_METRIC) {
        VECTOR_PUSH(&preamble->metrics, kept(reader, pattern, "metric"));
    } else if (form == FORM_CPUID) {
        preamble->cpu_model = kept(reader, pattern, "model");
    } else if (form == FORM_SPLIT) {
        VECTOR_PUSH(&preamble->split_leaders, kept(reader, pattern, "event"));
    } else if (form == FORM_RAW) {
        VECTOR_PUSH(&preamble->raw_counts,
                    (struct raw_count){ kept(reader, pattern, "event"), count_in(pattern, "count"),
                                        count_in(pattern, "enabled"), count_in(pattern, "running"),
                                        preamble->run });
    } else if (form == FORM_RUN) {
        preamble->run = count_in(pattern, "run");
        preamble->opens.count = 0;
    } else {
        struct word target = text_word("%.60s", pattern_text(pattern, "target").text);
        if (preamble->opens.count == 0)
            preamble->first_target = target;
        if (strcmp(target.text, preamble->first_target.text) == 0)
            VECTOR_PUSH(&preamble->opens, (struct opened){ (int64_t)count_in(pattern, "descriptor"),
                                                           (int64_t)count_in(pattern, "leader") });
    }
}

static void take_form(struct stat_reader *reader, enum form form, uint64_t line)
{
    const struct pattern *pattern = reader->patterns[form];
    if (form == FORM_TITLE) {
        take_title(reader, pattern, line);
    } else if (form == FORM_FOOTER && reader->report) {
        take_footer(reader, pattern);
        reader->has_break = true;
    } else if (form >= FORM_GROUPS && form <= FORM_SPLIT) {
        take_preamble(reader, form);
    } else if (form == FORM_INVOCATION) {
        close_report(reader);
        preamble_clear(&reader->coming);
        reader->coming.invocation = kept(reader, pattern, "command");
    } else if (form == FORM_STARTED) {
        close_report(reader);
    } else if (reader->report) {
        reader->report->has_watchdog_hint |= form == FORM_WATCHDOG;
        reader->report->has_pmu_hint |= form == FORM_PMU_ADVICE;
    }
}

static bool starts_anew(const struct stat_reader *reader, const struct row *row)
{
    const struct measurement *report = reader->report;
    if (!report || has_footer(reader))
        return true;
    if (reader->has_title)
        return row->form != ROW_TEXT || row->reading.interval_ns != UNKNOWN;
    if (report->readings.count == 0 || row->form != reader->form)
        return true;
    const struct reading *first = report->readings.items;
    if (row->reading.interval_ns != UNKNOWN)
        return row->reading.interval_ns < first[report->readings.count - 1].interval_ns;
    if (has_intervals(report))
        return reader->has_break;
    /* Within one run, an event that is counted twice and all the time has one value. */
    bool contradicts =
        row->form != ROW_TEXT && first->counted_percent == 100 &&
        row->reading.counted_percent == 100 &&
        fabs(figure_of_count(first->running_ns) / figure_of_count(row->reading.running_ns) - 1) +
                fabs(first->value - row->reading.value) / fmax(first->value, 1) >
            0.001;
    return (reader->has_break || reader->blanks > 0 || contradicts) &&
           strcmp(row->event.text, report->series.items[0].event) == 0 &&
           strcmp(row->label.text, report->scopes.items[0].label) == 0;
}

/* False if it only looks like a row. */
static bool take_row(struct stat_reader *reader, struct row *row)
{
    bool is_first = starts_anew(reader, row);
    bool is_expected = !is_first && (reader->has_title || !reader->has_break);
    if (row->is_prose || (!row->is_telling && !is_expected))
        return false;
    if (is_first)
        open_report(reader, row->reading.line, false);
    struct draft *draft = reader->draft;
    struct measurement *report = reader->report;
    struct reading *reading = &row->reading;
    if (reading->state == READING_UNREADABLE)
        draft_report(draft, CHECK_BAD_RECORD, reading->line,
                     "\"%.60s\" is no count as perf prints one%s", row->value.text,
                     strpbrk(row->value.text, "Ee") ? "; a spreadsheet has rounded it" : "");
    if (row->is_of_system)
        report->reach = REACH_SYSTEM;
    if (*row->label.text)
        report->grouping = row->tid != NO_ID ? "thread" : "where";
    reading->repeats_intervals |= reading->interval_ns == UNKNOWN && has_intervals(report);
    reading->metric = sheet_text(draft->sheet, row->metric.text);
    reading->scope = draft_scope(draft,
                                 (struct scope){ row->label.text, row->name.text, row->tid,
                                                 row->cpu, row->tid != NO_ID, false },
                                 false);
    if (!*row->label.text)
        preamble_complete_row(&reader->own, sheet_text(draft->sheet, row->event.text),
                              row->unit.text, reading);
    if (reading->enabled_ns == UNKNOWN && reading->running_ns > 0)
        reading->enabled_ns =
            count_of_figure(figure_of_count(reading->running_ns) * 100 / reading->counted_percent);
    draft_add(draft, *reading, row->event.text, row->unit.text);
    reader->form = row->form;
    reader->has_break = reader->is_past_row = false;
    reader->blanks = 0;
    return true;
}

static bool take_rows(struct stat_reader *reader, const char *text, uint64_t line)
{
    struct row row;
    bool has_row = false;
    while (*text && (text = row_parse(reader->rows, text, line, &row)) && take_row(reader, &row))
        has_row = true;
    return has_row;
}

/* A further metric, or what a mail has moved off a row's line. */
static bool take_tail(struct stat_reader *reader, const char *text)
{
    struct measurement *report = reader->report;
    if (!report || reader->has_break || reader->blanks > 1 || report->readings.count == 0)
        return false;
    struct reading *reading = &report->readings.items[report->readings.count - 1];
    bool is_text = reader->form == ROW_TEXT;
    reader->is_past_row |= is_text && pattern_match(reader->tails[TAIL_GROUP], text);
    if (reader->is_past_row)
        return pattern_match(reader->tails[TAIL_MARKED], text) ||
               pattern_match(reader->tails[TAIL_WORDS], text);
    if (!is_text && pattern_match(reader->tails[TAIL_OTHER_METRIC], text))
        return true;
    if (!(is_text && pattern_match(reader->tails[TAIL_MARKED], text)) &&
        !(*reading->metric && pattern_match(reader->tails[TAIL_WORDS], text)))
        return false;
    struct sentence metric = text_sentence("%s", reading->metric);
    row_parse_tail(reader->rows, text, reading, &metric);
    reading->metric = sheet_text(reader->draft->sheet, metric.text);
    reader->blanks = 0;
    return true;
}

/* The line at `*index` with those that belong to it, past which `*index` moves. */
static char *unwrapped(struct stat_reader *reader, size_t *index)
{
    const struct draft *draft = reader->draft;
    const char *first = draft->lines.items[*index].text;
    for (size_t w = 0; w < LENGTH(wraps); w++) {
        if (!pattern_match(reader->beginnings[w], first))
            continue;
        char *text = memory_string(first);
        size_t last = *index;
        for (int i = 1; i < wraps[w].most_lines && !pattern_match(reader->endings[w], text) &&
                        draft_next_line(draft, last) < draft->lines.count;
             i++) {
            last = draft_next_line(draft, last);
            char *longer = memory_printf("%s %s", text,
                                         draft->lines.items[last].text +
                                             strspn(draft->lines.items[last].text, " "));
            free(text);
            text = longer;
        }
        if (pattern_match(reader->endings[w], text)) {
            *index = last;
            return text;
        }
        free(text);
    }
    return memory_string(first);
}

/* For a row that is wrapped before its event. */
static bool take_broken_row(struct stat_reader *reader, const char *text, size_t *index)
{
    const struct draft *draft = reader->draft;
    size_t next = draft_next_line(draft, *index);
    struct row row;
    if (!reader->report || next == draft->lines.count || !strpbrk(text, "0123456789<") ||
        strchr(text, '#') || row_parse(reader->rows, draft->lines.items[next].text, 0, &row))
        return false;
    char *joined = memory_printf("%s  %s", text, draft->lines.items[next].text);
    bool is_row = take_rows(reader, joined, draft->lines.items[*index].number);
    *index = is_row ? next : *index;
    free(joined);
    return is_row;
}

static void take_other_line(struct stat_reader *reader, const char *text, uint64_t line)
{
    const char *start = text + strspn(text, " ");
    if (row_is_resembled(reader->rows, text)) {
        VECTOR_PUSH(&reader->spoilt_lines, line);
    } else if (!take_tail(reader, text)) {
        bool is_inside =
            reader->report && !has_footer(reader) && (reader->has_title || !reader->has_break);
        if (is_inside && strchr("0123456789<", *start))
            draft_report(reader->draft, CHECK_UNREAD_LINES, line,
                         "this is no row that weft knows, and is skipped: %.80s", start);
        reader->has_break = true;
    }
}

static void take_line(struct stat_reader *reader, size_t *index)
{
    uint64_t line = reader->draft->lines.items[*index].number;
    char *text = unwrapped(reader, index);
    enum form form = 0;
    while (form < FORM_COUNT && !pattern_match(reader->patterns[form], text))
        form++;
    if (form < FORM_COUNT) {
        take_form(reader, form, line);
    } else if (!take_rows(reader, text, line) && !take_broken_row(reader, text, index)) {
        take_other_line(reader, text, line);
    }
    free(text);
}

void read_perf_stat(struct draft *draft)
{
    struct stat_reader reader = { .draft = draft, .rows = row_parser_new() };
    for (enum form form = 0; form < FORM_COUNT; form++)
        reader.patterns[form] = pattern_of_ours(expressions[form], 0);
    for (enum tail tail = 0; tail < TAIL_COUNT; tail++)
        reader.tails[tail] = pattern_of_ours(tails[tail], 0);
    for (size_t i = 0; i < LENGTH(wraps); i++) {
        reader.beginnings[i] = pattern_of_ours(wraps[i].beginning, 0);
        reader.endings[i] = pattern_of_ours(wraps[i].ending, 0);
    }
    for (size_t i = 0; i < draft->lines.count && !draft->is_too_full; i++) {
        const char *text = draft->lines.items[i].text;
        if (text[strspn(text, " \t,;")])
            take_line(&reader, &i);
        else
            reader.blanks++;
    }
    close_report(&reader);
    for (size_t i = 0; i < reader.spoilt_lines.count && draft->sheet->measurements.count > 0; i++)
        draft_report(draft, CHECK_BAD_RECORD, reader.spoilt_lines.items[i],
                     "this is like a row of perf stat, but cannot be read as one, and is left out. "
                     "A figure's marks may be ambiguous with the separator");
    free(reader.spoilt_lines.items);
    preamble_clear(&reader.coming);
    row_parser_free(reader.rows);
    for (enum tail tail = 0; tail < TAIL_COUNT; tail++)
        pattern_free(reader.tails[tail]);
    for (enum form form = 0; form < FORM_COUNT; form++)
        pattern_free(reader.patterns[form]);
    for (size_t i = 0; i < LENGTH(wraps); i++) {
        pattern_free(reader.beginnings[i]);
        pattern_free(reader.endings[i]);
    }
}
