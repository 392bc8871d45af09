/* Opens text files for the formats, and explains why no format has taken a file. */
#include <string.h>

#include "importer.h"
#include "weft/io/lines.h"

bool format_open_text(struct container *container, const char *path)
{
    struct error ignored; /* format_explain_refusal will meet it again */
    if (!container_open(container, path, &ignored))
        return false;
    if (container->members.count == 1 && lines_is_text(container))
        return true;
    container_close(container);
    return false;
}

static bool has_overlong_line(const struct container *container, const char *path,
                              struct error *error)
{
    struct lines *lines = lines_open_head(container);
    uint64_t number = 0;
    while (lines_read(lines, LINE_ENDS).text)
        number++;
    bool is_found = source_state(lines_source(lines)) == SOURCE_PAST_LIMIT;
    if (is_found)
        error_set(error, "%s, line %s: %s", path, text_count(number + 1).text,
                  source_problem(lines_source(lines)));
    lines_close(lines);
    return is_found;
}

static void explain_text(const struct container *container, const char *path, struct error *error)
{
    if (!has_overlong_line(container, path, error))
        error_set(error,
                  "%s: not a trace that weft reads, nor a report of Pin, VTune or perf stat. As a "
                  "log, it lacks lines like \"Core # 0 @ 1 refs, ... == thread 7\" (from -verbose "
                  "2) or \"Output #0 saw CPU_ID marker: 3\"; --pattern describes others",
                  path);
}

void format_explain_refusal(const char *path, struct error *error)
{
    struct container container;
    if (!container_open(&container, path, error))
        return;
    unsigned char head[64];
    struct error problem = { "" };
    size_t got = 0;
    if (container.members.count > 0)
        got = source_peek(&container, 0, head, sizeof head, &problem);

    if (*problem.message)
        error_set(error, "%s: %s", path, problem.message);
    else if (container.recovered && got == 0)
        error_set(error, "%s: the zip is cut short before its first member", path);
    else if (got == 0 && container.members.count <= 1)
        error_set(error, "%s: the file is empty%s", path,
                  strstr(path_name(path), ".trace")
                      ? ""
                      : ". If it is Pin's, the run never finished: the count is written at exit");
    else if (!container.is_zip && got >= 4 && memcmp(head, "PK\3\4", 4) == 0)
        error_set(error, "%s: a zip that is packed again, with %s; undo that first", path,
                  container.name);
    else if (container.is_zip)
        error_set(error, "%s: not a trace that weft reads: the zip's first member is \"%s\"", path,
                  container.members.items[0].name);
    else if (lines_is_text(&container))
        explain_text(&container, path, error);
    else
        error_set(error,
                  "%s: not a trace that weft reads: no drmemtrace, kernel capture or schedule file",
                  path);
    container_close(&container);
}
