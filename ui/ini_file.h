/* INI text through inih, with errors that name the line. */
#pragma once

#include "weft/base/error.h"

struct ini_entry {
    const char *section;
    const char *name;
    const char *value;
};

/* Handles an entry. Returns false, with only the cause in the error, if it is invalid. */
typedef bool ini_entry_cb(void *context, struct ini_entry entry, struct error *error);

bool ini_file_read(const char *path, ini_entry_cb *handle, void *context, struct error *error);

/* Parses text that is part of the program. */
bool ini_file_read_text(const char *name, const char *text, ini_entry_cb *handle, void *context,
                        struct error *error);

/* Returns a path in the user's settings directory, which the caller frees; NULL without one. */
char *ini_file_path(const char *name);
