/* The checks that need only one shard's records, in order. Each family has a file in checks/. */
#ifndef WEFT_DRMEMTRACE_INSPECTOR_H
#define WEFT_DRMEMTRACE_INSPECTOR_H

#include "blocks.h"
#include "skim.h"
#include "slicer.h"

struct inspector;

/* The slicer gives places their time and cpu, so it must see each record first. */
struct inspector *inspector_new(const struct trace *trace, const struct slicer *slicer);
void inspector_free(struct inspector *inspector);

/* A stretch that ends where the decoder now stands, and a call that it left open. */
void inspector_stretch(struct inspector *inspector, const struct decoder *decoder,
                       const struct stretch *stretch);
void inspector_open_call(struct inspector *inspector, uint64_t return_address);

/* An entry that made no record, and a record. */
void inspector_hidden(struct inspector *inspector, const struct decoder *decoder, struct raw raw);
void inspector_record(struct inspector *inspector, const struct record *record,
                      const struct annotated *entry);

void inspector_end_part(struct inspector *inspector, const struct decoder *decoder,
                        const struct ending *ending);
void inspector_end_shard(struct inspector *inspector, const struct decoder *decoder);

/* Whether anything has been found in the current part. */
bool inspector_has_doubts(const struct inspector *inspector);

/* Sets the summary's `damaged` and `doubtful`, and returns the findings so far. */
const struct findings *inspector_results(const struct inspector *inspector,
                                         struct summary *summary);

/* The format's `list_skipped`. */
void inspector_list_skipped(const struct trace *trace, const char **reasons);

#endif
