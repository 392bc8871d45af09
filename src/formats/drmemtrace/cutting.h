/* A format's `write_cutting`: the shards, their schedule files and the names of their functions. */
#ifndef WEFT_DRMEMTRACE_CUTTING_H
#define WEFT_DRMEMTRACE_CUTTING_H

#include "weft/cut.h"

bool cutting_write(const struct cutting *cutting, const char *directory, struct sentence *cause);

#endif
