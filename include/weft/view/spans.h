/* The views of a capture's spans and counters, in the order of their tables (span.h). */
#pragma once

#include "weft/view/view.h"

struct view view_of_spans(const struct snapshot *snapshot);
struct view view_of_counters(const struct snapshot *snapshot);
