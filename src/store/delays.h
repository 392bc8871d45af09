/* Private to src/store. */
#ifndef WEFT_STORE_DELAYS_H
#define WEFT_STORE_DELAYS_H

#include "weft/gaps.h"

void delays_list(const struct census *census, uint64_t min_ns, uint64_t most, struct table *gaps);

struct sentence delay_story(const struct survey *survey, const struct gap *gap);

#endif
