/* The records around a goal, or the last of a stream that ends before it. */
#ifndef WEFT_EXCERPT_H
#define WEFT_EXCERPT_H

#include "weft/errand.h"
#include "weft/search.h"

enum {
    EXCERPT_RECORDS = 2048
};

struct excerpt {
    struct errand errand;
    const struct trace *trace;
    struct readers *readers;
    uint32_t stream;
    struct goal goal;

    bool reaches_end;
    bool is_estimated; /* its ordinals are, so it is to be read again after the scan */
    size_t count;
    struct hit *hits;
    bool has_lost_file; /* so its records may be too few, and `loss` says why */
    struct error loss;
};

/* The errand that reads one. */
struct errand *excerpt_errand(const struct trace *trace, struct readers *readers, uint32_t stream,
                              struct goal goal);

/* The index of the first record that reaches a goal, or `count`. */
size_t excerpt_find(const struct excerpt *excerpt, struct goal goal);

/* Fills in what the records tell of the place of one of them. Where that concerns two threads, the
 * place keeps its own. */
void excerpt_complete_place(const struct excerpt *excerpt, size_t index, struct place *place);

#endif
