#include "state_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "weft/base/number.h"
#include "weft/io/lines.h"

enum {
    VERSION = 1
};

static char *path_of(struct state_file file, struct error *error)
{
    char *directory = path_xdg_directory("XDG_STATE_HOME", ".local/state");
    char *path = directory ? path_join(directory, file.name) : NULL;
    free(directory);
    if (!path)
        error_set(error, "neither XDG_STATE_HOME nor HOME is set");
    return path;
}

static struct str64 heading_of(struct state_file file)
{
    return str64_printf("weft %s %d", file.kind, VERSION);
}

static bool read_lines(const char *path, struct state_file file, struct names *lines,
                       struct error *error)
{
    struct container container;
    if (access(path, F_OK) != 0)
        return errno == ENOENT || error_system(error, path);
    if (!container_open(&container, path, error))
        return false;
    struct lines *reader = lines_open(&container);
    const char *line = lines_read(reader, LINE_ENDS).text;
    bool is_ours = !line || strcmp(line, heading_of(file).text) == 0;
    while (is_ours && (line = lines_read(reader, LINE_ENDS).text)) {
        if (*line)
            VECTOR_PUSH(lines, memory_string(line));
    }
    const char *problem = source_problem(lines_source(reader));
    bool is_read = is_ours && !*problem;
    if (!is_ours)
        error_set(error, "%s, line 1: it is not \"%s\"; a newer weft may have written it", path,
                  heading_of(file).text);
    else if (*problem)
        error_set(error, "%s: %s", path, problem);
    lines_close(reader);
    container_close(&container);
    return is_read;
}

bool state_file_read(struct state_file file, struct names *lines, struct error *error)
{
    char *path = path_of(file, error);
    *lines = (struct names){ 0 };
    bool is_read = path && read_lines(path, file, lines, error);
    free(path);
    return is_read;
}

uint64_t state_file_modified_ns(struct state_file file)
{
    struct error ignored;
    struct stat status;
    char *path = path_of(file, &ignored);
    bool exists = path && stat(path, &status) == 0;
    free(path);
    return exists ? path_time_ns(status.st_mtim) : UNKNOWN;
}

static bool write_lines(const char *path, struct state_file file, const struct names *lines,
                        struct error *error)
{
    char *temporary = memory_printf("%s.new", path);
    FILE *out = fopen(temporary, "we");
    bool is_written = out && fprintf(out, "%s\n", heading_of(file).text) > 0;
    for (size_t i = 0; i < lines->count && is_written; i++)
        is_written = fprintf(out, "%s\n", lines->items[i]) > 0;
    is_written = out && fclose(out) == 0 && is_written && rename(temporary, path) == 0;
    if (!is_written) {
        error_system(error, path);
        unlink(temporary);
    }
    free(temporary);
    return is_written;
}

bool state_file_update(struct state_file file,
                       void (*change)(struct names *lines, const char *line), const char *line,
                       struct error *error)
{
    char *path = path_of(file, error);
    if (!path)
        return false;
    char *directory = path_parent(path);
    path_make_directory(directory);
    int lock = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (lock >= 0)
        flock(lock, LOCK_EX);
    struct names lines = { 0 };
    bool is_updated = read_lines(path, file, &lines, error);
    if (is_updated) {
        change(&lines, line);
        is_updated = write_lines(path, file, &lines, error);
    }
    if (lock >= 0)
        close(lock);
    names_clear(&lines);
    free(directory);
    free(path);
    return is_updated;
}
