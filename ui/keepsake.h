/* A small file of lines that weft keeps for its user, under XDG_STATE_HOME.
 *
 * Its first line is "weft KIND VERSION". A file that starts otherwise is neither read nor replaced.
 */
#ifndef WEFT_UI_KEEPSAKE_H
#define WEFT_UI_KEEPSAKE_H

#include "weft/path.h"

struct keepsake {
    const char *kind;
    const char *name; /* relative to weft's directory */
};

/* A file that is not there has no lines. The caller clears them, also after a failure. */
bool keepsake_read(struct keepsake keepsake, struct names *lines, struct error *error);

/* Reads it, lets `change` alter its lines, and replaces it whole. Two wefts take turns. */
bool keepsake_update(struct keepsake keepsake,
                     void (*change)(struct names *lines, const char *line), const char *line,
                     struct error *error);

#endif
