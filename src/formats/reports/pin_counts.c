/* The output of inscount0, 1 and 2, icount, MyPinTool and inscount_tls. */
#include <stdlib.h>
#include <string.h>

#include "draft.h"
#include "figure.h"

#define COUNT "(?<count>\\d(?:[\\d.,\\x20]|" OTHER_SEPARATOR ")*)$"

enum {
    FEWEST_INSTRUCTIONS = 1000 /* that a process runs */
};

enum form {
    FORM_THREAD,
    FORM_THREAD_TOTAL,
    FORM_BARE,
    FORM_INSTRUCTIONS,
    FORM_THREAD_NUMBER,
    FORM_BLOCKS,
    FORM_DAMAGED,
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
    [FORM_BLOCKS] = "^\\s*Number of basic blocks: *" COUNT,
    [FORM_DAMAGED] = ("Count\\[\\d|Total number of threads|^\\s*(?:Count\\s+\\d\\S*$|Number of "
                      "(?:instructions|basic blocks|threads):)"),
    [FORM_MENTION] = "inscount(?!_tls)|icount|\\bPin\\b(?!.*_tls)|\\bpin\\s(?!.*_tls)",
};

struct pin_reader {
    struct draft *draft;
    struct pattern *patterns[FORM_COUNT];
    struct measurement *by_thread; /* that is still open */
    struct measurement *plain;     /* the latest */
    size_t surplus; /* counts that come before those of the run whose total follows */
};

static uint64_t count_in(const struct pin_reader *reader, enum form form)
{
    return count_of_figure(
        figure_read(pattern_text(reader->patterns[form], "count").text, "").value);
}

static void add_count(struct draft *draft, const struct report_line *line, const char *count,
                      uint32_t scope, const char *event)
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
    draft_add(draft, reading, event, "");
    if (draft_ends_inside(draft, (size_t)(line - draft->lines.items)))
        draft_report_cut_line(draft);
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

/* More counts before a total than it has threads are those of an earlier run that was killed. */
static size_t surplus_from(struct pin_reader *reader, const struct report_line *line)
{
    const struct draft *draft = reader->draft;
    struct pattern *total = reader->patterns[FORM_THREAD_TOTAL];
    size_t counts = 0;
    for (; line < draft->lines.items + draft->lines.count; line++) {
        if (pattern_match(total, line->text)) {
            uint64_t threads = count_in(reader, FORM_THREAD_TOTAL);
            bool is_doubtful =
                threads == 0 || draft_ends_inside(draft, (size_t)(line - draft->lines.items));
            return is_doubtful ? 0 : (size_t)capped_difference(counts, threads);
        }
        counts += pattern_match(reader->patterns[FORM_THREAD], line->text);
    }
    return 0;
}

/* The total comes last in today's kit, and came first in older ones. */
static void take_thread_line(struct pin_reader *reader, const struct report_line *line,
                             enum form form)
{
    struct sentence count = pattern_text(reader->patterns[form], "count");
    struct sentence index = pattern_text(reader->patterns[form], "index");
    if (form == FORM_THREAD_TOTAL && reader->by_thread &&
        reader->by_thread->thread_count != UNKNOWN)
        close_threads(reader);
    if (!reader->by_thread) {
        reader->by_thread = draft_begin(reader->draft, TOOL_PIN_THREADS, line->number);
        reader->by_thread->grouping = "Pin's index";
        reader->surplus = form == FORM_THREAD ? surplus_from(reader, line) : 0;
    }
    if (form == FORM_THREAD_TOTAL) {
        reader->by_thread->thread_count = count_in(reader, form);
        if (reader->by_thread->readings.count > 0)
            close_threads(reader);
        return;
    }
    /* Pin hands an index out again once its thread has ended. */
    struct scope scope = scope_labelled(index.text);
    scope.is_thread = true;
    add_count(reader->draft, line, count.text, draft_scope(reader->draft, scope, true),
              "instructions");
    bool ends_surplus = reader->surplus > 0 && --reader->surplus == 0;
    if (ends_surplus || reader->by_thread->readings.count == reader->by_thread->thread_count)
        close_threads(reader);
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
              draft_scope(draft, scope_labelled(""), false), "instructions");
}

static bool matches(struct pin_reader *reader, enum form form, const struct report_line *line)
{
    return !reader->draft->is_too_full && pattern_match(reader->patterns[form], line->text);
}

/* False if it is none of the lines of a tool with one counter. */
static bool take_plain_line(struct pin_reader *reader, const struct report_line *line,
                            bool wants_bare)
{
    struct draft *draft = reader->draft;
    if (matches(reader, FORM_BARE, line)) {
        if (wants_bare)
            take_plain_count(reader, line, FORM_BARE);
        else if (count_in(reader, FORM_BARE) >= FEWEST_INSTRUCTIONS)
            draft_report(
                draft, CHECK_UNREAD_LINES, line->number,
                "this may be Pin's count or the program's own output, and is skipped. If it "
                "is Pin's, give it a file of its own, or name inscount in this one");
    } else if (matches(reader, FORM_INSTRUCTIONS, line)) {
        take_plain_count(reader, line, FORM_INSTRUCTIONS);
    } else if (reader->plain && matches(reader, FORM_BLOCKS, line)) {
        add_count(draft, line, pattern_text(reader->patterns[FORM_BLOCKS], "count").text, 0,
                  "basic blocks");
    } else if (reader->plain && reader->plain->thread_count == UNKNOWN &&
               matches(reader, FORM_THREAD_NUMBER, line)) {
        reader->plain->thread_count = count_in(reader, FORM_THREAD_NUMBER);
    } else {
        return false;
    }
    return true;
}

/* True if one of Pin's lines may start like this. */
static bool is_start_of_line(const char *text)
{
    static const char *const starts[] = { "Count[", "Count ",
                                          "Total number of threads = ", "Number of " };
    for (size_t i = 0; i < LENGTH(starts); i++) {
        if (*text && strncmp(text, starts[i], (size_t)lesser(strlen(text), strlen(starts[i]))) == 0)
            return true;
    }
    return false;
}

void read_pin_counts(struct draft *draft)
{
    struct pin_reader reader = { .draft = draft };
    const struct report_line *lines = draft->lines.items;
    for (enum form form = 0; form < FORM_COUNT; form++)
        reader.patterns[form] = pattern_of_ours(expressions[form], 0);
    size_t others = draft->sheet->measurements.count;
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
    VECTOR(size_t) damaged = { 0 };
    for (size_t i = 0; i < draft->lines.count; i++) {
        if (!take_plain_line(&reader, &lines[i], wants_bare) &&
            !matches(&reader, FORM_THREAD, &lines[i]) &&
            !matches(&reader, FORM_THREAD_TOTAL, &lines[i]) &&
            (matches(&reader, FORM_DAMAGED, &lines[i]) ||
             (draft_ends_inside(draft, i) && is_start_of_line(lines[i].text))))
            VECTOR_PUSH(&damaged, i);
    }
    for (size_t i = 0; i < damaged.count && draft->sheet->measurements.count > others; i++) {
        if (draft_ends_inside(draft, damaged.items[i]))
            draft_report_cut_line(draft);
        else
            draft_report_unread(draft, damaged.items[i]);
    }
    free(damaged.items);
    for (enum form form = 0; form < FORM_COUNT; form++)
        pattern_free(reader.patterns[form]);
}
