#include "check_windows.h"

#include <stdlib.h>

#include "weft/formats/windows.h"

static void close_traces(struct checked_trace *checked)
{
    loaded_trace_close(&checked->loaded);
    if (checked->trace != checked->named)
        trace_close(checked->trace);
    trace_close(checked->named);
    checked->trace = checked->named = NULL;
}

static bool check_path(struct checked_trace *checked, struct invocation *invocation,
                       const char *path, struct error *error)
{
    struct trace *named = open_path(invocation, path, error);
    struct trace *trace =
        named ? trace_to_check(invocation, named, trace_has(named, CAP_RUN_RECORDS), error) : NULL;
    *checked = (struct checked_trace){ memory_string(trace ? trace->path : path), named, trace,
                                       .records = UNKNOWN };
    if (!trace)
        return false;
    checked->loaded = scan_trace(invocation, trace, SNAPSHOT_TOTALS);
    check_snapshot(checked->loaded.snapshot, &checked->results);
    checked->records = checked->loaded.snapshot->records;
    return true;
}

static void check_windows(struct checked *checked, struct invocation *invocation,
                          const struct windows *windows)
{
    checked->has_windows = true;
    checked->path = path_parent(windows->paths.items[0]);
    if (!invocation->skipped_checks[CHECK_MISSING_WINDOW])
        findings_copy(&checked->run_findings, &windows->findings);
    for (size_t i = 0; i < windows->paths.count; i++) {
        struct checked_trace window;
        struct error error;
        if (check_path(&window, invocation, windows->paths.items[i], &error))
            window.trace->positions_name_window = true;
        else if (!invocation->skipped_checks[CHECK_UNREADABLE_FILE])
            findings_add(&window.results.findings,
                         finding_at(CHECK_UNREADABLE_FILE, location_nowhere()), "%s",
                         error.message);
        /* Only a finding needs its trace later, for its position and its time. */
        if (window.results.findings.count == 0)
            close_traces(&window);
        VECTOR_PUSH(&checked->traces, window);
    }
}

static void list_findings(struct checked *checked, const struct findings *findings,
                          const struct checked_trace *source, enum severity severity)
{
    for (size_t i = 0; i < findings->count; i++) {
        if (findings->items[i].severity != severity)
            continue;
        VECTOR_PUSH(&checked->findings, (struct listed_finding){ &findings->items[i], source });
        checked->counts[severity]++;
    }
}

/* Lists all findings by severity, then by window. Windows follow each other in time, so this is
 * also the order of findings within one trace. */
static void merge_findings(struct checked *checked)
{
    const struct checked_trace *traces = checked->traces.items;
    for (enum severity severity = 0; severity < SEVERITY_COUNT; severity++) {
        list_findings(checked, &checked->run_findings, NULL, severity);
        for (size_t i = 0; i < checked->traces.count; i++)
            list_findings(checked, &traces[i].results.findings, &traces[i], severity);
    }
    for (size_t i = 0; i < checked->traces.count; i++)
        checked->records =
            sat_add(checked->records, traces[i].records == UNKNOWN ? 0 : traces[i].records);
}

bool checked_open(struct checked *checked, struct invocation *invocation, struct error *error)
{
    *checked = (struct checked){ 0 };
    struct windows windows = windows_of_run(invocation->paths[0]);
    bool is_open = true;
    if (windows.paths.count > 1) {
        check_windows(checked, invocation, &windows);
    } else {
        struct checked_trace only;
        is_open = check_path(&only, invocation, invocation->paths[0], error);
        checked->path = memory_string(only.path);
        VECTOR_PUSH(&checked->traces, only);
    }
    windows_clear(&windows);
    if (is_open)
        merge_findings(checked);
    else
        checked_close(checked);
    return is_open;
}

void checked_close(struct checked *checked)
{
    for (size_t i = 0; i < checked->traces.count; i++) {
        struct checked_trace *trace = &checked->traces.items[i];
        check_results_clear(&trace->results);
        close_traces(trace);
        free(trace->path);
    }
    findings_clear(&checked->run_findings);
    free(checked->traces.items);
    free(checked->findings.items);
    free(checked->path);
}

char *checked_first_violation_window(struct invocation *invocation)
{
    struct windows windows = windows_of_run(invocation->paths[0]);
    struct checked checked = { 0 };
    if (windows.paths.count > 1)
        check_windows(&checked, invocation, &windows);
    merge_findings(&checked);
    const struct listed_finding *first = checked.findings.items;
    bool is_in_window = first && first->source && first->finding->severity != SEVERITY_NOTE;
    char *path = is_in_window ? memory_string(first->source->path) : NULL;
    checked_close(&checked);
    windows_clear(&windows);
    return path;
}
