/* One table of options serves the parser, the help, the manual page and the shells' completions. */
#ifndef WEFT_CLI_OPTIONS_H
#define WEFT_CLI_OPTIONS_H

#include "cli.h"

/* What a shell can offer as an option's value. */
enum value_kind {
    VALUE_FREE, /* nothing to offer */
    VALUE_CHOICE,
    VALUE_FILE,
    VALUE_DIRECTORY,
    VALUE_THEME,
    VALUE_TYPE,
    VALUE_CHECKS,
};

struct option_entry {
    const char *name;
    const char *value; /* the value's name in the help, or NULL for a flag */
    const char *help;
    const char *expected;       /* what a bad value should have been */
    const char *const *choices; /* for VALUE_CHOICE; ends with NULL */
    enum value_kind kind;
    char letter;
};

extern const struct option_entry option_table[OPTION_KINDS];

/* The word by which --skip turns off the checks that do not hold on Windows. */
#define WINDOWS_CHECKS "windows"

#endif
