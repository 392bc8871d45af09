/* The view of a chain's rows (analysis/why.h), for people. */
#pragma once

#include "weft/analysis/why.h"
#include "weft/view/view.h"

/* Its columns are `what`, `duration`, `state`, `position`, and `detail` or the shorter `brief`. */
struct view view_of_why(const struct why *why);
