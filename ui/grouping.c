#include "grouping.h"

#include "search.h"
#include "timeline.h"

struct lanes_job {
    struct job job;
    const struct snapshot *snapshot;
    enum lane_subject subject;
    struct lanes *lanes;
};

static void lay_out(struct job *job, struct progress_cb progress)
{
    struct lanes_job *grouping = (struct lanes_job *)job;
    (void)progress;
    grouping->lanes = lanes_of_snapshot(grouping->snapshot, grouping->subject, NULL);
}

static void clear(struct job *job)
{
    lanes_free(((struct lanes_job *)job)->lanes);
}

static void adopt(struct explorer *explorer, struct lanes *lanes)
{
    uint64_t time = explorer->cursor.time;
    lanes_free(explorer->chosen_lanes);
    explorer->chosen_lanes = lanes;
    explorer->message = (struct message){ 0 };
    search_clear_match_map(explorer);
    timeline_follow(explorer);
    explorer->cursor.time = time;
}

void grouping_cycle(struct explorer *explorer)
{
    enum lane_subject usual = explorer->analysis->lanes->subject;
    enum lane_subject subject = timeline_subject(explorer);
    bool has_nodes = usual == LANES_OF_CPUS && explorer->traits.has_nodes;
    if (explorer->mode == MODE_DIFF || explorer->options->driver) {
        status_note(explorer, "With a second schedule, lanes are cpus.");
    } else if (!explorer->snapshot->complete) {
        status_note(explorer, "That needs the whole trace to be read; try again then.");
    } else if (usual == LANES_OF_THREADS) {
        status_note(explorer, "The trace names no cpu, so lanes can only be threads.");
    } else if (subject == usual || (subject == LANES_OF_THREADS && has_nodes)) {
        struct lanes_job *grouping = memory_zeroed(1, sizeof *grouping);
        *grouping = (struct lanes_job){ { lay_out, clear },
                                        explorer->snapshot,
                                        subject == usual ? LANES_OF_THREADS : LANES_OF_NODES,
                                        NULL };
        job_runner_submit(explorer->runners[JOB_LANES], &grouping->job);
        status_note(explorer, "Laying out the lanes…");
    } else {
        adopt(explorer, NULL);
    }
}

void grouping_refresh(struct explorer *explorer)
{
    struct lanes_job *grouping = job_runner_take(explorer->runners[JOB_LANES]);
    if (!grouping)
        return;
    adopt(explorer, grouping->lanes);
    grouping->lanes = NULL;
    job_free(&grouping->job);
}
