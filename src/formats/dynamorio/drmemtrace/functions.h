/* The names that funclist.log gives to the ids of function markers. */
#ifndef WEFT_DRMEMTRACE_FUNCTIONS_H
#define WEFT_DRMEMTRACE_FUNCTIONS_H

#include "weft/base/map.h"
#include "weft/model/trace.h"

/* The file that lies with a trace, or NULL. The caller frees it. */
char *functions_path(const struct trace *trace);

/* Each value is a `struct str512`. It is empty if there is no such file. */
struct map functions_load(const struct trace *trace);

#endif
