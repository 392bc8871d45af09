#include "journal.h"

#include <inttypes.h>

#include "weft/journal.h"
#include "weft/path.h"

static void name_entry(struct finding *finding, const struct step *step)
{
    finding_contradicts(finding, place_nowhere(),
                        "entry %s of output %" PRId64 ": input %" PRId64 " from %s to %s",
                        text_count(step->record).text, step->output, step->input,
                        text_count(step->start).text, text_count(step->stop).text);
}

static void check_step(const struct survey *survey, const struct step *step, const char *name,
                       struct findings *findings)
{
    const struct thread *thread = survey_thread(survey, step_thread(step, survey));
    if (!thread) {
        struct finding finding = finding_at(CHECK_UNKNOWN_INPUT, place_nowhere());
        name_entry(&finding, step);
        if (step->tid != NO_ID)
            findings_fold(findings, 0, finding_at(CHECK_UNKNOWN_INPUT, place_nowhere()),
                          "%s runs %s, but the trace has no such thread", name,
                          text_thread(step->tid).text);
        else
            findings_fold(findings, 0, finding,
                          "%s runs input %" PRId64 ", but the trace has only %s", name, step->input,
                          text_counted(survey->trace->streams.count, "shard").text);
        return;
    }
    /* A stop is the first instruction that does not run, so it may be one past the last. */
    uint64_t reach = step->kind == STEP_END || step->stop == UNKNOWN ? step->start : step->stop;
    if (reach == UNKNOWN || reach <= thread->instructions + 1 || thread->doubtful)
        return;
    struct finding finding =
        finding_at(CHECK_STOP_PAST_END, survey_instruction_place(survey, thread, reach));
    name_entry(&finding, step);
    findings_fold(findings, 0, finding, "%s runs %s up to instruction %s, but it has only %s", name,
                  text_thread(thread->tid).text, text_count(reach).text,
                  text_count(thread->instructions).text);
}

void check_journal_fits(const struct survey *survey, const struct journal *journal,
                        const char *name, struct findings *findings)
{
    for (uint64_t i = 0; i < table_count(journal->steps); i++) {
        struct step step = step_at(journal->steps, i);
        if (step.kind != STEP_IDLE && step.kind != STEP_MARKER)
            check_step(survey, &step, name, findings);
    }
}

static void check_coverage(struct recording recording, const struct journal *journal,
                           const char *name, struct findings *findings)
{
    struct schedule *schedule = schedule_from_journal(journal, recording.survey);
    struct diff *diff = diff_coverage(recording, schedule);
    for (uint64_t i = 0; i < table_count(diff->divergences); i++) {
        struct divergence divergence = divergence_at(diff->divergences, i);
        bool is_missing = divergence.kind == DIVERGENCE_MISSING;
        /* DynamoRIO lists an instruction twice when a client deactivates an output. */
        if (is_missing || (divergence.repeated && divergence.length > 1))
            findings_fold(
                findings, 0,
                finding_at(is_missing ? CHECK_NEVER_RUNS : CHECK_RUNS_TWICE, divergence.place),
                "%s %s %s of %s from %s%s", name, is_missing ? "never runs" : "runs",
                text_counted(divergence.length, "instruction").text,
                text_thread(divergence.tid).text, text_count(divergence.instruction).text,
                is_missing ? "" : " twice");
    }
    diff_free(diff);
    schedule_free(schedule);
}

/* The cpu that each output of a replay as traced stands for, as far as that is known. */
static struct map cpus_of_outputs(const struct journal *journal, const struct schedule *schedule)
{
    struct map cpus = { .value_size = sizeof(int64_t) };
    for (size_t i = 0; i < schedule->mapping.count; i++) {
        const struct core_mapping *mapping = &schedule->mapping.items[i];
        if (schedule->as_traced || map_find(&journal->cpus, (uint64_t)mapping->core))
            *(int64_t *)map_obtain(&cpus, (uint64_t)mapping->core, NULL) = mapping->cpu;
    }
    return cpus;
}

/* Without the trace, an output's cpu may be unknown. It has only one all the same, so a marker that
 * differs from the output's first shows that one of the two is foreign. */
static void check_foreign_markers(const struct survey *survey, const struct journal *journal,
                                  const char *name, struct findings *findings)
{
    bool is_alone = survey->trace->sharding == BY_OUTPUT;
    struct schedule *schedule = schedule_from_journal(journal, survey);
    struct map known = cpus_of_outputs(journal, schedule);
    struct map firsts = { .value_size = sizeof(int64_t) };
    size_t before = findings->count;
    for (uint64_t i = 0; i < table_count(journal->steps); i++) {
        struct step step = step_at(journal->steps, i);
        if (step.cpu == NO_ID)
            continue;
        bool is_first;
        int64_t *first = map_obtain(&firsts, (uint64_t)step.output, &is_first);
        *first = is_first ? step.cpu : *first;
        const int64_t *own = map_find(&known, (uint64_t)step.output);
        if (own ? *own == step.cpu : !is_alone || *first == step.cpu)
            continue;
        struct place place = place_nowhere();
        if (is_alone)
            place = (struct place){ 0, step.tid, step.cpu, step.record, UNKNOWN, UNKNOWN };
        findings_fold(findings, before, finding_at(CHECK_FOREIGN_MARKER, place),
                      "%s: output %" PRId64
                      " %s cpu %s, but in line %s it delivers a CPU_ID marker "
                      "of cpu %s",
                      name, step.output, own ? "stands for" : "began with a marker of",
                      text_id(own ? *own : *first).text, text_count(step.record).text,
                      text_id(step.cpu).text);
    }
    map_clear(&firsts);
    map_clear(&known);
    schedule_free(schedule);
}

static bool may_show_foreign_markers(const struct journal *journal)
{
    bool has_marker = false;
    for (uint64_t i = 0; i < table_count(journal->steps) && !has_marker; i++)
        has_marker = step_at(journal->steps, i).cpu != NO_ID;
    /* A simulator that makes its own schedule owes the markers nothing. */
    return has_marker && journal->numbering != OUTPUTS_ARE_CORES;
}

void check_journal(struct recording recording, struct report *report)
{
    const struct trace *trace = recording.survey->trace;
    bool is_log_alone = trace->sharding == BY_OUTPUT && !trace->ranks_threads;
    const struct trace *source = is_log_alone ? trace : trace->journal;
    struct journal *journal =
        source ? journal_load(source, table_pager(recording.survey->slices)) : NULL;
    /* The scan of a log alone has found these already. */
    for (size_t i = 0; journal && !is_log_alone && i < journal->findings.count; i++) {
        struct finding finding = journal->findings.items[i];
        finding.place = place_nowhere(); /* its own is in the journal's file */
        findings_add(&report->findings, finding, "%s", finding.message);
    }
    if (journal && journal->is_authority) {
        check_journal_fits(recording.survey, journal, path_name(source->path), &report->findings);
        if (findings_with_severity(&journal->findings, SEVERITY_ERROR) == 0)
            check_coverage(recording, journal, path_name(source->path), &report->findings);
        else
            report->skipped[CHECK_NEVER_RUNS] = report->skipped[CHECK_RUNS_TWICE] =
                "the -record_file is damaged";
    } else {
        for (enum check check = 0; check < CHECK_COUNT; check++) {
            if (check_entry(check)->inputs == FOR_RECORD_FILES)
                report->skipped[check] = "no -record_file was opened together with its trace";
        }
    }
    if (journal && may_show_foreign_markers(journal))
        check_foreign_markers(recording.survey, journal, path_name(source->path),
                              &report->findings);
    if (journal)
        journal_free(journal);
}
