/* The table of formats, and the search for the one that opens a path. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "weft/format.h"

/* Asked in this order, so a format with a weak signature comes late. */
static const struct format *const formats[] = {
    &format_perf,        &format_trace_dat,     &format_drmemtrace,
    &format_record_file, &format_schedule_file, &format_capture_text,
    &format_pin_trace,   &format_log,           &format_report,
};

struct trace *trace_open(const char *path, struct error *error)
{
    return trace_open_with_pattern(path, NULL, error);
}

struct trace *trace_open_with_pattern(const char *path, const char *pattern, struct error *error)
{
    struct stat status;
    bool is_input = strcmp(path, "-") == 0;
    /* Formats read a file more than once, and out of order. */
    int copy = is_input ? path_copy_standard_input(error) : -1;
    if (is_input ? copy < 0 : stat(path, &status) != 0 && !error_system(error, path))
        return NULL;
    struct trace *trace = memory_zeroed(1, sizeof *trace);
    trace->copy = copy;
    trace->path = memory_string(path);
    trace->pattern = pattern;
    for (size_t end = strlen(path); end > 1 && trace->path[end - 1] == '/'; end--)
        trace->path[end - 1] = '\0';

    char *tidy_path =
        is_input ? memory_printf("/proc/self/fd/%d", copy) : memory_string(trace->path);
    enum opening opening = OPENING_NOT_MINE;
    for (size_t i = 0; i < LENGTH(formats) && opening == OPENING_NOT_MINE; i++) {
        trace->format = formats[i];
        opening = formats[i]->open(trace, tidy_path, error);
    }
    if (opening == OPENING_NOT_MINE)
        format_explain_refusal(is_input ? tidy_path : path, error);
    if (opening != OPENING_DONE && is_input &&
        strncmp(error->message, tidy_path, strlen(tidy_path)) == 0)
        error_set(error, "-%s", text_sentence("%.500s", error->message + strlen(tidy_path)).text);
    free(tidy_path);
    if (opening == OPENING_DONE)
        return trace;
    trace_close(trace);
    return NULL;
}
