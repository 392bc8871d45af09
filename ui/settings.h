/* What the user's config.ini says, over the defaults. */
#pragma once

#include "weft/base/error.h"
#include "weft/base/text.h"
#include "weft/isa/isa.h"

enum {
    MAX_ACTIONS = 128
};

struct settings {
    struct str512 theme; /* or empty */
    bool uses_mouse;
    enum isa_syntax syntax;
    struct str64 keys[MAX_ACTIONS]; /* of each action: names, with blanks between */
};

bool settings_load(struct settings *settings, struct error *error);
