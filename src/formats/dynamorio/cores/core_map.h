/* Which cpu each core of a replay stands for. */
#ifndef WEFT_DYNAMORIO_CORES_CORE_MAP_H
#define WEFT_DYNAMORIO_CORES_CORE_MAP_H

#include "weft/model/snapshot.h"

struct cpu_list {
    int64_t *items; /* ascending */
    size_t count, capacity;
};

/* Returns true if a simulator has rewritten the timestamps and CPU_IDs of a replay. Alone, one as
 * traced looks the same if each marker names its own core. */
bool replay_has_own_clock(const struct snapshot *replay, const struct snapshot *recording);

/* Sets `cpus[stream]` to the cpu that each core of a replay stands for: the k-th smallest that
 * `recording` names; or of `filed`, a schedule file's, if only those are as many as the cores.
 * False if that cannot be, and the cores stand for their own numbers. */
bool replay_map_cores(const struct snapshot *replay, const struct snapshot *recording,
                      struct cpu_list filed, int64_t *cpus);

#endif
