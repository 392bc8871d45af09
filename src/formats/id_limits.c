#include "id_limits.h"

#include "weft/base/number.h"

static size_t count_with(struct map *ids, int64_t id)
{
    ids->value_size = 1;
    if (id != NO_ID)
        map_get_or_add(ids, (uint64_t)id, NULL);
    return ids->count;
}

bool id_limits_admit(struct id_limits *id_limits, int64_t tid, int64_t cpu)
{
    if (*id_limits->excess.text)
        return false;
    if (count_with(&id_limits->tids, tid) > MAX_STREAMS)
        id_limits->excess = limit_message(MAX_STREAMS, "threads");
    else if (count_with(&id_limits->cpus, cpu) > MAX_CPUS)
        id_limits->excess = limit_message(MAX_CPUS, "cpus");
    return !*id_limits->excess.text;
}

void id_limits_clear(struct id_limits *id_limits)
{
    map_clear(&id_limits->tids);
    map_clear(&id_limits->cpus);
}
