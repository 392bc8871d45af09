/* What the formats share that only list runs: schedule files, -record_files and logs. */
#ifndef WEFT_DYNAMORIO_LISTING_H
#define WEFT_DYNAMORIO_LISTING_H

#include "../importer.h"
#include "weft/formats/dynamorio/trace.h"

#define DYNAMORIO_CHECK_INPUTS (FOR_RECORDS | FOR_SCHEDULE_FILES | FOR_RECORD_FILES)

/* Makes a trace the listing in a container, with no streams yet. Its `detail` must be set. */
void listing_begin(struct trace *trace, const struct container *container, const char *name,
                   bool is_sched_log);

/* These fill the members of `struct format` of the same names. */
void listing_list_skipped(const struct trace *trace, const char **reasons);
void listing_build(struct snapshot *snapshot, struct index *index, unsigned tables);

#endif
