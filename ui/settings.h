/* What the user's config.ini says, over the defaults. */
#ifndef WEFT_UI_SETTINGS_H
#define WEFT_UI_SETTINGS_H

#include "weft/error.h"
#include "weft/text.h"

enum {
    MOST_ACTIONS = 96
};

struct settings {
    struct sentence theme; /* or empty */
    bool uses_mouse;
    struct word keys[MOST_ACTIONS]; /* of each action: names, with blanks between */
};

bool settings_load(struct settings *settings, struct error *error);
bool settings_binds(const struct settings *settings, size_t action, const char *key);

#endif
