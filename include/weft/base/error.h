/* The core neither prints nor exits: it fills an error that its caller owns. */
#pragma once

#include <stdbool.h>

#include "weft/base/memory.h"

/* One line: what failed, where, and what to try. It may hold any bytes that a file name can.
 * Very long paths are shortened by text_vformat, so the cause is always there. */
struct error {
    char message[2048];
};

/* Sets the message. Returns false, so that a failing function can end in `return error_set(...)`.
 */
bool error_set(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);

/* Sets the message to "PATH: " and the description of errno. Returns false. */
bool error_system(struct error *error, const char *path);
