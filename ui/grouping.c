#include "grouping.h"

struct lanes_job {
    struct job job;
    const struct snapshot *snapshot;
    enum lane_subject subject;
    struct lanes *lanes;
};

static void lay_out(struct job *job, struct progress_cb progress)
{
    struct lanes_job *lanes_job = (struct lanes_job *)job;
    (void)progress;
    lanes_job->lanes = lanes_of_snapshot(lanes_job->snapshot, lanes_job->subject, NULL);
}

static void clear(struct job *job)
{
    lanes_free(((struct lanes_job *)job)->lanes);
}

static void use_lanes(struct results *results, struct cursor *cursor, struct lanes *lanes)
{
    uint64_t time = cursor->time;
    lanes_free(results->chosen_lanes);
    results->chosen_lanes = lanes;
    status_clear(cursor->status);
    cursor_update_lane(cursor);
    cursor->time = time;
}

void grouping_cycle(struct results *results, struct cursor *cursor)
{
    enum lane_subject usual = results->analysis->lanes->subject;
    enum lane_subject subject = shown_lanes(results)->subject;
    bool has_nodes = usual == LANES_OF_CPUS && trace_has(results->trace, CAP_NUMA_NODES);
    if (results->mode == MODE_DIFF || results->options->driver) {
        status_info(cursor->status, "With a second schedule, lanes are cpus.");
    } else if (!results->snapshot->complete) {
        status_info(cursor->status, "That needs the whole trace to be read; try again then.");
    } else if (usual == LANES_OF_THREADS) {
        status_info(cursor->status, "The trace names no cpu, so lanes can only be threads.");
    } else if (subject == usual || (subject == LANES_OF_THREADS && has_nodes)) {
        struct lanes_job *lanes_job = memory_zeroed(1, sizeof *lanes_job);
        *lanes_job = (struct lanes_job){ { lay_out, clear },
                                         results->snapshot,
                                         subject == usual ? LANES_OF_THREADS : LANES_OF_NODES,
                                         NULL };
        job_runner_submit(results->runners[JOB_LANES], &lanes_job->job);
        status_info(cursor->status, "Laying out the lanes…");
    } else {
        use_lanes(results, cursor, NULL);
    }
}

void grouping_refresh(struct results *results, struct cursor *cursor)
{
    struct lanes_job *lanes_job = job_runner_take(results->runners[JOB_LANES]);
    if (!lanes_job)
        return;
    use_lanes(results, cursor, lanes_job->lanes);
    lanes_job->lanes = NULL;
    job_free(&lanes_job->job);
}
