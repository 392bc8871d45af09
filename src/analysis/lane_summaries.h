#pragma once

#include "weft/analysis/lanes.h"

/* Makes the summaries that lanes_read needs, once the spans are final. */
void lanes_summarise(struct lanes *lanes);
