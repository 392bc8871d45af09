#include "recording_dirs.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../../importer.h"
#include "weft/base/pattern.h"
#include "weft/formats/dynamorio/trace.h"
#include "weft/formats/tracing_windows.h"
#include "weft/io/pasted_text.h"

#define WINDOW_NAMES "window.[0-9]*"

enum {
    MAX_FUNCTION_LINES = 10000
};

static bool is_window(const char *directory)
{
    return path_matches(path_name(directory), WINDOW_NAMES);
}

/* Returns the directory above a window, or any other directory itself. */
static char *without_window(const char *directory)
{
    return is_window(directory) ? path_parent(directory) : memory_string(directory);
}

/* Returns true if a directory has this name, also if its path is "." or ends in "..". */
static bool is_named(const char *directory, const char *name)
{
    char *real = *path_name(directory) == '.' ? realpath(directory, NULL) : NULL;
    bool is_same = strcmp(path_name(real ? real : directory), name) == 0;
    free(real);
    return is_same;
}

/* Returns RUN, given RUN, RUN/raw, RUN/trace or a window in either. */
static char *run_directory(const char *directory)
{
    char *outer = without_window(directory);
    if (!is_named(outer, "raw") && !is_named(outer, "trace"))
        return outer;
    char *root = path_parent(outer);
    free(outer);
    return root;
}

/* Returns RUN/`side`, with the window appended if the directory is one. */
static char *counterpart(const char *directory, const char *side)
{
    char *root = run_directory(directory);
    char *outer = path_join(root, side);
    free(root);
    if (!is_window(directory))
        return outer;
    char *window = path_join(outer, path_name(directory));
    free(outer);
    return window;
}

static bool is_within(const char *directory, const char *side)
{
    char *outer = without_window(directory);
    bool is_inside = is_named(outer, side);
    free(outer);
    return is_inside;
}

char *recording_converted(const char *directory)
{
    char *converted = is_within(directory, "raw") ? counterpart(directory, "trace")
                                                  : path_join(directory, "trace");
    if (path_is_directory(converted))
        return converted;
    free(converted);
    return memory_string(directory);
}

char *recording_raw_of(const char *converted)
{
    return is_within(converted, "trace") ? counterpart(converted, "raw") : NULL;
}

bool directory_has_match(const char *directory, const char *pattern)
{
    struct names names = path_list_matching(directory, pattern);
    bool has_any = names.count > 0;
    names_clear(&names);
    return has_any;
}

bool recording_has_raw_files(const char *directory)
{
    char *raw = counterpart(directory, "raw");
    bool has_any = directory_has_match(raw, RAW_NAMES) || directory_has_match(raw, WINDOW_NAMES);
    free(raw);
    return has_any;
}

/* Given a run, DynamoRIO converts only its first window. It skips a window that has shards. */
char *recording_convert_command(const char *directory)
{
    char *raw = counterpart(directory, "raw");
    char *root = run_directory(directory);
    bool has_windows = directory_has_match(raw, WINDOW_NAMES);
    char *word = text_shell_word(has_windows || is_window(directory) ? raw : root);
    char *command =
        has_windows
            ? memory_printf("for w in %s/window.*; do drrun -t drmemtrace -indir \"$w\" -tool "
                            "basic_counts; done",
                            word)
            : memory_printf("drrun -t drmemtrace -indir %s -tool basic_counts", word);
    free(word);
    free(root);
    free(raw);
    return command;
}

/* As for DynamoRIO, a directory with nothing but schedule files is not converted. */
static bool is_converted(const char *window)
{
    struct names names = path_list_matching(window, "*");
    bool has_shard = false;
    for (size_t i = 0; i < names.count && !has_shard; i++)
        has_shard = !path_matches(names.items[i], "*_schedule.bin*");
    names_clear(&names);
    return has_shard;
}

static uint64_t window_number(const char *path)
{
    return strtoull(path_name(path) + strlen("window."), NULL, 10);
}

static bool has_raw_directory(const char *window)
{
    char *raw = counterpart(window, "raw");
    bool has_one = path_is_directory(raw);
    free(raw);
    return has_one;
}

/* Lists the converted windows. A window without shards is omitted if its raw directory explains
 * why. Otherwise it is listed, and reported when it is opened. */
static struct names list_converted(const char *directory)
{
    struct names names = path_list_matching(directory, WINDOW_NAMES);
    struct names paths = { 0 };
    for (size_t i = 0; i < names.count; i++) {
        char *path = path_join(directory, names.items[i]);
        if (path_is_directory(path) && !is_within(path, "raw") &&
            (is_converted(path) || !has_raw_directory(path)))
            VECTOR_PUSH(&paths, path);
        else
            free(path);
    }
    names_clear(&names);
    return paths;
}

/* Reports the raw windows that are not in `numbers`, the converted ones, and adds them to it. */
static void report_unconverted(const char *directory, struct map *numbers,
                               struct findings *findings)
{
    char *raw = recording_raw_of(directory);
    struct names names = raw ? path_list_matching(raw, WINDOW_NAMES) : (struct names){ 0 };
    const char *first = NULL;
    size_t count = 0;
    for (size_t i = 0; i < names.count; i++) {
        char *window = path_join(raw, names.items[i]);
        bool is_unconverted;
        map_get_or_add(numbers, window_number(window), &is_unconverted);
        if (is_unconverted && directory_has_match(window, RAW_NAMES) && count++ == 0)
            first = names.items[i];
        free(window);
    }
    if (count > 0) {
        char *command = recording_convert_command(raw);
        findings_add(findings, finding_at(CHECK_MISSING_WINDOW, location_nowhere()),
                     "%s of the %s in %s %s never converted, %s%s. With the traced binaries still "
                     "in place, run: %s",
                     text_count(count).text, text_counted(names.count, "window").text, raw,
                     count > 1 ? "were" : "was", count > 1 ? "the first being " : "", first,
                     command);
        free(command);
    }
    names_clear(&names);
    free(raw);
}

