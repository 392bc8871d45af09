#include "theme.h"

#include <ini.h>
#include <stdlib.h>
#include <string.h>

#include "theme_files.h"
#include "weft/explorer.h"

static const char *const role_names[ROLE_FIRST_THREAD] = {
    [ROLE_TEXT] = "text",
    [ROLE_FAINT] = "faint",
    [ROLE_HEADING] = "heading",
    [ROLE_BORDER] = "border",
    [ROLE_TITLE] = "title",
    [ROLE_TITLE_FOCUSED] = "title.focused",
    [ROLE_SELECTION] = "selection",
    [ROLE_SELECTION_LINKED] = "selection.linked",
    [ROLE_BAR] = "bar",
    [ROLE_KEY] = "key",
    [ROLE_GOOD] = "good",
    [ROLE_ERROR] = "error",
    [ROLE_WARNING] = "warning",
    [ROLE_NOTE] = "note",
    [ROLE_CURSOR] = "cursor",
    [ROLE_CURSOR_CELL] = "cursor.cell",
    [ROLE_DIVERGENT] = "divergent",
    [ROLE_MATCH] = "match",
    [ROLE_RECORD_DATA] = "record.data",
    [ROLE_RECORD_TIMESTAMP] = "record.timestamp",
    [ROLE_RECORD_CPU] = "record.cpu",
    [ROLE_RECORD_EVENT] = "record.event",
};

static const char *const colour_names[] = { "black", "red",     "green", "yellow",
                                            "blue",  "magenta", "cyan",  "white" };
static const char *const attribute_names[] = { "bold", "dim", "reverse", "underline" };
static const struct style plain = { DEFAULT_COLOUR, DEFAULT_COLOUR, 0 };

struct loader {
    struct theme *theme;
    int colours;
};

static int index_of(const char *word, const char *const *names, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (strcmp(word, names[i]) == 0)
            return (int)i;
    }
    return -1;
}

static int parse_colour(const char *word)
{
    uint64_t number;
    if (text_parse_count(word, &number))
        return number < 256 ? (int)number : -1;
    return index_of(word, colour_names, LENGTH(colour_names));
}

static bool parse_style(char *text, struct style *style)
{
    *style = plain;
    int *colour = &style->foreground;
    char *rest;
    for (char *word = strtok_r(text, " \t", &rest); word; word = strtok_r(NULL, " \t", &rest)) {
        int attribute = index_of(word, attribute_names, LENGTH(attribute_names));
        if (attribute >= 0)
            style->attributes |= 1U << attribute;
        else if (strcmp(word, "on") == 0)
            colour = &style->background;
        else if ((*colour = parse_colour(word)) < 0)
            return false;
    }
    return true;
}

static bool choose_style(const char *value, int colours, struct style *chosen)
{
    struct sentence copy = text_sentence("%s", value);
    bool found = false;
    char *rest = copy.text;
    for (char *choice; (choice = strsep(&rest, "|"));) {
        struct style style;
        if (!parse_style(choice, &style))
            return false;
        if (!found && style.foreground < colours && style.background < colours) {
            *chosen = style;
            found = true;
        }
    }
    return true;
}

static int take_line(void *context, const char *section, const char *name, const char *value)
{
    struct loader *loader = context;
    struct theme *theme = loader->theme;
    int role = -1;
    if (strcmp(section, "roles") == 0)
        role = index_of(name, role_names, LENGTH(role_names));
    else if (strcmp(section, "threads") == 0 && theme->thread_colours < MOST_THREAD_COLOURS)
        role = ROLE_FIRST_THREAD + (int)theme->thread_colours++;
    return role >= 0 && choose_style(value, loader->colours, &theme->styles[role]);
}

bool theme_load(struct theme *theme, const char *name, int colours, struct error *error)
{
    const struct theme_file *file = theme_files;
    struct sentence names = { "" };
    for (; file->name && strcmp(file->name, name) != 0; file++)
        text_append(&names, "%s%s", *names.text ? ", " : "", file->name);
    if (!file->name)
        return error_set(error, "there is no theme \"%s\"; there are %s", name, names.text);

    theme->thread_colours = 0;
    for (size_t role = 0; role < ROLE_COUNT; role++)
        theme->styles[role] = plain;
    int bad_line = ini_parse_string(file->text, take_line, &(struct loader){ theme, colours });
    theme->thread_colours = (size_t)greater(theme->thread_colours, 1);
    return bad_line == 0 ||
           error_set(error, "theme %s, line %d: not a role and a style", name, bad_line);
}

const char *theme_default_name(void)
{
    /* "FOREGROUND;BACKGROUND", which several terminals set. */
    const char *colours = getenv("COLORFGBG");
    const char *background = colours ? strrchr(colours, ';') : NULL;
    return background && (strcmp(background, ";7") == 0 || strcmp(background, ";15") == 0) ? "light"
                                                                                           : "dark";
}

bool explorer_has_theme(const char *name, struct error *error)
{
    struct theme theme;
    return theme_load(&theme, name, 0, error);
}
