/* The core neither prints nor exits: it fills an error that its caller owns. */
#ifndef WEFT_BASE_ERROR_H
#define WEFT_BASE_ERROR_H

#include <stdbool.h>

#include "weft/base/memory.h"

/* One line: what failed, where, and what to try. It may hold any bytes that a file name can. */
struct error {
    char message[2048];
};

/* Returns false, so that a failing function can end in `return error_set(...)`. */
bool error_set(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);

/* "PATH: " and the description of errno. */
bool error_system(struct error *error, const char *path);

#endif
