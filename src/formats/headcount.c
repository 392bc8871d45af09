#include "headcount.h"

#include "weft/number.h"

static size_t count_with(struct map *ids, int64_t id)
{
    ids->value_size = 1;
    if (id != NO_ID)
        map_obtain(ids, (uint64_t)id, NULL);
    return ids->count;
}

bool headcount_admit(struct headcount *headcount, int64_t tid, int64_t cpu)
{
    if (*headcount->excess.text)
        return false;
    if (count_with(&headcount->tids, tid) > MAX_STREAMS)
        headcount->excess = limit_passed(MAX_STREAMS, "threads");
    else if (count_with(&headcount->cpus, cpu) > MAX_CPUS)
        headcount->excess = limit_passed(MAX_CPUS, "cpus");
    return !*headcount->excess.text;
}

void headcount_clear(struct headcount *headcount)
{
    map_clear(&headcount->tids);
    map_clear(&headcount->cpus);
}
