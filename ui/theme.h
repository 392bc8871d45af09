/* Drawing names a role, and the theme says how the role looks. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "weft/base/path.h"

enum {
    MAX_THREAD_COLOURS = 16,
    DEFAULT_COLOUR = -1,
};

enum role {
#define ROLE(id, name) ROLE_##id,
#include "roles.def"
#undef ROLE
    ROLE_FIRST_THREAD,
    ROLE_FIRST_LOAD = ROLE_FIRST_THREAD + MAX_THREAD_COLOURS, /* derived from the threads' */
    ROLE_COUNT = ROLE_FIRST_LOAD + MAX_THREAD_COLOURS,
};

enum attribute {
    ATTRIBUTE_BOLD = 1 << 0,
    ATTRIBUTE_DIM = 1 << 1,
    ATTRIBUTE_REVERSE = 1 << 2,
    ATTRIBUTE_UNDERLINE = 1 << 3,
};

struct style {
    int foreground;
    int background;
    unsigned attributes;
};

struct theme {
    struct style styles[ROLE_COUNT];
    size_t thread_colours;
};

/* A file of themes/, which the Makefile turns into a string. */
struct theme_file {
    const char *name;
    const char *text;
};

/* The built-in themes, ending with a null name. */
extern const struct theme_file theme_files[];

/* Returns the names of the user's themes and the built-in ones. The caller clears them. */
struct names theme_names(void);

/* Loads a theme for a terminal with so many colours. A name with a slash is a file's. */
bool theme_load(struct theme *theme, const char *name, int colours, struct error *error);

/* Returns "light" if the terminal says that its background is, else "dark". */
const char *theme_default_name(void);

static inline enum role theme_thread_role(const struct theme *theme, size_t thread_index)
{
    return (enum role)(ROLE_FIRST_THREAD + thread_index % theme->thread_colours);
}

/* Returns the role of a block that shows a load: the thread's colour, on the plain background. */
static inline enum role theme_load_role(const struct theme *theme, size_t thread_index)
{
    return (enum role)(ROLE_FIRST_LOAD + thread_index % theme->thread_colours);
}
