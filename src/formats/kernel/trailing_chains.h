/* ftrace writes an event's kernel and user stacks as records of their own, after it. This gives
 * them to that event, which waits in the sorter meanwhile. */
#pragma once

#include "chains.h"

struct trailing_chains *trailing_chains_new(struct pager *pager, struct chains *chains);
void trailing_chains_free(struct trailing_chains *trailing);

/* Takes each event in the order of the file. A record with EVENT_TRAILING_CHAIN shares its chain
 * with the latest other record of its cpu, context and thread, unless events were lost between. */
void trailing_chains_link(struct trailing_chains *trailing, struct kernel_event *event);

/* Gives a record that has left the sorter the chains that have followed it. */
void trailing_chains_collect(struct trailing_chains *trailing, struct kernel_event *event);
