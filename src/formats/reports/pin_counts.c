/* The output of inscount0, 1 and 2, icount, MyPinTool and inscount_tls. */
#include <string.h>

#include "draft.h"
#include "figure.h"

#define COUNT "(?<count>\\d(?:[\\d.,\\x20]|" OTHER_SEPARATOR ")*)$"

enum form {
    FORM_THREAD,
    FORM_THREAD_TOTAL,
    FORM_BARE,
    FORM_INSTRUCTIONS,
    FORM_THREAD_NUMBER,
    FORM_MENTION,
    FORM_COUNT,
};

/* On standard output they may follow what the program has left on the line. */
static const char *const expressions[FORM_COUNT] = {
    [FORM_THREAD] = "Count\\[(?<index>\\d{1,9})\\] *= *" COUNT,
    [FORM_THREAD_TOTAL] = "Total number of threads *= *" COUNT,
    [FORM_BARE] = "^\\s*Count\\s+" COUNT,
    [FORM_INSTRUCTIONS] = "^\\s*Number of instructions: *" COUNT,
    [FORM_THREAD_NUMBER] = "^\\s*Number of threads: *" COUNT,
    [FORM_MENTION] = "inscount(?!_tls)|icount|\\bPin\\b(?!.*_tls)|\\bpin\\s(?!.*_tls)",
};

struct pin_reader {
    struct draft *draft;
    struct pattern *patterns[FORM_COUNT];
    struct measurement *by_thread; /* that is still open */
    struct measurement *plain;     /* the latest */
};

static void add_count(struct draft *draft, const struct report_line *line, const char *count,
                      uint32_t scope)
{
    struct reading reading = reading_blank(line->number);
    struct figure figure = figure_read(count, "");
    reading.scope = scope;
    if (figure.status == FIGURE_READ && figure.decimals == 0) {
        reading.value = figure.value;
    } else {
        reading.state = READING_UNREADABLE;
        draft_report(draft, CHECK_BAD_RECORD, line->number, "\"%.60s\" is no count", count);
    }
    draft_add(draft, reading, "instructions", "");
}

static void close_threads(struct pin_reader *reader)
{
    struct measurement *measurement = reader->by_thread;
    reader->by_thread = NULL;
    if (!measurement || measurement->thread_count <= measurement->readings.count)
        return;
    measurement->is_cut = true;
    if (measurement->thread_count == UNKNOWN)
        draft_report(reader->draft, CHECK_CUT_REPORT, measurement->line,
                     "there is no \"Total number of threads\", so threads may be missing, and the "
                     "sum is a lower bound");
    else
        draft_report(reader->draft, CHECK_CUT_REPORT, measurement->line,
                     "only %zu of %s have a count, so the sum is a lower bound",
                     measurement->readings.count,
                     text_counted(measurement->thread_count, "thread").text);
}

/* The total comes last in today's kit, and came first in older ones. */
static void take_thread_line(struct pin_reader *reader, const struct report_line *line,
                             enum form form)
{
    struct sentence count = pattern_text(reader->patterns[form], "count");
    if (form == FORM_THREAD_TOTAL && reader->by_thread &&
        reader->by_thread->thread_count != UNKNOWN)
        close_threads(reader);
    if (!reader->by_thread) {
        reader->by_thread = draft_begin(reader->draft, TOOL_PIN_THREADS, line->number);
        reader->by_thread->grouping = "Pin's index";
    }
    if (form == FORM_THREAD_TOTAL) {
        reader->by_thread->thread_count = count_of_figure(figure_read(count.text, "").value);
        if (reader->by_thread->readings.count > 0)
            close_threads(reader);
        return;
    }
    /* Pin hands an index out again once its thread has ended. */
    struct sentence index = pattern_text(reader->patterns[form], "index");
    struct scope scope = scope_labelled(index.text);
    scope.is_thread = true;
    add_count(reader->draft, line, count.text, draft_scope(reader->draft, scope, true));
}

static void take_plain_count(struct pin_reader *reader, const struct report_line *line,
                             enum form form)
{
    struct draft *draft = reader->draft;
    struct measurement *before = reader->plain;
    reader->plain = draft_begin(draft, TOOL_PIN_COUNT, line->number);
    /* With text between them, they may as well be two runs in one mail. */
    if (before && before->line + 1 == line->number)
        before->shares_file = reader->plain->shares_file = true;
    add_count(draft, line, pattern_text(reader->patterns[form], "count").text,
              draft_scope(draft, scope_labelled(""), false));
}

static bool matches(struct pin_reader *reader, enum form form, const struct report_line *line)
{
    return !reader->draft->is_too_full && pattern_match(reader->patterns[form], line->text);
}

void read_pin_counts(struct draft *draft)
{
    struct pin_reader reader = { .draft = draft };
    const struct report_line *lines = draft->lines.items;
    for (enum form form = 0; form < FORM_COUNT; form++)
        reader.patterns[form] = pattern_of_ours(expressions[form], 0);
    bool is_mentioned = false;
    for (size_t i = 0; i < draft->lines.count; i++) {
        is_mentioned = is_mentioned || matches(&reader, FORM_MENTION, &lines[i]);
        for (enum form form = FORM_THREAD; form <= FORM_THREAD_TOTAL; form++) {
            if (matches(&reader, form, &lines[i]))
                take_thread_line(&reader, &lines[i], form);
        }
    }
    close_threads(&reader);
    /* Beside another report, "Count 3" is more likely the program's own. */
    bool wants_bare = is_mentioned || draft->sheet->measurements.count == 0;
    for (size_t i = 0; i < draft->lines.count; i++) {
        if (wants_bare && matches(&reader, FORM_BARE, &lines[i]))
            take_plain_count(&reader, &lines[i], FORM_BARE);
        else if (matches(&reader, FORM_INSTRUCTIONS, &lines[i]))
            take_plain_count(&reader, &lines[i], FORM_INSTRUCTIONS);
        else if (reader.plain && matches(&reader, FORM_THREAD_NUMBER, &lines[i]))
            reader.plain->thread_count = count_of_figure(
                figure_read(pattern_text(reader.patterns[FORM_THREAD_NUMBER], "count").text, "")
                    .value);
    }
    for (enum form form = 0; form < FORM_COUNT; form++)
        pattern_free(reader.patterns[form]);
}
