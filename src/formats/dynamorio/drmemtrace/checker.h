/* The checks that need only one shard's records, in order. Each family has a file in checks/. */
#pragma once

#include "blocks.h"
#include "indexer.h"
#include "prescan.h"

struct checker;

/* The indexer gives findings their time and cpu, so it must see each record before the checker. */
struct checker *checker_new(const struct trace *trace, const struct indexer *indexer);
void checker_free(struct checker *checker);

/* Passes a span that ends at the decoder's position. */
void checker_span(struct checker *checker, const struct decoder *decoder,
                  const struct plain_span *span);

/* Records a call that has not returned yet. */
void checker_push_call(struct checker *checker, uint64_t return_address);

/* These check an entry that makes no record, and a record. */
void checker_hidden(struct checker *checker, const struct decoder *decoder,
                    struct trace_entry entry);
void checker_record(struct checker *checker, const struct record *record,
                    const struct annotated *annotated);

void checker_end_part(struct checker *checker, const struct decoder *decoder,
                      const struct ending *ending);
void checker_end_shard(struct checker *checker, const struct decoder *decoder);

bool checker_part_has_faults(const struct checker *checker);

/* Sets the summary's `damaged` and `doubtful`, and returns the findings so far. */
const struct findings *checker_results(const struct checker *checker,
                                       struct stream_summary *summary);

/* Gives the reason for each check that does not apply to the trace. */
void checker_list_skipped(const struct trace *trace, const char **reasons);
