/* Keeps an explorer supplied, from a thread of its own.
 *
 * While the scan runs, the session publishes ever fuller analyses, each finished and immutable, and
 * writes a byte to a pipe. The main thread takes them when it likes, and never waits. */
#ifndef WEFT_SESSION_SESSION_H
#define WEFT_SESSION_SESSION_H

#include "weft/analysis/lanes.h"
#include "weft/replay/checks.h"
#include "weft/replay/comparison.h"

enum {
    ANALYSIS_GAPS = 10000
};

struct analysis {
    struct snapshot *snapshot;
    struct schedule *markers; /* NULL while the snapshot is partial */
    struct check_results results;
    struct lanes *lanes;
    struct table *gaps; /* the longest */
};

/* A comparison and its lanes, or else why there is none. */
struct diff_result {
    struct comparison *comparison;
    struct diff_lanes *lanes;
    struct table *alignment;
    struct error error;
};

struct scan_progress {
    const struct trace *trace; /* being scanned, or NULL */
    unsigned percent;
};

struct session;

/* The trace and the workspace must outlive the session. Its first analysis is ready at once. */
struct session *session_start(const struct trace *trace, const struct workspace *workspace,
                              int wake_fd);

/* False if its thread is still deep in a computation after that long: the session is then
 * abandoned, with all that it uses, and the caller should exit without freeing those. */
bool session_stop(struct session *session, unsigned patience_ms);

/* The newest analysis. The one that the previous call returned is valid only if it is the same. */
const struct analysis *session_analysis(struct session *session);

/* Asks for a comparison, once the scan is done. Only the first call counts. The pairing's traces
 * must outlive the session. */
void session_compare(struct session *session, const struct diff_inputs *inputs);

/* NULL until it is ready. It belongs to the complete analysis, so take that afterwards. */
const struct diff_result *session_diff_result(struct session *session);

struct scan_progress session_progress(struct session *session);
void session_prefer(struct session *session, uint32_t stream);

#endif
