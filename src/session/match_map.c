#include "weft/session/match_map.h"

#include "weft/analysis/search.h"

static void add_match(void *context, const struct index_entry *entry)
{
    struct match_map *map = context;
    int64_t lane = lanes_lane_of(map->lanes, map->snapshot, entry);
    struct span span = { lane, entry->time, UNKNOWN, entry->tid, UNKNOWN, .kind = SPAN_MATCH };
    lanes_add(map->lanes, span);
    span.lane = 0;
    lanes_add(map->all, span);
}

static void run(struct job *job, struct progress_cb progress)
{
    struct match_map *map = (struct match_map *)job;
    if (search_entries(map->snapshot, &map->filter, progress, add_match, map) == SEARCH_CANCELLED)
        return;
    lanes_finish(map->lanes);
    lanes_finish(map->all);
}

static void clear(struct job *job)
{
    lanes_free(((struct match_map *)job)->lanes);
    lanes_free(((struct match_map *)job)->all);
}

struct job *match_map_job_new(const struct snapshot *snapshot, const struct record_filter *filter,
                              enum lane_subject subject)
{
    struct match_map *map = memory_zeroed(1, sizeof *map);
    struct pager *pager = table_pager(snapshot->entries);
    *map = (struct match_map){
        { run, clear }, snapshot, *filter, lanes_new(subject, pager), lanes_new(subject, pager)
    };
    return &map->job;
}
