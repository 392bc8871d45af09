/* Cuts a shard into index entries as its records go by. */
#pragma once

#include "decoder.h"
#include "prescan.h"
#include "weft/model/index.h"

/* The PCs at which a thread's turn on a core starts and at which its next turn must start. Kernel
 * code inserted by a simulator is ignored, since the thread resumes where it was. */
struct turn_pcs {
    uint64_t first, next; /* each is UNKNOWN where the trace does not tell */
    bool has_started;     /* so `first` is final */
    bool in_kernel;
};

struct indexer {
    const struct shard *shard;
    const struct clock *clock;
    struct index *index;
    uint32_t stream;

    struct index_entry entry; /* the entry being built */
    bool is_open;
    bool turn_is_new;
    bool in_header; /* between a HEADER and its THREAD */
    bool thread_is_new;
    int64_t named_tid; /* by the latest THREAD, which a PID follows */
    uint64_t turn_time;
    uint64_t latest_time;
    struct turn_pcs pcs; /* only for a core */
    struct map threads;  /* struct thread_state, by tid */
};

/* The caller clears `threads` when it is done. */
void indexer_start(struct indexer *indexer, const struct trace *trace, uint32_t stream,
                   struct index *index);

/* Adds a span that starts at the decoder's position. */
void indexer_span(struct indexer *indexer, const struct decoder *decoder,
                  const struct plain_span *span);

/* These add an entry that makes no record, and a record. */
void indexer_hidden(struct indexer *indexer, struct trace_entry entry);
void indexer_record(struct indexer *indexer, const struct record *record,
                    const struct annotated *annotated);

/* Counts a record of corrupt data, and ignores its contents. */
void indexer_corrupt_record(struct indexer *indexer, const struct record *record);

/* Closes the open index entry, at the end of the shard and before a gap in it. */
void indexer_close(struct indexer *indexer);

/* Returns a record's location, with the current time and cpu. */
struct location indexer_location(const struct indexer *indexer, uint64_t record,
                                 uint64_t instruction);

static inline bool indexer_is_mixed(const struct indexer *indexer)
{
    return indexer->threads.count > 1;
}
