#include "marks.h"

#include <inttypes.h>
#include <isa-l/crc64.h>
#include <stdlib.h>
#include <string.h>

#include "cursor.h"
#include "jump_list.h"
#include "pending_jump.h"
#include "state_file.h"

static const char letters[MARK_COUNT + 1] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

static struct str64 *mark_named(struct explorer *explorer, char letter)
{
    const char *at = letter ? strchr(letters, letter) : NULL;
    return at ? &explorer->marks[at - letters] : NULL;
}

/* Empty for a trace that has no lasting path. */
static struct str64 file_name(const struct explorer *explorer)
{
    char *path = explorer->options->arguments ? realpath(explorer->trace->path, NULL) : NULL;
    struct str64 name = { "" };
    if (path)
        name = str64_printf("marks/%016" PRIx64,
                            crc64_ecma_refl(0, (const unsigned char *)path, strlen(path)));
    free(path);
    return name;
}

/* Each time anew, since another weft may have set one. */
static bool read_marks(struct explorer *explorer, struct error *error)
{
    struct str64 name = file_name(explorer);
    struct names lines = { 0 };
    bool is_read =
        !*name.text || state_file_read((struct state_file){ "marks", name.text }, &lines, error);
    for (size_t i = 0; i < lines.count; i++) {
        struct str64 *mark = mark_named(explorer, lines.items[i][0]);
        if (mark && lines.items[i][1] == ' ')
            *mark = str64_printf("%s", lines.items[i] + 2);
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

static struct str64 *mark_of_key(struct explorer *explorer, const char *key)
{
    struct str64 *mark = key[1] ? NULL : mark_named(explorer, key[0]);
    if (!mark)
        status_note(explorer, "A mark's name is a letter.");
    return mark;
}

void marks_set(struct explorer *explorer, const char *name)
{
    struct str64 *mark = mark_of_key(explorer, name);
    struct str64 position = cursor_position(explorer);
    struct str64 file = file_name(explorer);
    struct error error;
    if (!mark)
        return;
    if (!*position.text) {
        status_note(explorer, "The cursor is at no position.");
        return;
    }
    *mark = position;
    if (!*file.text || state_file_update((struct state_file){ "marks", file.text }, put_mark,
                                         str512_printf("%s %s", name, position.text).text, &error))
        status_note(explorer, "Mark %s is at %s.", name, position.text);
    else
        status_show(
            explorer, ROLE_WARNING, "",
            str512_printf("Mark %s lasts only until weft ends: %.400s", name, error.message));
}

void marks_go(struct explorer *explorer, const char *name)
{
    struct error error;
    if (strcmp(name, "'") == 0) {
        jump_list_step(explorer, explorer->jump_list.at + 1 < explorer->jump_list.count ? 1 : -1);
        return;
    }
    const struct str64 *mark = mark_of_key(explorer, name);
    if (!mark)
        return;
    bool is_read = read_marks(explorer, &error);
    jump_list_note(explorer);
    if (is_read && !*mark->text)
        status_note(explorer, "Mark %s is not set.", name);
    else if (!*mark->text || !pending_jump_for_position(explorer, mark->text, &error))
        status_error(explorer, &error);
}

void marks_list(struct explorer *explorer)
{
    struct str512 list = { "" };
    struct error error;
    bool is_read = read_marks(explorer, &error);
    for (size_t i = 0; i < MARK_COUNT; i++) {
        if (*explorer->marks[i].text)
            str512_append(&list, "%s%c %s", *list.text ? " · " : "", letters[i],
                          explorer->marks[i].text);
    }
    if (*list.text)
        status_show(explorer, ROLE_NOTE, "marks", list);
    else if (is_read)
        status_note(explorer, "No mark is set.");
    else
        status_error(explorer, &error);
}
