#include "output.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool is_capable_terminal(int fd)
{
    const char *term = getenv("TERM");
    return isatty(fd) && term && strcmp(term, "dumb") != 0;
}

static bool wants_color(const struct invocation *invocation)
{
    if (invocation->color != COLOR_AUTO)
        return invocation->color == COLOR_ALWAYS;
    return !color_is_refused_by_environment() && is_capable_terminal(STDOUT_FILENO);
}

static PRINTF_LIKE(2, 0) void write_formatted(FILE *file, const char *format, va_list arguments)
{
    char *text = memory_vprintf(format, arguments);
    text_write_escaped(file, text);
    free(text);
}

static PRINTF_LIKE(3, 0) void write_styled(const struct invocation *invocation, enum style style,
                                           const char *format, va_list arguments)
{
    static const char *const codes[] = {
        [STYLE_HEADING] = "1", [STYLE_ERROR] = "1;31", [STYLE_WARNING] = "1;33",
        [STYLE_NOTE] = "36",   [STYLE_GOOD] = "32",
    };
    bool colored = style != STYLE_PLAIN && wants_color(invocation);
    if (colored)
        printf("\033[%sm", codes[style]);
    write_formatted(stdout, format, arguments);
    if (colored)
        fputs("\033[m", stdout);
}

void output_text(const struct invocation *invocation, enum style style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_styled(invocation, style, format, arguments);
    va_end(arguments);
}

void output_line(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_formatted(stdout, format, arguments);
    va_end(arguments);
    output_newline();
}

void output_heading(const struct invocation *invocation, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_styled(invocation, STYLE_HEADING, format, arguments);
    va_end(arguments);
    output_newline();
}

void output_newline(void)
{
    putchar('\n');
}

void output_printout(const struct invocation *invocation, struct printout *printout)
{
    for (size_t i = 0; i < printout->lines.count; i++) {
        const struct printed_line *line = &printout->lines.items[i];
        output_text(invocation, line->is_heading ? STYLE_HEADING : STYLE_PLAIN, "%s", line->text);
        output_newline();
    }
    printout_clear(printout);
}

void output_complaint(const char *format, ...)
{
    fflush(stdout);
    fputs("weft: ", stderr);
    va_list arguments;
    va_start(arguments, format);
    write_formatted(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
}

void output_damage(const struct findings *findings)
{
    enum {
        MOST_SHOWN = 5
    };
    const char *shown[MOST_SHOWN];
    size_t count = 0;
    for (size_t i = 0; i < findings->count; i++) {
        const char *message = findings->items[i].message;
        enum check check = findings->items[i].check;
        bool bears_on_all = check == CHECK_INFERRED_LAYOUT || check == CHECK_UNKNOWN_CLOCK ||
                            check == CHECK_NO_SCHEDULER_EVENTS || check == CHECK_TURN_ORDER;
        bool is_repeat = false; /* as when both sides of a diff have the same damage */
        for (size_t k = 0; k < lesser(count, MOST_SHOWN); k++)
            is_repeat |= strcmp(shown[k], message) == 0;
        if ((check_is_damage(check) || bears_on_all) && !is_repeat && count++ < MOST_SHOWN) {
            shown[count - 1] = message;
            output_complaint("%s", message);
        }
    }
    if (count > MOST_SHOWN)
        output_complaint("and %zu more like these, which `weft check` lists", count - MOST_SHOWN);
}

bool output_progress(void *context, const struct trace *trace, unsigned percent)
{
    static const char filled[] = "####################";
    (void)context;
    (void)trace;
    if (!is_capable_terminal(STDERR_FILENO))
        return true;
    int width = (int)strlen(filled);
    if (percent < 100)
        fprintf(stderr, "reading [%-*.*s] %u%%\r", width, width * (int)percent / 100, filled,
                percent);
    else
        fputs("\033[K", stderr);
    return true;
}

struct json output_json(void)
{
    struct json json = { .file = stdout, .indented_depth = 2 };
    json_begin_object(&json, NULL);
    return json;
}

void output_json_place(struct json *json, const struct survey *survey, const struct place *place)
{
    struct word position = position_text(survey->trace, place);
    json_string(json, "position", *position.text ? position.text : NULL);
    json_count(json, "record", place->record);
    json_timestamp(json, "timestamp", survey_timestamp(survey, place->stream, place->time));
    json_count(json, "offset_ns", survey_offset_ns(survey, place->time));
}
