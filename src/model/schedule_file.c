#include "weft/model/schedule_file.h"

#include <stdlib.h>

#include "weft/model/format.h"

const char *schedule_file_name(enum schedule_file_kind kind)
{
    return kind == SCHEDULE_FILE_BY_CPU ? "cpu_schedule" : "serial_schedule";
}

struct schedule_file *schedule_file_load(const struct trace *trace, enum schedule_file_kind kind,
                                         struct pager *pager)
{
    return trace->schedule_file_paths[kind]
               ? schedule_file_read(trace, kind, trace->schedule_file_paths[kind], pager)
               : NULL;
}

struct schedule_file *schedule_file_read(const struct trace *trace, enum schedule_file_kind kind,
                                         const char *path, struct pager *pager)
{
    struct schedule_file *schedule_file = memory_zeroed(1, sizeof *schedule_file);
    schedule_file->kind = kind;
    schedule_file->name = schedule_file_name(kind);
    schedule_file->entries = table_new(pager, sizeof(struct schedule_entry));
    trace->format->read_schedule_file(path, schedule_file);
    return schedule_file;
}

void schedule_file_free(struct schedule_file *schedule_file)
{
    if (!schedule_file)
        return;
    table_free(schedule_file->entries);
    findings_clear(&schedule_file->damage);
    free(schedule_file);
}