/* The recorder numbers its windows from 0, and skips none. */
static void report_gone(const char *directory, const struct map *numbers, struct findings *findings)
{
    uint64_t last = 0;
    uint64_t first_gone = 0;
    for (size_t i = 0; i < numbers->count; i++)
        last = max_u64(last, numbers->keys[i]);
    while (map_find(numbers, first_gone))
        first_gone++;
    if (first_gone < last)
        findings_add(findings, finding_at(CHECK_MISSING_WINDOW, location_nowhere()),
                     "%s goes up to window.%04" PRIu64 " but lacks %s, from window.%04" PRIu64,
                     directory, last, text_counted(last - numbers->count + 1, "window").text,
                     first_gone);
}

struct windows windows_of_run(const char *path)
{
    char *named = path_trim_slashes(path);
    char *directory = recording_converted(named);
    struct windows windows = { .paths = list_converted(directory) };
    struct map numbers = { .value_size = 1 };
    for (size_t i = 0; i < windows.paths.count; i++)
        map_get_or_add(&numbers, window_number(windows.paths.items[i]), NULL);
    if (windows.paths.count > 0) {
        report_unconverted(directory, &numbers, &windows.findings);
        report_gone(directory, &numbers, &windows.findings);
    }
    map_clear(&numbers);
    free(directory);
    free(named);
    return windows;
}

void windows_clear(struct windows *windows)
{
    names_clear(&windows->paths);
    findings_clear(&windows->findings);
}

char *windows_find(const char *path, const char *name)
{
    char *named = path_trim_slashes(path);
    char *outer = without_window(named);
    char *directory = recording_converted(outer);
    char *window = path_join(directory, name);
    free(directory);
    free(outer);
    free(named);
    if (path_is_directory(window))
        return window;
    free(window);
    return NULL;
}

static void find_neighbours(struct trace *trace)
{
    char *parent = path_parent(trace->path);
    struct names paths = list_converted(parent);
    for (size_t i = 0; i < paths.count; i++) {
        if (strcmp(path_name(paths.items[i]), path_name(trace->path)) != 0)
            continue;
        trace->window_number = (uint32_t)i + 1;
        trace->window_count = (uint32_t)paths.count;
        dynamorio_of(trace)->window_paths[0] = i > 0 ? memory_string(paths.items[i - 1]) : NULL;
        dynamorio_of(trace)->window_paths[1] =
            i + 1 < paths.count ? memory_string(paths.items[i + 1]) : NULL;
    }
    names_clear(&paths);
    free(parent);
}

void recording_enter_window(struct trace *trace)
{
    struct windows windows = windows_of_run(trace->path);
    findings_copy(&trace->findings, &windows.findings);
    if (windows.paths.count > 1)
        findings_add(&trace->findings, finding_at(CHECK_OTHER_WINDOWS, location_nowhere()),
                     "this is only %s, the first of %zu windows in %s; name a window's directory "
                     "to open it, or press } in the explorer",
                     path_name(windows.paths.items[0]), windows.paths.count, trace->path);
    if (windows.paths.count > 0) {
        free(trace->path);
        trace->path = memory_string(windows.paths.items[0]);
    }
    windows_clear(&windows);
    if (is_window(trace->path))
        find_neighbours(trace);
}

char *recording_shard_directory(const struct trace *trace)
{
    return trace->has_all_streams ? memory_string(trace->path) : path_parent(trace->path);
}

/* Returns the first of some files, relative to a directory, that exists; or NULL. */
static char *first_existing(const char *directory, const char *const *locations, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        char *path = path_join(directory, locations[i]);
        if (access(path, R_OK) == 0)
            return path;
        free(path);
    }
    return NULL;
}

char *functions_path(const struct trace *trace)
{
    /* For a window the file is one level up. Older converters leave it with the raw files. */
    static const char *const locations[] = { "funclist.log", "../funclist.log",
                                             "../raw/funclist.log", "../../raw/funclist.log" };
    char *directory = recording_shard_directory(trace);
    char *path = first_existing(directory, locations, LENGTH(locations));
    free(directory);
    return path;
}

/* Looks where DynamoRIO's tools do, in one directory and beneath it. */
static char *module_log_in(const char *directory)
{
    static const char *const locations[] = { "modules.log", "trace/modules.log", "raw/modules.log",
                                             "aux/modules.log", "trace/aux/modules.log" };
    return first_existing(directory, locations, LENGTH(locations));
}

/* Another run's list would give wrong modules. So the directory above counts only for RUN/trace and
 * for a replay, and not for an excerpt or a shard that merely lies in a run's directory. */
char *module_log_path(const struct trace *trace)
{
    if (trace->copy >= 0)
        return NULL; /* what came through a pipe has no directory */
    char *directory = recording_shard_directory(trace);
    char *outer = without_window(directory);
    char *path = module_log_in(directory);
    if (!path && is_window(directory))
        path = module_log_in(outer);
    if (!path && (is_named(outer, "trace") || trace_has(trace, CAP_CORE_STREAMS))) {
        char *run = path_is_link(outer) ? path_join(outer, "..") : path_parent(outer);
        path = module_log_in(run);
        free(run);
    }
    free(outer);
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
        "^(?<id>\\d{1,9}),(?:\\d+,)?(?:0x[[:xdigit:]]+,)?(?:noret,)?(?<name>.+)", 0);
    struct lines *lines = lines_open(&container);
    char *line;
    for (int i = 0; i < MAX_FUNCTION_LINES && (line = lines_read(lines, LINE_ENDS).text); i++) {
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
