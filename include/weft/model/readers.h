/* Keeps a few readers of one trace open, and completes the records that they deliver. */
#ifndef WEFT_MODEL_READERS_H
#define WEFT_MODEL_READERS_H

#include "weft/model/format.h"

/* Readers of the streams that were visited last, with their seek points. For one thread at a time.
 * They estimate the ordinals of what the scan has not reached; see `reader_allow_estimates`. */
struct readers;

struct readers *readers_new(const struct trace *trace, uint64_t memory);
void readers_free(struct readers *readers);
struct reader *readers_get_or_add(struct readers *readers, uint32_t stream);

/* The order in which the latest search went through the streams, with the filter's terms that it
 * depends on. The next search may need the same. */
struct cached_turns {
    struct table *table; /* or NULL; the readers free it */
    int64_t tid, cpu;
    const struct table *runs;
};

struct cached_turns *readers_cached_turns(struct readers *readers);

/* A record with all that only its reader can tell. */
struct decoded_record {
    uint32_t stream;
    struct record record;
    struct str512 text;
    struct raw_record raw;
};

/* Completes the record that a reader has just delivered. */
void decoded_record_of(struct decoded_record *decoded, const struct trace *trace,
                       const struct reader *reader);

#endif
