/* Holds a schedule file against the markers that it was made from. Private to src/check. */
#ifndef WEFT_CHECK_ENTRIES_H
#define WEFT_CHECK_ENTRIES_H

#include "weft/claim.h"
#include "weft/map.h"
#include "weft/survey.h"

/* Reports the first entry that differs. The threads whose tids are the keys of `excused` are left
 * out, since a finding of their own explains whatever differs for them. */
void check_entries(const struct claim *claim, const struct survey *survey,
                   const struct map *excused, struct findings *findings);

#endif
