/* The scan: worker threads that fill an index. Each reads the next part of some stream, or loads
 * the whole stream from the cache. */
#pragma once

#include "weft/model/cache.h"
#include "weft/model/index.h"
#include "weft/model/trace.h"

/* What a scan may use. It must outlive the scan. */
struct scan_config {
    struct pager *pager;
    struct cache cache;
    unsigned jobs;
    uint64_t worker_bytes; /* for all workers together; fewer run if each needs much */
};

/* The k-th of n roughly equal portions of a trace's streams, counted from 0. */
struct partition {
    uint64_t k, n;
};

#define WHOLE_TRACE ((struct partition){ 0, 1 })

struct scan;

/* Makes a scan, whose index is empty until scan_start. */
struct scan *scan_new(const struct trace *trace, const struct scan_config *scan_config,
                      struct partition partition);

/* Stops the workers, and frees the index too. */
void scan_free(struct scan *scan);

/* Loads one stream from the cache, if it is there. */
void scan_load_cached(struct scan *scan, uint32_t stream);

void scan_start(struct scan *scan);

/* Scans only the first parts of one stream. Afterwards, scan_start scans the rest. */
void scan_start_stream(struct scan *scan, uint32_t stream, uint32_t parts);

/* Scans to the end, with the calling thread as one of the workers. */
void scan_run(struct scan *scan);

/* Waits for the workers. Returns false if they are not done within the timeout. */
bool scan_wait(struct scan *scan, unsigned timeout_ms);

/* Moves a stream to the front of the queue, because it is on the screen. Any thread may call it. */
void scan_prefer(struct scan *scan, uint32_t stream);

struct index *scan_index(const struct scan *scan);

/* How many streams were found in the cache, were added to it, or could not be added. */
struct cache_use {
    uint64_t found, added, failed;
    struct error first_failure;
};

/* Returns the cache's statistics. Call it once the workers are done. */
const struct cache_use *scan_cache_use(const struct scan *scan);
