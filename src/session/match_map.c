#include "weft/session/match_map.h"

#include "weft/analysis/search.h"

static void note(void *context, const struct index_entry *entry)
{
    struct match_map *match_map = context;
    int64_t lane = lanes_lane_of(match_map->lanes, match_map->snapshot, entry);
    struct span span = { lane, entry->time, UNKNOWN, entry->tid, UNKNOWN, .kind = SPAN_MATCH };
    lanes_add(match_map->lanes, span);
    span.lane = 0;
    lanes_add(match_map->all, span);
}

static void run(struct job *job, struct progress_cb progress)
{
    struct match_map *match_map = (struct match_map *)job;
    if (search_entries(match_map->snapshot, &match_map->filter, progress, note, match_map) ==
        SEARCH_CANCELLED)
        return;
    lanes_finish(match_map->lanes);
    lanes_finish(match_map->all);
}

static void clear(struct job *job)
{
    lanes_free(((struct match_map *)job)->lanes);
    lanes_free(((struct match_map *)job)->all);
}

struct job *match_map_job_new(const struct snapshot *snapshot, const struct record_filter *filter,
                              enum lane_subject loaded)
{
    struct match_map *match_map = memory_zeroed(1, sizeof *match_map);
    struct pager *pager = table_pager(snapshot->entries);
    *match_map = (struct match_map){
        { run, clear }, snapshot, *filter, lanes_new(loaded, pager), lanes_new(loaded, pager)
    };
    return &match_map->job;
}
