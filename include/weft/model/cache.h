/* The index cache: a file for each stream that has been scanned, under $XDG_CACHE_HOME/weft.
 *
 * It is disposable. An entry that is stale, damaged or cannot be written costs time, and never
 * changes an answer. Any number of threads and of processes may use it at once, without locks. */
#pragma once

#include "weft/model/index.h"
#include "weft/model/trace.h"

#define DEFAULT_CACHE_BYTES (UINT64_C(1) << 30)

/* Where the cache is, and how large it may grow. Making one does not touch the disk. */
struct cache {
    char *directory; /* NULL for no cache at all */
    uint64_t max_bytes;
};

/* Returns the user's cache. The caller frees its directory, which is NULL if there is no home. */
struct cache cache_of_user(uint64_t max_bytes);

/* Returns true if the streams of this trace can be cached. */
bool cache_applies(const struct cache *cache, const struct trace *trace);

/* Publishes a cached stream in the index. If that fails, the index is unchanged. The index may go
 * on reading the entry, so the cache and the trace must outlive it. */
bool cache_load(const struct cache *cache, const struct trace *trace, uint32_t stream,
                struct index *index);

/* Waits, before a scan, until any further change to a stream's file would show in its time stamp.
 * Returns false if the scan's results must not be saved. */
bool cache_await_mtime_tick(const struct trace *trace, uint32_t stream, struct error *error);

/* Saves a scanned stream, and evicts the least recently used entries if necessary. */
bool cache_save(const struct cache *cache, const struct trace *trace, uint32_t stream,
                struct index *index, struct error *error);

/* Tables that are made from some consecutive streams apart from their scan, and cached apart. */
struct cached_tables {
    uint32_t first_stream, stream_count;
    struct table *const *tables;
    size_t table_count;
};

/* Appends the cached rows to the tables. On failure the caller must discard what they have. */
bool cache_load_tables(const struct cache *cache, const struct trace *trace,
                       struct cached_tables cached);
bool cache_save_tables(const struct cache *cache, const struct trace *trace,
                       struct cached_tables cached, struct error *error);
