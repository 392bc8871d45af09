/* `weft index`: fills the cache ahead of time. */
#include "output.h"

static void write_result(const struct invocation *invocation, const struct trace *trace,
                         const struct cache_use *use, struct json *json)
{
    if (given(invocation, OPTION_JSON)) {
        json_begin_object(json, NULL);
        json_string(json, "path", trace->path);
        json_count(json, "streams", trace->streams.count);
        json_count(json, "added", use->added);
        json_count(json, "found", use->found);
        json_end_object(json);
    } else if (!cache_applies(&invocation->workspace.scan_config.cache, trace)) {
        output_line("%s: a %s is read afresh each time, and has no index to keep", trace->path,
                    trace->format_name);
    } else {
        output_line("%s: indexed %s of %s, and found %s in the cache", trace->path,
                    text_count(use->added).text, text_counted(trace->streams.count, "stream").text,
                    text_count(use->found).text);
    }
}

static bool index_path(struct invocation *invocation, const char *path, struct json *json,
                       struct error *error)
{
    const struct workspace *workspace = &invocation->workspace;
    struct trace *named = open_path(invocation, path, error);
    if (!named)
        return false;
    struct trace *trace = trace_to_check(invocation, named, false, error);
    struct scan *scan = scan_new(trace, &workspace->scan_config, invocation->partition);
    if (cache_applies(&workspace->scan_config.cache, trace))
        workspace_scan(workspace, trace, scan);
    const struct cache_use *use = scan_cache_use(scan);
    bool is_kept = use->failed == 0;
    if (is_kept) {
        write_result(invocation, trace, use, json);
        output_damage(&trace->findings);
    } else {
        error_set(error, "%s; so the index lacks %s of %s", use->first_failure.message,
                  text_counted(use->failed, "stream").text, trace->path);
    }
    scan_free(scan);
    trace_close(trace);
    return is_kept;
}

static enum exit_status run(struct invocation *invocation, struct error *error)
{
    if (!invocation->workspace.scan_config.cache.directory)
        return TROUBLE(error, "there is no cache to fill: %s",
                       given(invocation, OPTION_NO_CACHE)
                           ? "--no-cache turns it off"
                           : "neither XDG_CACHE_HOME nor HOME is set");
    /* One object a line, so that the output of many jobs can be joined. */
    enum exit_status status = STATUS_CLEAN;
    for (size_t i = 0; i < invocation->path_count; i++) {
        struct error path_error;
        if (index_path(invocation, invocation->paths[i], &(struct json){ .file = stdout },
                       &path_error))
            continue;
        if (status == STATUS_TROUBLE)
            output_warning("%s", error->message);
        *error = path_error;
        status = STATUS_TROUBLE;
    }
    return status;
}

const struct command command_index = {
    .name = "index",
    .operands = "PATH...",
    .summary = "what it has added to the cache, ahead of time",
    .example = "weft index samples/pool8 --part 1/4",
    .options = OPTION_BIT(OPTION_PART) | OPTION_BIT(OPTION_SKIP),
    .max_paths = SIZE_MAX,
    .run = run,
};
