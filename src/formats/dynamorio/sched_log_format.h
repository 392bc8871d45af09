/* What the formats of scheduler logs share. */
#ifndef WEFT_DYNAMORIO_SCHED_LOG_FORMAT_H
#define WEFT_DYNAMORIO_SCHED_LOG_FORMAT_H

#include "listing.h"
#include "weft/formats/dynamorio/sched_log.h"

/* Where a stream's steps go: into a scheduler log, or else into the index of the file opened alone.
 * There they are shown on their own clock. */
struct sink {
    const struct trace *trace;
    struct sched_log *sched_log;
    struct index *index;
    struct findings findings;
};

/* False if the scan is cancelled. */
bool sink_take(struct sink *sink, const struct sched_log_entry *log_entry);
void sink_finish(struct sink *sink, uint32_t stream, uint64_t records);

/* These read all steps of a -record_file, and of a log. */
void record_file_read_steps(const struct trace *trace, struct sched_log *sched_log);
void log_read_steps(const struct trace *trace, struct sched_log *sched_log);

#endif
