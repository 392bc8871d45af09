/* Holds a schedule file against the markers that it was made from. Private to src/check. */
#ifndef WEFT_REPLAY_ENTRY_CHECKS_H
#define WEFT_REPLAY_ENTRY_CHECKS_H

#include "weft/base/map.h"
#include "weft/formats/dynamorio/schedule_file.h"
#include "weft/model/snapshot.h"

/* Reports the first entry that differs. The threads whose tids are the keys of `excused` are left
 * out, since a finding of their own explains whatever differs for them. */
void check_entries(const struct schedule_file *schedule_file, const struct snapshot *snapshot,
                   const struct map *excused, struct findings *findings);

#endif
