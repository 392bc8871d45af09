#include "marks.h"

#include <inttypes.h>
#include <isa-l/crc64.h>
#include <stdlib.h>
#include <string.h>

#include "cursor.h"
#include "keepsake.h"
#include "trail.h"
#include "wishes.h"

static const char letters[MARK_COUNT + 1] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

static struct word *mark_named(struct explorer *explorer, char letter)
{
    const char *at = letter ? strchr(letters, letter) : NULL;
    return at ? &explorer->marks[at - letters] : NULL;
}

/* Empty for a trace that has no lasting path. */
static struct word file_name(const struct explorer *explorer)
{
    char *path = explorer->options->arguments ? realpath(explorer->trace->path, NULL) : NULL;
    struct word name = { "" };
    if (path)
        name = text_word("marks/%016" PRIx64,
                         crc64_ecma_refl(0, (const unsigned char *)path, strlen(path)));
    free(path);
    return name;
}

/* Each time anew, since another weft may have set one. */
static bool read_marks(struct explorer *explorer, struct error *error)
{
    struct word name = file_name(explorer);
    struct names lines = { 0 };
    bool is_read =
        !*name.text || keepsake_read((struct keepsake){ "marks", name.text }, &lines, error);
    for (size_t i = 0; i < lines.count; i++) {
        struct word *mark = mark_named(explorer, lines.items[i][0]);
        if (mark && lines.items[i][1] == ' ')
            *mark = text_word("%s", lines.items[i] + 2);
    }
    names_clear(&lines);
    return is_read;
}

static void put_mark(struct names *lines, const char *line)
{
    size_t i = 0;
    while (i < lines->count && strncmp(lines->items[i], line, 2) != 0)
        i++;
    if (i == lines->count)
        VECTOR_PUSH(lines, NULL);
    free(lines->items[i]);
    lines->items[i] = memory_string(line);
}

static struct word *mark_of_key(struct explorer *explorer, const char *key)
{
    struct word *mark = key[1] ? NULL : mark_named(explorer, key[0]);
    if (!mark)
        tell_note(explorer, "A mark's name is a letter.");
    return mark;
}

void marks_set(struct explorer *explorer, const char *name)
{
    struct word *mark = mark_of_key(explorer, name);
    struct word position = cursor_position(explorer);
    struct word file = file_name(explorer);
    struct error error;
    if (!mark)
        return;
    if (!*position.text) {
        tell_note(explorer, "The cursor is at no position.");
        return;
    }
    *mark = position;
    if (!*file.text || keepsake_update((struct keepsake){ "marks", file.text }, put_mark,
                                       text_sentence("%s %s", name, position.text).text, &error))
        tell_note(explorer, "Mark %s is at %s.", name, position.text);
    else
        tell(explorer, ROLE_WARNING, "",
             text_sentence("Mark %s lasts only until weft ends: %.400s", name, error.message));
}

void marks_go(struct explorer *explorer, const char *name)
{
    struct error error;
    if (strcmp(name, "'") == 0) {
        trail_step(explorer, explorer->trail.at + 1 < explorer->trail.count ? 1 : -1);
        return;
    }
    const struct word *mark = mark_of_key(explorer, name);
    if (!mark)
        return;
    bool is_read = read_marks(explorer, &error);
    trail_note(explorer);
    if (is_read && !*mark->text)
        tell_note(explorer, "Mark %s is not set.", name);
    else if (!*mark->text || !wish_for_position(explorer, mark->text, &error))
        tell_error(explorer, &error);
}

void marks_list(struct explorer *explorer)
{
    struct sentence list = { "" };
    struct error error;
    bool is_read = read_marks(explorer, &error);
    for (size_t i = 0; i < MARK_COUNT; i++) {
        if (*explorer->marks[i].text)
            text_append(&list, "%s%c %s", *list.text ? " · " : "", letters[i],
                        explorer->marks[i].text);
    }
    if (*list.text)
        tell(explorer, ROLE_NOTE, "marks", list);
    else if (is_read)
        tell_note(explorer, "No mark is set.");
    else
        tell_error(explorer, &error);
}
