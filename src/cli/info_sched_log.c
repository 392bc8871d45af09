/* The instruction counts of a -record_file. It leaves each thread's last segment open, so they take
 * its trace. */
#include "info.h"
#include "weft/session/check.h"

/* NULL, after a complaint, if the trace's counts cannot be those of the file. */
static struct schedule *runs_by(const struct snapshot *recording, const struct trace *trace)
{
    struct sched_log *sched_log = sched_log_load(trace, table_pager(recording->entries));
    struct findings misfits = { 0 };
    struct schedule *schedule = NULL;
    check_sched_log_fits(recording, sched_log, trace->path, &misfits);
    if (recording->damaged)
        output_complaint("%s is damaged, so the instructions of %s are not counted",
                         recording->trace->path, trace->path);
    else if (misfits.count > 0)
        output_complaint("%s, so its instructions are not counted", misfits.items[0].message);
    else
        schedule = schedule_from_sched_log(sched_log, recording);
    findings_clear(&misfits);
    sched_log_free(sched_log);
    return schedule;
}

bool info_count_runs(const struct invocation *invocation, const struct trace *trace,
                     struct schedule **counted, struct error *error)
{
    struct trace *recording = NULL;
    *counted = NULL;
    if (trace->ranks_threads && !find_recording(trace, invocation->trace_path, &recording, error))
        return false;
    if (!recording)
        return true;
    struct loaded_trace loaded = loaded_trace_open(recording, &invocation->workspace);
    loaded_trace_complete(&loaded, &invocation->workspace);
    struct schedule *schedule = *counted = runs_by(loaded.snapshot, trace);
    loaded_trace_close(&loaded);
    trace_close(recording);
    if (schedule) {
        /* What a simulator runs twice counts twice. */
        table_append_range(schedule->runs, schedule->surplus, 0, table_count(schedule->surplus));
        table_sort(schedule->runs, run_compare);
    }
    return true;
}
