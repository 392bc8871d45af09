/* The checks that need only one shard's records, in order. */
#ifndef WEFT_DRMEMTRACE_INSPECTOR_H
#define WEFT_DRMEMTRACE_INSPECTOR_H

#include "blocks.h"
#include "slicer.h"

struct inspector {
    const struct shard *shard;
    const struct slicer *slicer; /* for places; it sees each record first */
    struct findings findings;
    size_t findings_before_part;
    struct map threads;
    struct raw last_entry; /* of the part so far, if that was an event */
    bool damaged;
    bool doubtful;
    bool end_is_lost;
};

void inspector_start(struct inspector *inspector, const struct slicer *slicer);
void inspector_clear(struct inspector *inspector);

/* Plain records that end where the decoder now stands. */
void inspector_plain(struct inspector *inspector, const struct decoder *decoder, uint64_t fetched);
void inspector_entry(struct inspector *inspector, struct raw raw);
void inspector_record(struct inspector *inspector, const struct record *record);

void inspector_end_part(struct inspector *inspector, const struct decoder *decoder, uint32_t part,
                        const struct ending *ending);
void inspector_end_shard(struct inspector *inspector, const struct decoder *decoder);

/* The format's `list_skipped`. */
void inspector_list_skipped(const struct trace *trace, const char **reasons);

#endif
