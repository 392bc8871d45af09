/* The instruction counts of a -record_file. It leaves each thread's last segment open, so they take
 * its trace. */
#include "info.h"
#include "weft/check.h"

/* NULL, after a complaint, if the trace's counts cannot be those of the file. */
static struct schedule *runs_by(const struct survey *recording, const struct trace *trace)
{
    struct journal *journal = journal_load(trace, table_pager(recording->slices));
    struct findings misfits = { 0 };
    struct schedule *schedule = NULL;
    check_journal_fits(recording, journal, trace->path, &misfits);
    if (recording->damaged)
        output_complaint("%s is damaged, so the instructions of %s are not counted",
                         recording->trace->path, trace->path);
    else if (misfits.count > 0)
        output_complaint("%s, so its instructions are not counted", misfits.items[0].message);
    else
        schedule = schedule_from_journal(journal, recording);
    findings_clear(&misfits);
    journal_free(journal);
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
    struct subject subject = subject_open(recording, &invocation->workspace);
    subject_complete(&subject, &invocation->workspace);
    struct schedule *schedule = *counted = runs_by(subject.survey, trace);
    subject_close(&subject);
    trace_close(recording);
    if (schedule) {
        /* What a simulator runs twice counts twice. */
        table_append_range(schedule->runs, schedule->surplus, 0, table_count(schedule->surplus));
        table_sort(schedule->runs, run_compare);
    }
    return true;
}
