/* The index cache: a file for each stream that has been scanned, under $XDG_CACHE_HOME/weft.
 *
 * It is disposable. An entry that is stale, damaged or cannot be written costs time, and never
 * changes an answer. Any number of threads and of processes may use it at once, without locks. */
#ifndef WEFT_MODEL_CACHE_H
#define WEFT_MODEL_CACHE_H

#include "weft/model/index.h"
#include "weft/model/trace.h"

#define DEFAULT_CACHE_BYTES (UINT64_C(1) << 30)

/* A plain value, which touches the disk only when an entry is used. */
struct cache {
    char *directory; /* NULL for no cache at all */
    uint64_t max_bytes;
};

/* Without a directory, if the environment names no home. The caller frees it. */
struct cache cache_of_user(uint64_t max_bytes);

/* Whether streams of this trace are kept at all. */
bool cache_applies(const struct cache *cache, const struct trace *trace);

/* Publishes a whole stream in the index. If that fails, the index is as it was. */
bool cache_load(const struct cache *cache, const struct trace *trace, uint32_t stream,
                struct index *index);

/* To be called before a stream is scanned. False if what the scan finds must not be saved. */
bool cache_await_settled(const struct trace *trace, uint32_t stream, struct error *error);

/* Keeps a stream whose scan is done, and evicts the entries used least if it must. */
bool cache_save(const struct cache *cache, const struct trace *trace, uint32_t stream,
                struct index *index, struct error *error);

#endif
