/* What the listings share: the formats that only list runs, which are schedule files, -record_files
 * and logs. */
#ifndef WEFT_DYNAMORIO_LISTING_H
#define WEFT_DYNAMORIO_LISTING_H

#include "../importer.h"
#include "weft/formats/dynamorio/sched_log.h"

#define DYNAMORIO_CHECK_INPUTS (FOR_RECORDS | FOR_SCHEDULE_FILES | FOR_RECORD_FILES)

/* The `detail` of a listing's trace. */
struct listing {
    struct dynamorio_trace dynamorio;
    struct container container;
    char *pattern; /* that a log's lines are read with, or NULL */
};

/* Makes a trace the listing in an open container, which it takes over. It has no streams yet. */
struct listing *listing_begin(struct trace *trace, const struct container *container,
                              const char *name, bool is_sched_log);

/* These are the members of `struct format` of the same names. */
void listing_close(struct trace *trace);
void listing_list_skipped(const struct trace *trace, const char **reasons);
void listing_build(struct snapshot *snapshot, struct index *index, unsigned tables);

/* Where the entries of a scheduler log's stream go: into `log`, or else into the index of the file
 * opened alone, which shows them on their own clock. */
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

#endif
