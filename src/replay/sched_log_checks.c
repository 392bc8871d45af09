#include "schedule_checks.h"
#include "weft/replay/checks.h"
#include "weft/replay/diff.h"

#include <inttypes.h>

#include "weft/base/path.h"
#include "weft/formats/dynamorio/sched_log.h"
#include "weft/model/thread_text.h"

static void name_entry(struct finding *finding, const struct sched_log_entry *log_entry)
{
    finding_contradicts(finding, location_nowhere(),
                        "entry %s of output %" PRId64 ": input %" PRId64 " from %s to %s",
                        text_count(log_entry->record).text, log_entry->output, log_entry->input,
                        text_count(log_entry->start).text, text_count(log_entry->stop).text);
}

static void check_step(const struct snapshot *snapshot, const struct sched_log_entry *log_entry,
                       const char *name, struct findings *findings)
{
    const struct thread_ref *thread =
        snapshot_thread(snapshot, sched_log_entry_thread(log_entry, snapshot));
    if (!thread) {
        struct finding finding = finding_at(CHECK_UNKNOWN_INPUT, location_nowhere());
        name_entry(&finding, log_entry);
        if (log_entry->tid != NO_ID)
            findings_fold(findings, 0, finding_at(CHECK_UNKNOWN_INPUT, location_nowhere()),
                          "%s runs %s, but the trace has no such thread", name,
                          text_thread(log_entry->tid).text);
        else
            findings_fold(
                findings, 0, finding, "%s runs input %" PRId64 ", but the trace has only %s", name,
                log_entry->input, text_counted(snapshot->trace->streams.count, "shard").text);
        return;
    }
    /* A stop is the first instruction that does not run, so it may be one past the last. */
    uint64_t reach = log_entry->kind == LOG_END || log_entry->stop == UNKNOWN ? log_entry->start
                                                                              : log_entry->stop;
    if (reach == UNKNOWN || reach <= thread->instructions + 1 || thread->doubtful)
        return;
    struct finding finding =
        finding_at(CHECK_STOP_PAST_END, snapshot_instruction_location(snapshot, thread, reach));
    name_entry(&finding, log_entry);
    findings_fold(findings, 0, finding, "%s runs %s up to instruction %s, but it has only %s", name,
                  text_thread(thread->tid).text, text_count(reach).text,
                  text_count(thread->instructions).text);
}

void check_sched_log_fits(const struct snapshot *snapshot, const struct sched_log *sched_log,
                          const char *name, struct findings *findings)
{
    for (uint64_t i = 0; i < table_count(sched_log->entries); i++) {
        struct sched_log_entry log_entry = sched_log_entry_at(sched_log->entries, i);
        if (log_entry.kind != LOG_IDLE && log_entry.kind != LOG_MARKER)
            check_step(snapshot, &log_entry, name, findings);
    }
}

static void check_coverage(struct recording recording, const struct sched_log *sched_log,
                           const char *name, struct findings *findings)
{
    struct schedule *schedule = schedule_from_sched_log(sched_log, recording.snapshot);
    struct diff *diff = diff_coverage(recording, schedule);
    for (uint64_t i = 0; i < table_count(diff->divergences); i++) {
        struct divergence divergence = divergence_at(diff->divergences, i);
        bool is_missing = divergence.kind == DIVERGENCE_MISSING;
        /* DynamoRIO lists an instruction twice when a client deactivates an output. */
        if (is_missing || (divergence.repeated && divergence.length > 1))
            findings_fold(
                findings, 0,
                finding_at(is_missing ? CHECK_NEVER_RUNS : CHECK_RUNS_TWICE, divergence.location),
                "%s %s %s of %s from %s%s", name, is_missing ? "never runs" : "runs",
                text_counted(divergence.length, "instruction").text,
                text_thread(divergence.tid).text, text_count(divergence.instruction).text,
                is_missing ? "" : " twice");
    }
    diff_free(diff);
    schedule_free(schedule);
}

/* The cpu that each output of a replay as traced stands for, as far as that is known. */
static struct map cpus_of_outputs(const struct sched_log *sched_log,
                                  const struct schedule *schedule)
{
    struct map cpus = { .value_size = sizeof(int64_t) };
    for (size_t i = 0; i < schedule->mapping.count; i++) {
        const struct core_mapping *mapping = &schedule->mapping.items[i];
        if (schedule->as_traced || map_find(&sched_log->cpus, (uint64_t)mapping->core))
            *(int64_t *)map_get_or_add(&cpus, (uint64_t)mapping->core, NULL) = mapping->cpu;
    }
    return cpus;
}

