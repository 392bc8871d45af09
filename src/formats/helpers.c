/* What several formats need. */
#include <ctype.h>
#include <isa-l/crc64.h>
#include <string.h>

#include "weft/format.h"
#include "weft/path.h"

static bool is_text(const struct container *container)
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
        error_set(error,
                  "%s: the file is empty. If it is Pin's, the run never finished: the count is "
                  "written at exit",
                  path);
    else if (container.is_zip)
        error_set(error, "%s: not a trace that weft reads: the zip's first member is \"%s\"", path,
                  container.members.items[0].name);
    else if (is_text(&container))
        error_set(error,
                  "%s: not a trace that weft reads, nor a report of Pin, VTune or perf stat. As a "
                  "log, it lacks lines like \"Core # 0 @ 1 refs, ... == thread 7\" (from -verbose "
                  "2) or \"Output #0 saw CPU_ID marker: 3\"; --pattern describes others",
                  path);
    else
        error_set(error,
                  "%s: not a trace that weft reads: no drmemtrace, kernel capture or schedule file",
                  path);
    container_close(&container);
}

static void begin(struct trace *trace, const struct container *container, enum sharding sharding,
                  const char *name)
{
    trace->format_name = name;
    trace->whole = true;
    trace->sharding = sharding;
    trace->clock.ns_per_tick = 1000;
    VECTOR_PUSH(&trace->facts,
                (struct fact){ "container", text_sentence("%s", container->name), UNKNOWN });
}

void format_begin_flat(struct trace *trace, const struct container *container,
                       enum sharding sharding, const char *name)
{
    begin(trace, container, sharding, name);
    trace->unpacking_bytes = source_need(container);
    VECTOR_PUSH(&trace->streams, (struct stream){ trace->path, NO_ID, NO_ID, NO_ID, NO_ID, UNKNOWN,
                                                  container->size, 1, NULL });
}

void format_begin_derived(struct trace *trace, const struct container *container,
                          enum sharding sharding, const char *name)
{
    begin(trace, container, sharding, name);
    trace->source_path = path_parent(container->path);
}

void format_skip_record_checks(const struct trace *trace, const char **reasons)
{
    for (enum check check = CHECK_ONE_TID; check < CHECK_SERIAL_COUNT; check++)
        reasons[check] = trace->sharding == BY_LIST
                             ? "a schedule file holds no records of threads"
                             : "a simulator's journal holds no records of threads";
}

bool format_open_text(struct container *container, const char *path)
{
    struct error ignored; /* format_explain_refusal will meet it again */
    if (!container_open(container, path, &ignored))
        return false;
    if (container->members.count == 1 && is_text(container))
        return true;
    container_close(container);
    return false;
}

bool format_report_source(const struct trace *trace, const struct source *source, uint64_t line,
                          struct findings *findings)
{
    if (!*source_problem(source))
        return false;
    enum check check = source_state(source) == SOURCE_CUT ? CHECK_CUT_FILE : CHECK_MEMBER_CRC;
    findings_add(findings, finding_at(check, place_nowhere()), "%s: %s, after line %s",
                 path_name(trace->path), source_problem(source), text_count(line).text);
    return true;
}

uint64_t format_context_of_name(const struct trace *trace, uint32_t stream,
                                const struct summary *summary)
{
    const char *name = path_name(trace->path);
    (void)stream;
    (void)summary;
    return crc64_ecma_refl(0, (const unsigned char *)name, strlen(name));
}
