/* What several formats need. */
#include <ctype.h>
#include <string.h>

#include "weft/format.h"
#include "weft/path.h"

#include "weft/source.h"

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
        error_set(error, "%s: the file is empty", path);
    else if (container.is_zip)
        error_set(error, "%s: not a trace that weft reads: the zip's first member is \"%s\"", path,
                  container.members.items[0].name);
    else
        error_set(
            error,
            "%s: not a trace that weft reads: no drmemtrace, kernel capture, schedule file or log",
            path);
    container_close(&container);
}

void format_begin_derived(struct trace *trace, const struct container *container,
                          enum sharding sharding, const char *name)
{
    trace->format_name = name;
    trace->whole = true;
    trace->sharding = sharding;
    trace->clock.ns_per_tick = 1000;
    trace->source_path = path_parent(container->path);
    VECTOR_PUSH(&trace->facts,
                (struct fact){ "container", text_sentence("%s", container->name), UNKNOWN });
}

void format_skip_record_checks(const struct trace *trace, const char **reasons)
{
    for (enum check check = CHECK_ONE_TID; check < CHECK_SERIAL_COUNT; check++)
        reasons[check] = trace->sharding == BY_LIST
                             ? "a schedule file holds no records of threads"
                             : "a simulator's journal holds no records of threads";
}

bool format_is_text(const struct container *container)
{
    unsigned char head[256];
    size_t size = source_peek(container, 0, head, sizeof head, NULL);
    bool is_utf16 =
        size >= 2 && (memcmp(head, "\xff\xfe", 2) == 0 || memcmp(head, "\xfe\xff", 2) == 0);
    size_t controls = 0;
    for (size_t i = 0; i < size; i++)
        controls += head[i] < ' ' && !isspace(head[i]) && head[i] != '\033';
    return is_utf16 || (size > 0 && controls <= size / 32);
}
