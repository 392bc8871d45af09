/* Says which events a kernel capture lacks for an answer, and which command records them. */
#pragma once

#include "weft/model/snapshot.h"

enum needed_events {
    NEED_SWITCHES = 1 << 0,
    NEED_WAKE_UPS = 1 << 1, /* those by every thread and interrupt, so of the whole system */
    NEED_INTERRUPTS = 1 << 2,
    NEED_STACKS = 1 << 3,
    NEED_ALL = (1 << 4) - 1,
};

/* Returns two sentences, or nothing if the capture has all of `needed`, which is a set of enum
 * needed_events. There is also nothing for a partial snapshot, or for another kind of trace. */
struct str512 missing_events_text(const struct snapshot *snapshot, unsigned needed);
