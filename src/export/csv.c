#include <inttypes.h>
#include <string.h>

#include "weft/export/export.h"

static void write_count(FILE *file, uint64_t count)
{
    if (count != UNKNOWN)
        fprintf(file, "%" PRIu64, count);
    fputc(',', file);
}

/* An apostrophe keeps a spreadsheet from taking it for a formula. Some split at semicolons whatever
 * the quotes say, so what follows one is guarded too. */
static void write_text(FILE *file, const char *text)
{
    bool is_start = true;
    fputc('"', file);
    while (*text) {
        const char *start = text;
        uint32_t character = text_next_character(&text);
        const char *first = start + strspn(start, " \"");
        if (is_start && *first && strchr("=+-@", *first))
            fputc('\'', file);
        is_start = character == ';' || character == ',';
        text_write_escaped(file, character == '"'
                                     ? "\"\""
                                     : str64_printf("%.*s", (int)(text - start), start).text);
    }
    fputs("\",", file);
}

static void write_row(const struct export *export, const struct run *run,
                      const struct location *location)
{
    const struct snapshot *snapshot = export->snapshot;
    const struct trace *trace = snapshot->trace;
    const char *name =
        snapshot_thread_comm(snapshot, snapshot_thread_at(snapshot, run->tid, run->time));
    write_count(export->file, (uint64_t)run->cpu);
    write_count(export->file, (uint64_t)run->tid);
    if (*name)
        write_text(export->file, name);
    else
        fputc(',', export->file);
    write_count(export->file, snapshot_offset_ns(snapshot, run->time));
    write_count(export->file, run->flags & RUN_START_UNKNOWN
                                  ? UNKNOWN
                                  : clock_elapsed_ns(&trace->clock, run->time, run->end_time));
    write_count(export->file, snapshot_timestamp(snapshot, location->stream, run->time));
    write_count(export->file, run->start);
    write_count(export->file, run->length);
    fprintf(export->file, "%s,%s,%s\n", end_reason_id(run->end_reason),
            run->syscall == NO_SYSCALL
                ? ""
                : trace_syscall_name(trace, location->stream, run->syscall).text,
            position_text(trace, location).text);
}

void export_csv(const struct export *export)
{
    fputs(
        "cpu,tid,name,offset_ns,duration_ns,timestamp,start,length,ended_by,system_call,position\n",
        export->file);
    struct table *logged =
        export->logged_runs ? runs_sorted(export->logged_runs, run_compare_by_cpu) : NULL;
    const struct table *runs = logged ? logged : export->snapshot->runs;
    for (uint64_t row = 0; row < table_count(runs) && !ferror(export->file); row++) {
        struct run run = run_at(runs, row);
        struct location location = snapshot_run_location(export->snapshot, &run);
        /* What a log skips ran nowhere. */
        if ((!logged || run.cpu != NO_ID) && export_wants(export, &location, run.end_time))
            write_row(export, &run, &location);
    }
    table_free(logged);
}
