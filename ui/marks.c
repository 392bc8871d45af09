#include "marks.h"

#include <inttypes.h>
#include <isa-l/crc64.h>
#include <resolv.h>
#include <stdlib.h>
#include <string.h>

#include "jumps.h"
#include "scope.h"
#include "state_file.h"
#include "terminal.h"

static const char letters[MARK_COUNT + 1] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

static struct str64 *mark_named(struct marks *marks, char letter)
{
    const char *at = letter ? strchr(letters, letter) : NULL;
    return at ? &marks->positions[at - letters] : NULL;
}

/* Returns the name of the trace's file of marks; empty if the trace has no lasting path. */
static struct str64 file_name(const struct marks *marks)
{
    const struct results *results = marks->cursor->results;
    char *path = results->options->arguments ? realpath(results->trace->path, NULL) : NULL;
    struct str64 name = { "" };
    if (path)
        name = str64_printf("marks/%016" PRIx64,
                            crc64_ecma_refl(0, (const unsigned char *)path, strlen(path)));
    free(path);
    return name;
}

/* Reads the file again each time, since another weft may have set a mark. */
static bool read_marks(struct marks *marks, struct error *error)
{
    struct str64 name = file_name(marks);
    struct names lines = { 0 };
    bool is_read =
        !*name.text || state_file_read((struct state_file){ "marks", name.text }, &lines, error);
    for (size_t i = 0; i < lines.count; i++) {
        struct str64 *mark = mark_named(marks, lines.items[i][0]);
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

static struct str64 *mark_of_key(struct marks *marks, const char *key)
{
    struct str64 *mark = key[1] ? NULL : mark_named(marks, key[0]);
    if (!mark)
        status_info(marks->cursor->status, "A mark's name is a letter.");
    return mark;
}

void marks_set(struct marks *marks, const char *name)
{
    struct str64 *mark = mark_of_key(marks, name);
    struct str64 position = cursor_position(marks->cursor);
    struct str64 file = file_name(marks);
    struct error error;
    if (!mark)
        return;
    if (!*position.text) {
        status_info(marks->cursor->status, "The cursor is at no position.");
        return;
    }
    *mark = position;
    if (!*file.text || state_file_update((struct state_file){ "marks", file.text }, put_mark,
                                         str512_printf("%s %s", name, position.text).text, &error))
        status_info(marks->cursor->status, "Mark %s is at %s.", name, position.text);
    else
        status_warn(marks->cursor->status, "Mark %s lasts only until weft ends: %s", name,
                    error.message);
}

void marks_go(struct marks *marks, const char *name)
{
    struct error error;
    if (strcmp(name, "'") == 0) {
        marks_step_jumps(marks, marks->jump_at + 1 < marks->jump_count ? 1 : -1);
        return;
    }
    const struct str64 *mark = mark_of_key(marks, name);
    if (!mark)
        return;
    bool is_read = read_marks(marks, &error);
    marks_add_jump(marks);
    if (is_read && !*mark->text)
        status_info(marks->cursor->status, "Mark %s is not set.", name);
    else if (!*mark->text || !jump_to_position(marks->timeline, mark->text, &error))
        status_warn(marks->cursor->status, "%s", error.message);
}

void marks_list(struct marks *marks)
{
    struct str512 list = { "" };
    struct error error;
    bool is_read = read_marks(marks, &error);
    for (size_t i = 0; i < MARK_COUNT; i++) {
        if (*marks->positions[i].text)
            str512_append(&list, "%s%c %s", *list.text ? " · " : "", letters[i],
                          marks->positions[i].text);
    }
    if (*list.text)
        status_show(marks->cursor->status, ROLE_NOTE, "marks", "%s", list.text);
    else if (is_read)
        status_info(marks->cursor->status, "No mark is set.");
    else
        status_warn(marks->cursor->status, "%s", error.message);
}

void marks_add_jump(struct marks *marks)
{
    marks->jump_count = marks->jump_at;
    if (marks->jump_count > 0 && cursor_is_at(marks->cursor, &marks->jumps[marks->jump_count - 1]))
        return;
    if (marks->jump_count == JUMP_LIST_LOCATIONS)
        memmove(marks->jumps, marks->jumps + 1, --marks->jump_count * sizeof *marks->jumps);
    marks->jumps[marks->jump_count++] = marks->cursor->location;
    marks->jump_at = marks->jump_count;
}

void marks_step_jumps(struct marks *marks, int step)
{
    /* The way forward ends where going back began. */
    if (step < 0 && marks->jump_at == marks->jump_count) {
        marks_add_jump(marks);
        marks->jump_at--;
    }
    size_t next = marks->jump_at + (size_t)step;
    if (next >= marks->jump_count) {
        status_info(marks->cursor->status, "There is no %s jump.", step < 0 ? "earlier" : "later");
        return;
    }
    marks->jump_at = next;
    cursor_go(marks->cursor, marks->jumps[next]);
}

/* Sends text to the terminal's clipboard as OSC 52, which crosses ssh. */
static void copy(const char *text)
{
    size_t size = strlen(text) / 3 * 4 + 5;
    char *base64 = memory_zeroed(size, 1);
    b64_ntop((const unsigned char *)text, strlen(text), base64, size);
    terminal_send("\033]52;c;");
    terminal_send(base64);
    terminal_send("\a");
    free(base64);
}

static struct str512 skipped_checks(const struct trace *trace)
{
    struct str512 option = { "" };
    for (enum check check = 0; check < CHECK_COUNT; check++) {
        if (trace->skipped_checks[check])
            str512_append(&option, "%s%s", *option.text ? "," : " --skip ", check_entry(check)->id);
    }
    return option;
}

void marks_copy_command(struct cursor *cursor)
{
    const struct explorer_options *options = cursor->results->options;
    struct str64 position = cursor_position(cursor);
    if (!options->arguments) {
        status_info(cursor->status, "Standard input cannot be reopened. The position is %s.",
                    position.text);
        return;
    }
    bool is_diff = options->inputs ||
                   (cursor->results->mode == MODE_DIFF && !options->driver && !options->report);
    char *scope = scope_options(cursor->results);
    char *command =
        memory_printf("weft%s%s%s%s%s%s", is_diff ? " diff" : "", options->arguments,
                      is_diff ? "" : skipped_checks(cursor->results->trace).text,
                      is_diff ? "" : scope, *position.text ? " --at " : "", position.text);
    copy(command);
    status_show(cursor->status, ROLE_GOOD, "copied", "%s", command);
    free(command);
    free(scope);
}
