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

static void write_row(const struct export *export, const struct stint *stint)
{
    const struct snapshot *snapshot = export->snapshot;
    const struct trace *trace = snapshot->trace;
    const struct location *location = &stint->location;
    struct task task;
    snapshot_task(snapshot, snapshot_thread_at(snapshot, location->tid, location->time), &task);
    write_count(export->file, (uint64_t)location->cpu);
    write_count(export->file, (uint64_t)location->tid);
    if (*task.name)
        write_text(export->file, task.name);
    else
        fputc(',', export->file);
    write_count(export->file, snapshot_offset_ns(snapshot, location->time));
    bool is_glimpse =
        !export->stints &&
        index_entry_at(snapshot->entries, stint->end_row - 1).flags & INDEX_ENTRY_START_UNKNOWN;
    write_count(export->file,
                is_glimpse ? UNKNOWN
                           : clock_elapsed_ns(&trace->clock, location->time, stint->end_time));
    write_count(export->file, snapshot_timestamp(snapshot, location->stream, location->time));
    write_count(export->file, stint->start);
    write_count(export->file, stint->instructions);
    fprintf(export->file, "%s,%s,%s\n", end_reason_id(stint->end_reason),
            stint->syscall == UINT32_MAX
                ? ""
                : trace_syscall_name(trace, location->stream, stint->syscall).text,
            position_text(trace, location).text);
}

void export_csv(const struct export *export)
{
    fputs(
        "cpu,tid,name,offset_ns,duration_ns,timestamp,start,length,ended_by,system_call,position\n",
        export->file);
    uint64_t count = table_count(export->stints ? export->stints : export->snapshot->entries);
    for (uint64_t row = 0; row < count && !ferror(export->file);) {
        struct stint stint = export->stints ? stint_at(export->stints, row)
                                            : stint_from(export->snapshot, export->markers, row);
        if (export_wants(export, &stint.location, stint.end_time))
            write_row(export, &stint);
        row = export->stints ? row + 1 : stint.end_row;
    }
}
