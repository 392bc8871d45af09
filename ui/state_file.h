/* A small file of lines that weft keeps for its user, under XDG_STATE_HOME.
 *
 * Its first line is "weft KIND VERSION". A file that starts otherwise is neither read nor replaced.
 */
#pragma once

#include "weft/base/path.h"

struct state_file {
    const char *kind;
    const char *name; /* relative to weft's directory */
};

/* Reads the lines below the first. A missing file has none. The caller clears them, also after a
 * failure. */
bool state_file_read(struct state_file file, struct names *lines, struct error *error);

/* Returns when the file was written last, or UNKNOWN if it is missing. */
uint64_t state_file_modified_ns(struct state_file file);

/* Reads the file, lets `change` alter its lines, and replaces it whole, all under a lock. */
bool state_file_update(struct state_file file,
                       void (*change)(struct names *lines, const char *line), const char *line,
                       struct error *error);
