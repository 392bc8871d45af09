#include <inttypes.h>
#include <string.h>

#include "weft/export.h"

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
        text_write_escaped(
            file, character == '"' ? "\"\"" : text_word("%.*s", (int)(text - start), start).text);
    }
    fputs("\",", file);
}

static void write_row(const struct export *export, const struct stint *stint)
{
    const struct survey *survey = export->survey;
    const struct trace *trace = survey->trace;
    const struct place *place = &stint->place;
    struct task task;
    survey_task(survey, survey_thread_at(survey, place->tid, place->time), &task);
    write_count(export->file, (uint64_t)place->cpu);
    write_count(export->file, (uint64_t)place->tid);
    if (*task.name)
        write_text(export->file, task.name);
    else
        fputc(',', export->file);
    write_count(export->file, survey_offset_ns(survey, place->time));
    bool is_glimpse =
        !export->stints && slice_at(survey->slices, stint->end_row - 1).flags & SLICE_GLIMPSE;
    write_count(export->file, is_glimpse
                                  ? UNKNOWN
                                  : clock_elapsed_ns(&trace->clock, place->time, stint->end_time));
    write_count(export->file, survey_timestamp(survey, place->stream, place->time));
    write_count(export->file, stint->start);
    write_count(export->file, stint->instructions);
    fprintf(export->file, "%s,%s,%s\n", leaving_id(stint->leaving),
            stint->syscall == UINT32_MAX
                ? ""
                : trace_syscall_name(trace, place->stream, stint->syscall).text,
            position_text(trace, place).text);
}

void export_csv(const struct export *export)
{
    fputs(
        "cpu,tid,name,offset_ns,duration_ns,timestamp,start,length,ended_by,system_call,position\n",
        export->file);
    uint64_t count = table_count(export->stints ? export->stints : export->survey->slices);
    for (uint64_t row = 0; row < count && !ferror(export->file);) {
        struct stint stint = export->stints ? stint_at(export->stints, row)
                                            : stint_from(export->survey, export->markers, row);
        if (export_wants(export, &stint.place, stint.end_time))
            write_row(export, &stint);
        row = export->stints ? row + 1 : stint.end_row;
    }
}
