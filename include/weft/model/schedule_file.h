/* A schedule file: a list of claims that a thread came onto a cpu, to be checked against a trace.
 */
#ifndef WEFT_MODEL_SCHEDULE_FILE_H
#define WEFT_MODEL_SCHEDULE_FILE_H

#include <stdbool.h>
#include <stdint.h>

#include "weft/base/table.h"
#include "weft/model/finding.h"

enum schedule_file_kind {
    SCHEDULE_FILE_BY_CPU, /* a list for each cpu */
    SCHEDULE_FILE_SERIAL, /* one list */
    SCHEDULE_FILE_KINDS,
};

struct schedule_entry {
    int64_t tid;
    int64_t cpu;
    uint64_t timestamp;
    uint64_t start;  /* the thread's instructions before it */
    int64_t list;    /* the cpu whose list it is in; NO_ID in a serial file */
    uint64_t number; /* within its list, from 1 */
};

TABLE_OF(schedule_entry)

struct schedule_file {
    enum schedule_file_kind kind;
    const char *name;       /* "cpu_schedule" */
    struct table *entries;  /* in the file's order */
    struct findings damage; /* why the entries may be incomplete */
};

struct trace;

/* NULL if the trace has no such file. */
struct schedule_file *schedule_file_load(const struct trace *trace, enum schedule_file_kind kind,
                                         struct pager *pager);

/* The same for a file that is not among the trace's `schedule_file_paths`. */
struct schedule_file *schedule_file_read(const struct trace *trace, enum schedule_file_kind kind,
                                         const char *path, struct pager *pager);

void schedule_file_free(struct schedule_file *schedule_file);

const char *schedule_file_name(enum schedule_file_kind kind);

#endif
