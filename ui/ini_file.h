/* INI text through inih, with errors that name the line. */
#ifndef WEFT_UI_INI_FILE_H
#define WEFT_UI_INI_FILE_H

#include "weft/base/error.h"

struct ini_entry {
    const char *section;
    const char *name;
    const char *value;
};

/* False, with only the cause in the error, if the entry will not do. */
typedef bool ini_taker(void *context, struct ini_entry entry, struct error *error);

bool ini_file_read(const char *path, ini_taker *take, void *context, struct error *error);

/* For text that is part of the program. */
bool ini_file_read_text(const char *name, const char *text, ini_taker *take, void *context,
                        struct error *error);

/* Within the user's directory of settings; NULL if there is none. The caller frees it. */
char *ini_file_path(const char *name);

#endif
