/* Cuts a shard into slices as its records go by. */
#ifndef WEFT_DRMEMTRACE_SLICER_H
#define WEFT_DRMEMTRACE_SLICER_H

#include "turn_pcs.h"
#include "weft/index.h"
#include "weft/map.h"

struct slicer {
    const struct shard *shard;
    const struct clock *clock;
    struct index *index;
    uint32_t stream;

    struct slice slice; /* the open one */
    bool is_open;
    bool turn_is_new;
    bool in_header; /* between a HEADER and its THREAD */
    bool thread_is_new;
    uint64_t turn_time;
    uint64_t latest_time;
    struct turn_pcs pcs; /* a core only */
    struct map threads;  /* what each tid had when its last slice closed */
};

void slicer_start(struct slicer *slicer, const struct trace *trace, uint32_t stream,
                  struct index *index);
void slicer_clear(struct slicer *slicer);

/* Plain records that follow where the decoder stands. */
void slicer_plain(struct slicer *slicer, const struct decoder *decoder,
                  const struct stretch *stretch);

/* An entry that made no record, and a record. */
void slicer_hidden(struct slicer *slicer, struct raw raw);
void slicer_record(struct slicer *slicer, const struct record *record,
                   const struct annotated *entry);

/* A record of corrupt data. It is counted, and nothing that it says is believed. */
void slicer_garbled(struct slicer *slicer, const struct record *record);

/* At the end of the shard, and before a hole in it. */
void slicer_close(struct slicer *slicer);

/* A record's place, with the time and cpu that hold there. */
struct place slicer_place(const struct slicer *slicer, uint64_t record, uint64_t instruction);

bool slicer_is_mixed(const struct slicer *slicer);

#endif
