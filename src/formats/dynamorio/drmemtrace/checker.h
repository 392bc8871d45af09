/* The checks that need only one shard's records, in order. Each family has a file in checks/. */
#ifndef WEFT_DRMEMTRACE_CHECKER_H
#define WEFT_DRMEMTRACE_CHECKER_H

#include "blocks.h"
#include "indexer.h"
#include "prescan.h"

struct checker;

/* The indexer gives places their time and cpu, so it must see each record first. */
struct checker *checker_new(const struct trace *trace, const struct indexer *indexer);
void checker_free(struct checker *checker);

/* A stretch that ends where the decoder now stands, and a call that it left open. */
void checker_stretch(struct checker *checker, const struct decoder *decoder,
                     const struct stretch *stretch);
void checker_open_call(struct checker *checker, uint64_t return_address);

/* An entry that made no record, and a record. */
void checker_hidden(struct checker *checker, const struct decoder *decoder, struct raw raw);
void checker_record(struct checker *checker, const struct record *record,
                    const struct annotated *entry);

void checker_end_part(struct checker *checker, const struct decoder *decoder,
                      const struct ending *ending);
void checker_end_shard(struct checker *checker, const struct decoder *decoder);

/* Whether anything has been found in the current part. */
bool checker_has_doubts(const struct checker *checker);

/* Sets the summary's `damaged` and `doubtful`, and returns the findings so far. */
const struct findings *checker_results(const struct checker *checker, struct summary *summary);

/* The format's `list_skipped`. */
void checker_list_skipped(const struct trace *trace, const char **reasons);

#endif
