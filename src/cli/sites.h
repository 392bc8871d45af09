/* Finds the sites of the rows that a command prints. Private to src/cli. */
#pragma once

#include "cli.h"
#include "weft/view/site_columns.h"

/* Finds the sites that are wanted, if there are any. It accepts NULL. */
void find_wanted_sites(const struct invocation *invocation, const struct snapshot *snapshot,
                       struct sites *sites);

/* Returns a view with the sites of its rows, if its trace has any. The caller frees `sites`. */
struct view with_sites(const struct invocation *invocation, struct view view);
