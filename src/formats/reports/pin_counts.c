/* Parses the output of inscount0, 1 and 2, icount, MyPinTool and inscount_tls. */
#include <stdlib.h>
#include <string.h>

#include "number.h"
#include "report_builder.h"

#define COUNT "(?<count>\\d(?:[\\d.,\\x20]|" OTHER_SEPARATOR ")*)$"

enum {
    MIN_INSTRUCTIONS = 1000 /* that a process runs */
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

/* On standard output, Pin's lines may follow what the program has left on the line. */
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
    struct report_builder *builder;
    struct pattern *patterns[FORM_COUNT];
    struct measurement *by_thread; /* that is still open */
    struct measurement *plain;     /* the latest */
    size_t surplus; /* counts that come before those of the run whose total follows */
};

static uint64_t matched_count(const struct pin_reader *reader, enum form form)
{
    return count_from_double(
        number_read(pattern_text(reader->patterns[form], "count").text, "").value);
}

static void add_count(struct report_builder *builder, const struct report_line *line,
                      const char *count, uint32_t scope, const char *event)
{
    struct counter_value value = counter_value_blank(line->number);
    struct number number = number_read(count, "");
    value.scope = scope;
    if (number.status == NUMBER_READ && number.decimals == 0) {
        value.value = number.value;
    } else {
        value.state = VALUE_UNREADABLE;
        builder_finding(builder, CHECK_BAD_RECORD, line->number, "\"%s\" is no count", count);
    }
    builder_add(builder, value, event, "");
    if (builder_ends_inside(builder, (size_t)(line - builder->lines.items)))
        builder_cut_line(builder);
}

static void close_threads(struct pin_reader *reader)
{
    struct measurement *measurement = reader->by_thread;
    reader->by_thread = NULL;
    if (!measurement || measurement->thread_count <= measurement->values.count)
        return;
    measurement->is_cut = true;
    if (measurement->thread_count == UNKNOWN)
        builder_finding(
            reader->builder, CHECK_CUT_REPORT, measurement->line,
            "there is no \"Total number of threads\", so threads may be missing, and the "
            "sum is a lower bound");
    else
        builder_finding(reader->builder, CHECK_CUT_REPORT, measurement->line,
                        "only %zu of %s have a count, so the sum is a lower bound",
                        measurement->values.count,
                        text_counted(measurement->thread_count, "thread").text);
}

/* Returns how many counts before the next total exceed its threads. They are those of an earlier
 * run that was killed. */
static size_t count_surplus(struct pin_reader *reader, const struct report_line *line)
{
    const struct report_builder *builder = reader->builder;
    struct pattern *total = reader->patterns[FORM_THREAD_TOTAL];
    size_t counts = 0;
    for (; line < builder->lines.items + builder->lines.count; line++) {
        if (pattern_match(total, line->text)) {
            uint64_t threads = matched_count(reader, FORM_THREAD_TOTAL);
            bool is_unreliable =
                threads == 0 || builder_ends_inside(builder, (size_t)(line - builder->lines.items));
            return is_unreliable ? 0 : (size_t)sat_sub(counts, threads);
        }
        counts += pattern_match(reader->patterns[FORM_THREAD], line->text);
    }
    return 0;
}

/* Parses a thread's count or the number of threads. The total comes last in today's kit, and came
 * first in older ones. */
static void parse_thread_line(struct pin_reader *reader, const struct report_line *line,
                              enum form form)
{
    struct str512 count = pattern_text(reader->patterns[form], "count");
    struct str512 index = pattern_text(reader->patterns[form], "index");
    if (form == FORM_THREAD_TOTAL && reader->by_thread &&
        reader->by_thread->thread_count != UNKNOWN)
        close_threads(reader);
    if (!reader->by_thread) {
        reader->by_thread = builder_begin(reader->builder, TOOL_PIN_THREADS, line->number);
        reader->by_thread->grouping = "Pin's index";
        reader->surplus = form == FORM_THREAD ? count_surplus(reader, line) : 0;
    }
    if (form == FORM_THREAD_TOTAL) {
        reader->by_thread->thread_count = matched_count(reader, form);
        if (reader->by_thread->values.count > 0)
            close_threads(reader);
        return;
    }
    /* Pin hands an index out again once its thread has ended. */
    struct scope scope = scope_with_label(index.text);
    scope.is_thread = true;
    add_count(reader->builder, line, count.text, builder_scope(reader->builder, scope, true),
              "instructions");
    bool ends_surplus = reader->surplus > 0 && --reader->surplus == 0;
    if (ends_surplus || reader->by_thread->values.count == reader->by_thread->thread_count)
        close_threads(reader);
}

