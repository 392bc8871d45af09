#include "state_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "weft/base/text.h"

enum {
    VERSION = 1
};

static char *path_of(struct state_file state_file, struct error *error)
{
    char *directory = path_of_user("XDG_STATE_HOME", ".local/state");
    char *path = directory ? path_join(directory, state_file.name) : NULL;
    free(directory);
    if (!path)
        error_set(error, "neither XDG_STATE_HOME nor HOME is set");
    return path;
}

static struct str64 heading_of(struct state_file state_file)
{
    return str64_printf("weft %s %d", state_file.kind, VERSION);
}

static bool read_lines(const char *path, struct state_file state_file, struct names *lines,
                       struct error *error)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return errno == ENOENT || error_system(error, path);
    char *line = NULL;
    size_t room = 0;
    bool is_ours = true;
    for (size_t number = 1; is_ours && getline(&line, &room, file) >= 0; number++) {
        line[strcspn(line, "\r\n")] = '\0';
        if (number == 1)
            is_ours = strcmp(line + (strncmp(line, "\xef\xbb\xbf", 3) == 0 ? 3 : 0),
                             heading_of(state_file).text) == 0;
        else if (*line)
            VECTOR_PUSH(lines, memory_string(line));
    }
    bool is_read = !ferror(file) || error_system(error, path);
    free(line);
    fclose(file);
    return is_read &&
           (is_ours ||
            error_set(error, "%s, line 1: it is not \"%s\"; a newer weft may have written it", path,
                      heading_of(state_file).text));
}

bool state_file_read(struct state_file state_file, struct names *lines, struct error *error)
{
    char *path = path_of(state_file, error);
    *lines = (struct names){ 0 };
    bool is_read = path && read_lines(path, state_file, lines, error);
    free(path);
    return is_read;
}

static bool write_lines(const char *path, struct state_file state_file, const struct names *lines,
                        struct error *error)
{
    char *draft = memory_printf("%s.new", path);
    FILE *file = fopen(draft, "we");
    bool is_written = file && fprintf(file, "%s\n", heading_of(state_file).text) > 0;
    for (size_t i = 0; i < lines->count && is_written; i++)
        is_written = fprintf(file, "%s\n", lines->items[i]) > 0;
    is_written = file && fclose(file) == 0 && is_written && rename(draft, path) == 0;
    if (!is_written) {
        error_system(error, path);
        unlink(draft);
    }
    free(draft);
    return is_written;
}

bool state_file_update(struct state_file state_file,
                       void (*change)(struct names *lines, const char *line), const char *line,
                       struct error *error)
{
    char *path = path_of(state_file, error);
    if (!path)
        return false;
    char *directory = path_parent(path);
    path_make_directory(directory);
    int lock = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (lock >= 0)
        flock(lock, LOCK_EX);
    struct names lines = { 0 };
    bool is_updated = read_lines(path, state_file, &lines, error);
    if (is_updated) {
        change(&lines, line);
        is_updated = write_lines(path, state_file, &lines, error);
    }
    if (lock >= 0)
        close(lock);
    names_clear(&lines);
    free(directory);
    free(path);
    return is_updated;
}
