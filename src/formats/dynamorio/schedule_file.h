/* cpu_schedule and serial_schedule: as the claims of a trace, and as a format of their own. */
#ifndef WEFT_DYNAMORIO_SCHEDULE_FILE_H
#define WEFT_DYNAMORIO_SCHEDULE_FILE_H

#include "weft/model/format.h"

void schedule_file_read_entries(const char *path, struct schedule_file *schedule_file);

/* Whether a file looks like one that is not empty, whatever its name. */
bool schedule_file_has_entries(const char *path, enum schedule_file_kind *kind);

#endif