static void add_plain_count(struct pin_reader *reader, const struct report_line *line,
                            enum form form)
{
    struct report_builder *builder = reader->builder;
    struct measurement *before = reader->plain;
    reader->plain = builder_begin(builder, TOOL_PIN_COUNT, line->number);
    /* With text between them, they may as well be two runs in one mail. */
    if (before && before->line + 1 == line->number)
        before->shares_file = reader->plain->shares_file = true;
    add_count(builder, line, pattern_text(reader->patterns[form], "count").text,
              builder_scope(builder, scope_with_label(""), false), "instructions");
}

static bool matches(struct pin_reader *reader, enum form form, const struct report_line *line)
{
    return !reader->builder->is_too_full && pattern_match(reader->patterns[form], line->text);
}

/* Returns false if it is none of the lines of a tool with one counter. */
static bool parse_plain_line(struct pin_reader *reader, const struct report_line *line,
                             bool wants_bare)
{
    struct report_builder *builder = reader->builder;
    if (matches(reader, FORM_BARE, line)) {
        if (wants_bare)
            add_plain_count(reader, line, FORM_BARE);
        else if (matched_count(reader, FORM_BARE) >= MIN_INSTRUCTIONS)
            builder_finding(
                builder, CHECK_UNREAD_LINES, line->number,
                "this may be Pin's count or the program's own output, and is skipped. If it "
                "is Pin's, give it a file of its own, or name inscount in this one");
    } else if (matches(reader, FORM_INSTRUCTIONS, line)) {
        add_plain_count(reader, line, FORM_INSTRUCTIONS);
    } else if (reader->plain && matches(reader, FORM_BLOCKS, line)) {
        add_count(builder, line, pattern_text(reader->patterns[FORM_BLOCKS], "count").text, 0,
                  "basic blocks");
    } else if (reader->plain && reader->plain->thread_count == UNKNOWN &&
               matches(reader, FORM_THREAD_NUMBER, line)) {
        reader->plain->thread_count = matched_count(reader, FORM_THREAD_NUMBER);
    } else {
        return false;
    }
    return true;
}

/* Returns true if one of Pin's lines may start like this. */
static bool may_start_pin_line(const char *text)
{
    static const char *const starts[] = { "Count[", "Count ",
                                          "Total number of threads = ", "Number of " };
    for (size_t i = 0; i < LENGTH(starts); i++) {
        if (*text &&
            strncmp(text, starts[i], (size_t)min_u64(strlen(text), strlen(starts[i]))) == 0)
            return true;
    }
    return false;
}

void read_pin_counts(struct report_builder *builder)
{
    struct pin_reader reader = { .builder = builder };
    const struct report_line *lines = builder->lines.items;
    patterns_compile(reader.patterns, expressions, FORM_COUNT, 0);
    size_t others = builder->report->measurements.count;
    bool is_mentioned = false;
    for (size_t i = 0; i < builder->lines.count; i++) {
        is_mentioned = is_mentioned || matches(&reader, FORM_MENTION, &lines[i]);
        for (enum form form = FORM_THREAD; form <= FORM_THREAD_TOTAL; form++) {
            if (matches(&reader, form, &lines[i]))
                parse_thread_line(&reader, &lines[i], form);
        }
    }
    close_threads(&reader);
    /* Beside another report, "Count 3" is more likely the program's own. */
    bool wants_bare = is_mentioned || builder->report->measurements.count == 0;
    VECTOR(size_t) damaged = { 0 };
    for (size_t i = 0; i < builder->lines.count; i++) {
        if (!parse_plain_line(&reader, &lines[i], wants_bare) &&
            !matches(&reader, FORM_THREAD, &lines[i]) &&
            !matches(&reader, FORM_THREAD_TOTAL, &lines[i]) &&
            (matches(&reader, FORM_DAMAGED, &lines[i]) ||
             (builder_ends_inside(builder, i) && may_start_pin_line(lines[i].text))))
            VECTOR_PUSH(&damaged, i);
    }
    for (size_t i = 0; i < damaged.count && builder->report->measurements.count > others; i++) {
        if (builder_ends_inside(builder, damaged.items[i]))
            builder_cut_line(builder);
        else
            builder_unread_line(builder, damaged.items[i]);
    }
    free(damaged.items);
    patterns_free(reader.patterns, FORM_COUNT);
}
