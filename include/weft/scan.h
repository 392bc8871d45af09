/* The worker threads that fill an index, each taking the next part of some stream. */
#ifndef WEFT_SCAN_H
#define WEFT_SCAN_H

#include <stdbool.h>

#include "weft/index.h"
#include "weft/trace.h"

struct scan;

/* The index is empty until scan_start. */
struct scan *scan_new(const struct trace *trace, struct pager *pager);

/* Stops the workers, and frees the index too. */
void scan_free(struct scan *scan);

void scan_start(struct scan *scan, unsigned jobs);

/* True once the workers are done, false if that takes longer than the timeout. */
bool scan_wait(struct scan *scan, unsigned timeout_ms);

/* Moves a stream to the front of the queue, because it is on the screen. Any thread may call it. */
void scan_prefer(struct scan *scan, uint32_t stream);

struct index *scan_index(const struct scan *scan);

#endif
