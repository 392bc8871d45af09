#include "listing.h"

#include <stdlib.h>

#include "weft/base/path.h"
#include "weft/formats/dynamorio/schedules.h"
#include "weft/model/snapshot_build.h"

struct listing *listing_begin(struct trace *trace, const struct container *container,
                              const char *name, bool is_sched_log)
{
    struct listing *listing = memory_zeroed(1, sizeof *listing);
    listing->container = *container;
    listing->dynamorio.source_path = path_parent(container->path);
    trace->detail = listing;
    format_begin(trace, container, name);
    trace->capabilities = CAP_TIMES | CAP_NUMA_NODES | CAP_SECOND_SCHEDULE | CAP_RUN_RECORDS |
                          (is_sched_log ? CAP_IDLE_RECORDS : 0U);
    trace->stream_scope = is_sched_log ? SCOPE_CORE : SCOPE_CPU;
    trace->texts.schedule_source = is_sched_log ? "scheduler log" : "schedule file";
    trace->texts.without_gaps = "A schedule or log has too few timestamps to show gaps.";
    trace->texts.how_to_check =
        "A schedule file is checked against its trace: open that, or add --first-violation.";
    return listing;
}

void listing_close(struct trace *trace)
{
    struct listing *listing = trace->detail;
    if (!listing)
        return;
    dynamorio_trace_clear(&listing->dynamorio);
    container_close(&listing->container);
    free(listing->pattern);
    free(listing);
}

void listing_list_skipped(const struct trace *trace, const char **reasons)
{
    const char *reason = dynamorio_is_schedule_file(trace)
                             ? "a schedule file holds no records of threads"
                             : "a scheduler log holds no records of threads";
    for (enum check check = 0; check < CHECK_COUNT; check++) {
        unsigned inputs = check_entry(check)->inputs;
        if (inputs & FOR_RECORDS && !(inputs & (FOR_SCHEDULE_FILES | FOR_RECORD_FILES)))
            reasons[check] = reason;
    }
}

/* The cpus are counted as DynamoRIO reads the listing, in which an output may stand for a cpu. */
void listing_build(struct snapshot *snapshot, struct index *index, unsigned tables)
{
    (void)index;
    snapshot_add_entries(snapshot);
    snapshot_add_threads(snapshot);
    if (tables & SNAPSHOT_RUNS)
        snapshot_add_runs(snapshot);
    if (tables & SNAPSHOT_CPUS) {
        struct schedule *listed = schedule_from_listing(snapshot, snapshot);
        snapshot_add_cpus(snapshot, listed->runs);
        schedule_free(listed);
    }
}
