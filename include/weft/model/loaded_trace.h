/* An open trace with its scan, and the resources that all traces of one run of weft share. */
#ifndef WEFT_MODEL_LOADED_TRACE_H
#define WEFT_MODEL_LOADED_TRACE_H

#include "weft/model/scan.h"
#include "weft/model/snapshot.h"

#define DEFAULT_MEMORY_BYTES (UINT64_C(256) << 20)
#define MIN_MEMORY_BYTES (UINT64_C(16) << 20)

struct workspace {
    struct scan_config scan_config;
    uint64_t memory_bytes;
    uint64_t reader_bytes; /* for seek points */
    unsigned max_jobs;

    /* Called a few times a second while a caller waits for a scan. False gives up. May be NULL. */
    bool (*on_progress)(void *context, const struct trace *trace, unsigned percent);
    void *context;
};

/* `jobs` may be 0, for one on each cpu. Fewer are used if the memory cannot feed them. It takes
 * over the cache. */
struct workspace workspace_open(unsigned jobs, uint64_t memory_bytes, struct cache cache);
/* By how many bytes the threads of the traces have made weft pass its memory, or 0. */
uint64_t workspace_shortfall(const struct workspace *workspace);

void workspace_close(struct workspace *workspace);

/* Starts a scan and waits for it. False if `on_progress` gave up. */
bool workspace_scan(const struct workspace *workspace, const struct trace *trace,
                    struct scan *scan);

/* Shares out the memory that is left once so many streams are open and one is being decompressed,
 * before any is scanned. Returns the least that they need, which may be more than there is. */
uint64_t workspace_fit(struct workspace *workspace, uint64_t streams, uint64_t decompression_bytes);

struct loaded_trace {
    const struct trace *trace;
    struct scan *scan;
    struct snapshot *snapshot; /* at first, of nothing but the headers */
    unsigned tables; /* SNAPSHOT_ENTRIES, unless the caller asks for others before the scan */
};

/* The trace must outlive the result. Closing accepts one that is zeroed. */
struct loaded_trace loaded_trace_open(const struct trace *trace, const struct workspace *workspace);
void loaded_trace_close(struct loaded_trace *loaded);

/* Scans the trace and takes its complete snapshot. False if `on_progress` gave up. */
bool loaded_trace_complete(struct loaded_trace *loaded, const struct workspace *workspace);

#endif