/* Without the trace, an output's cpu may be unknown. It has only one all the same, so a marker that
 * differs from the output's first shows that one of the two is foreign. */
static void check_foreign_markers(const struct snapshot *snapshot,
                                  const struct sched_log *sched_log, const char *name,
                                  struct findings *findings)
{
    bool is_alone = trace_has(snapshot->trace, CAP_SCHEDULER_STEPS);
    struct schedule *schedule = schedule_from_sched_log(sched_log, snapshot);
    struct map known = cpus_of_outputs(sched_log, schedule);
    struct map firsts = { .value_size = sizeof(int64_t) };
    size_t before = findings->count;
    for (uint64_t i = 0; i < table_count(sched_log->entries); i++) {
        struct sched_log_entry log_entry = sched_log_entry_at(sched_log->entries, i);
        if (log_entry.cpu == NO_ID)
            continue;
        bool is_first;
        int64_t *first = map_get_or_add(&firsts, (uint64_t)log_entry.output, &is_first);
        *first = is_first ? log_entry.cpu : *first;
        const int64_t *own = map_find(&known, (uint64_t)log_entry.output);
        if (own ? *own == log_entry.cpu : !is_alone || *first == log_entry.cpu)
            continue;
        struct location location = location_nowhere();
        if (is_alone)
            location = (struct location){ 0,       log_entry.tid, log_entry.cpu, log_entry.record,
                                          UNKNOWN, UNKNOWN };
        findings_fold(findings, before, finding_at(CHECK_FOREIGN_MARKER, location),
                      "%s: output %" PRId64
                      " %s cpu %s, but in line %s it delivers a CPU_ID marker "
                      "of cpu %s",
                      name, log_entry.output, own ? "stands for" : "began with a marker of",
                      text_id(own ? *own : *first).text, text_count(log_entry.record).text,
                      text_id(log_entry.cpu).text);
    }
    map_clear(&firsts);
    map_clear(&known);
    schedule_free(schedule);
}

static bool may_show_foreign_markers(const struct sched_log *sched_log)
{
    bool has_marker = false;
    for (uint64_t i = 0; i < table_count(sched_log->entries) && !has_marker; i++)
        has_marker = sched_log_entry_at(sched_log->entries, i).cpu != NO_ID;
    /* A simulator that makes its own schedule owes the markers nothing. */
    return has_marker && sched_log->numbering != OUTPUTS_ARE_CORES;
}

void check_sched_log(struct recording recording, struct check_results *results)
{
    const struct trace *trace = recording.snapshot->trace;
    bool is_log_alone =
        trace_has(trace, CAP_SCHEDULER_STEPS) && !dynamorio_of(trace)->ranks_threads;
    const struct trace *source = is_log_alone ? trace : dynamorio_of(trace)->sched_log;
    struct sched_log *sched_log =
        source ? sched_log_load(source, table_pager(recording.snapshot->entries)) : NULL;
    /* The scan of a log alone has found these already. */
    for (size_t i = 0; sched_log && !is_log_alone && i < sched_log->findings.count; i++) {
        struct finding finding = sched_log->findings.items[i];
        finding.location = location_nowhere(); /* its own is in the scheduler log's file */
        findings_add(&results->findings, finding, "%s", finding.message);
    }
    if (sched_log && sched_log->is_exhaustive) {
        check_sched_log_fits(recording.snapshot, sched_log, path_name(source->path),
                             &results->findings);
        if (findings_with_severity(&sched_log->findings, SEVERITY_ERROR) == 0)
            check_coverage(recording, sched_log, path_name(source->path), &results->findings);
        else
            results->skipped[CHECK_NEVER_RUNS] = results->skipped[CHECK_RUNS_TWICE] =
                "the -record_file is damaged";
    } else {
        for (enum check check = 0; check < CHECK_COUNT; check++) {
            if (check_entry(check)->inputs == FOR_RECORD_FILES)
                results->skipped[check] = "no -record_file was opened together with its trace";
        }
    }
    if (sched_log && may_show_foreign_markers(sched_log))
        check_foreign_markers(recording.snapshot, sched_log, path_name(source->path),
                              &results->findings);
    if (sched_log)
        sched_log_free(sched_log);
}
