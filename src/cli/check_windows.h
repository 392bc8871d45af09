/* The findings of a path: of its one trace, or of every tracing window of a run. */
#ifndef WEFT_CLI_CHECK_WINDOWS_H
#define WEFT_CLI_CHECK_WINDOWS_H

#include "cli.h"
#include "weft/replay/checks.h"

struct checked_trace {
    char *path;
    struct trace *named; /* what the path opens; NULL if that failed, or nothing refers to it */
    struct trace *trace; /* the one that is checked: `named`, or the recording behind it */
    struct loaded_trace loaded;
    struct check_results results;
    uint64_t records; /* UNKNOWN if it did not open */
};

struct listed_finding {
    const struct finding *finding;
    const struct checked_trace *source; /* NULL for one about the run as a whole */
};

struct checked {
    char *path; /* the trace's, or the directory that holds the windows */
    bool has_windows;
    VECTOR(struct checked_trace) traces; /* one, or each window */
    struct findings run_findings;
    VECTOR(struct listed_finding) findings; /* all: by severity, then by window */
    uint64_t counts[SEVERITY_COUNT];
    uint64_t records;
};

/* Checks the invocation's path. False if it does not open; a window that does not is a finding. */
bool checked_open(struct checked *checked, struct invocation *invocation, struct error *error);
void checked_close(struct checked *checked);

/* Returns the path of the window that has the run's first violation, which the caller frees. NULL
 * if there is none, or the run has only one window. */
char *checked_first_violation_window(struct invocation *invocation);

#endif
