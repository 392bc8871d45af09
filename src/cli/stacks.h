/* What `weft stack` and `weft profile` share. Private to src/cli. */
#pragma once

#include "output.h"
#include "weft/model/stack.h"

/* Opens the invocation's path and its stacks, and calls `print`, which scans if it must. Then warns
 * of damage and of missing binaries. */
enum exit_status
run_on_stacks(struct invocation *invocation,
              enum exit_status (*print)(const struct invocation *invocation, struct stacks *stacks,
                                        struct loaded_trace *loaded, struct error *error),
              struct error *error);

/* A progress bar for work other than a scan. It appears only if that takes a while. */
struct progress_bar {
    uint64_t shown_ms;
};

struct progress_cb progress_bar_start(struct progress_bar *bar);
void progress_bar_end(void);
