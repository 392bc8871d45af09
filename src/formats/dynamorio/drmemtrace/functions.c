#include "functions.h"

#include <stdlib.h>
#include <unistd.h>

#include "../../importer.h"
#include "weft/base/pattern.h"
#include "weft/io/pasted_text.h"

enum {
    MAX_LINES = 10000
};

char *functions_path(const struct trace *trace)
{
    /* In a window, it is one further up; and older converters leave it with the raw files. */
    static const char *const locations[] = { "funclist.log", "../funclist.log",
                                             "../raw/funclist.log", "../../raw/funclist.log" };
    char *directory =
        trace->has_all_streams ? memory_string(trace->path) : path_parent(trace->path);
    char *path = NULL;
    for (size_t i = 0; i < LENGTH(locations) && !path; i++) {
        path = path_join(directory, locations[i]);
        if (access(path, R_OK) != 0) {
            free(path);
            path = NULL;
        }
    }
    free(directory);
    return path;
}

struct map functions_load(const struct trace *trace)
{
    struct map names = { .value_size = sizeof(struct str512) };
    struct container container;
    char *path = functions_path(trace);
    bool is_open = path && format_open_text(&container, path);
    free(path);
    if (!is_open)
        return names;
    struct pattern *row = pattern_new_builtin(
        "^(?<id>\\d{1,9}),(?:\\d+,)?(?:0x[[:xdigit:]]+,)?(?:noret,)?(?<name>.{1,300})", 0);
    struct lines *lines = lines_open(&container);
    char *line;
    for (int i = 0; i < MAX_LINES && (line = lines_read(lines, LINE_ENDS).text); i++) {
        pasted_clean(line);
        bool added = false;
        struct str512 *name =
            pattern_match(row, line)
                ? map_get_or_add(&names, strtoull(pattern_text(row, "id").text, NULL, 10), &added)
                : NULL;
        if (added) /* later lines of an id are its aliases */
            *name = pattern_text(row, "name");
    }
    lines_close(lines);
    pattern_free(row);
    container_close(&container);
    return names;
}
