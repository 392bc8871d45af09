/* Cuts a shard into index entries as its records go by. */
#ifndef WEFT_DRMEMTRACE_INDEXER_H
#define WEFT_DRMEMTRACE_INDEXER_H

#include "turn_pcs.h"
#include "weft/base/map.h"
#include "weft/model/index.h"

struct indexer {
    const struct shard *shard;
    const struct clock *clock;
    struct index *index;
    uint32_t stream;

    struct index_entry entry; /* the open one */
    bool is_open;
    bool turn_is_new;
    bool in_header; /* between a HEADER and its THREAD */
    bool thread_is_new;
    uint64_t turn_time;
    uint64_t latest_time;
    struct turn_pcs pcs; /* a core only */
    struct map threads;  /* what each tid had when its last index entry closed */
};

void indexer_start(struct indexer *indexer, const struct trace *trace, uint32_t stream,
                   struct index *index);
void indexer_clear(struct indexer *indexer);

/* Plain records that follow where the decoder stands. */
void indexer_plain(struct indexer *indexer, const struct decoder *decoder,
                   const struct stretch *stretch);

/* An entry that made no record, and a record. */
void indexer_hidden(struct indexer *indexer, struct raw raw);
void indexer_record(struct indexer *indexer, const struct record *record,
                    const struct annotated *entry);

/* A record of corrupt data. It is counted, and nothing that it says is believed. */
void indexer_garbled(struct indexer *indexer, const struct record *record);

/* At the end of the shard, and before a hole in it. */
void indexer_close(struct indexer *indexer);

/* A record's place, with the time and cpu that hold there. */
struct location indexer_location(const struct indexer *indexer, uint64_t record,
                                 uint64_t instruction);

bool indexer_is_mixed(const struct indexer *indexer);

#endif
