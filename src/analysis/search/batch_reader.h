/* Finds the matches in a batch of record ranges, which are wanted in another order than the files'.
 *
 * Each file is read once, forwards, and the matches wait in paged tables until they are asked for.
 * So a batch costs each of its streams at most one seek, however often its ranges alternate. */
#pragma once

#include "weft/analysis/search.h"

/* A range of records in a batch. */
struct batch_range {
    uint64_t row; /* the caller's number for it, by which the results are sorted */
    uint64_t stream;
    struct interval records;
    uint64_t worker, first_match, match_count; /* where its matches are kept */
};

TABLE_OF(batch_range)

struct batch_result {
    enum search_end end; /* SEARCH_SATISFIED if it was given up for having too many matches */
    uint64_t match_count;
    uint64_t skipped_records;   /* how many were decompressed only to reach the ranges, at most */
    const struct table *ranges; /* those that have matches; valid until the next batch */
};

struct batch_reader;

/* Makes a reader with the search's filter, resources and `problem`. The search must outlive it. */
struct batch_reader *batch_reader_new(const struct time_search *search);
void batch_reader_free(struct batch_reader *reader);

/* Adds a range to the next batch. */
void batch_reader_add(struct batch_reader *reader, struct batch_range range);

/* Reads the batch, up to about `max_matches`. Only the calling thread reports progress. */
struct batch_result batch_reader_read(struct batch_reader *reader, uint64_t max_matches,
                                      struct progress_cb progress);

/* Gets one of the matches in a range of the latest result. */
void batch_reader_match(const struct batch_reader *reader, const struct batch_range *range,
                        uint64_t index, struct decoded_record *decoded);
