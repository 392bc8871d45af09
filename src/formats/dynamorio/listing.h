/* Code shared by the *listings*, which only list runs: schedule files, -record_files and logs. */
#pragma once

#include "../importer.h"
#include "weft/formats/dynamorio/sched_log.h"

#define DYNAMORIO_CHECK_INPUTS (FOR_RECORDS | FOR_SCHEDULE_FILES | FOR_RECORD_FILES)

struct listing {
    struct dynamorio_trace dynamorio;
    struct container container;
    char *pattern; /* the pattern for a log's lines, or NULL */
};

/* Sets up a trace as a listing with no streams yet. The trace takes over the open container. */
struct listing *listing_begin(struct trace *trace, const struct container *container,
                              const char *name, bool is_sched_log);

/* These are the members of `struct format` of the same names. */
void listing_close(struct trace *trace);
void listing_list_skipped(const struct trace *trace, const char **reasons);
void listing_build(struct snapshot *snapshot, struct index *index, unsigned tables);

/* The destination of a scheduler log's entries: `log`, or else the index if the file is opened
 * alone. The index shows the entries on the log's own clock. */
struct sink {
    const struct trace *trace;
    struct sched_log *log;
    struct index *index;
    struct findings findings;
};

/* Adds an entry. Returns false if the scan is cancelled. */
bool sink_add(struct sink *sink, const struct sched_log_entry *entry);
void sink_finish(struct sink *sink, uint32_t stream, uint64_t records);

/* These read all entries of a -record_file, and of a log. */
void record_file_read(const struct trace *trace, struct sched_log *log);
void log_read(const struct trace *trace, struct sched_log *log);
