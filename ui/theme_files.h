/* The files of themes/, which the Makefile turns into strings. */
#ifndef WEFT_UI_THEME_FILES_H
#define WEFT_UI_THEME_FILES_H

struct theme_file {
    const char *name;
    const char *text;
};

/* The built-in themes, ending with a null name. */
extern const struct theme_file theme_files[];

#endif
