/* cpu_schedule and serial_schedule: as the claims of a trace, and as a format of their own. */
#ifndef WEFT_DRMEMTRACE_SCHEDULE_FILE_H
#define WEFT_DRMEMTRACE_SCHEDULE_FILE_H

#include "weft/format.h"

void schedule_file_read_claim(const char *path, struct claim *claim);

/* Whether a file looks like one that is not empty, whatever its name. */
bool schedule_file_has_entries(const char *path, enum claim_kind *kind);

#endif
