/* Puts a capture's events in order of time, and those of one time in the order of the file.
 *
 * perf writes each cpu's buffer in turn, round after round, so an event may be far from its place.
 * Events are therefore held back, in paged tables, until several rounds and many events have come
 * that are all newer. One that is later still comes out as soon as it can. Looking so far
 * ahead, the merger also replaces the tids of a pid namespace. */
#ifndef WEFT_CAPTURE_MERGER_H
#define WEFT_CAPTURE_MERGER_H

#include "event.h"
#include "weft/pager.h"

enum {
    HELD_ROUNDS = 4,
    HELD_EVENTS = 100000,
    PERIOD_EVENTS = HELD_EVENTS / HELD_ROUNDS, /* about so many fall due at once */
};

struct merger *merger_new(struct pager *pager);
void merger_free(struct merger *merger);

/* These three only fill an inbox, so one thread may call them while another calls merger_next. */
void merger_add(struct merger *merger, const struct kernel_event *event);

void merger_end(struct merger *merger); /* not for a dialect to call */

/* Whatever comes after the next round's end will be newer than all that has come so far. */
void merger_end_round(struct merger *merger);

size_t merger_inbox_count(const struct merger *merger);

/* Passes the inbox on, once merger_next has run dry. Nothing else may use the merger meanwhile. */
void merger_admit(struct merger *merger);

/* NULL if none is due. It is valid until the next call. */
const struct kernel_event *merger_next(struct merger *merger);

#endif
