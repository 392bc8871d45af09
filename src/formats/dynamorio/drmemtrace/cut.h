/* A format's `write_cut`: the shards, their schedule files and the names of their functions. */
#ifndef WEFT_DRMEMTRACE_CUT_H
#define WEFT_DRMEMTRACE_CUT_H

#include "weft/model/cut_plan.h"

bool drmemtrace_write_cut(const struct cut_plan *cut_plan, const char *directory,
                          struct str512 *cause);

#endif
