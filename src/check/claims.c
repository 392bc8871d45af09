#include "claims.h"

#include "cores.h"
#include "entries.h"

enum {
    MOST_ROSTER_FINDINGS = 100 /* past that, more threads are only counted */
};

struct audit {
    struct recording recording;
    struct report *report;
    struct claim *claims[CLAIM_KINDS]; /* NULL unless it can be compared */
    struct map excused;                /* tids */
};

static void audit_clear(struct audit *audit)
{
    for (enum claim_kind kind = 0; kind < CLAIM_KINDS; kind++)
        claim_free(audit->claims[kind]);
    map_clear(&audit->excused);
}

static void skip_kind(struct report *report, enum claim_kind kind, const char *reason)
{
    static const enum check by_cpu[] = { CHECK_CPU_COUNT, CHECK_CPU_ENTRY, CHECK_MISFILED_ENTRY,
                                         CHECK_LOST_RETURN, CHECK_EMPTY_RUN };
    static const enum check serial[] = { CHECK_SERIAL_COUNT, CHECK_SERIAL_ENTRY };
    for (size_t i = 0; i < (kind == CLAIM_BY_CPU ? LENGTH(by_cpu) : LENGTH(serial)); i++)
        report->skipped[kind == CLAIM_BY_CPU ? by_cpu[i] : serial[i]] = reason;
}

static const char *why_not_compared(const struct trace *trace)
{
    if (trace->sharding == BY_CORE)
        return "the schedule files beside core files do not describe them";
    if (trace_is_listing(trace))
        return "no trace was found for this file; name one with --trace";
    return trace->whole ? NULL : "only one shard was opened";
}

static bool has_misfiled_entries(const struct claim *claim, const struct survey *survey,
                                 struct findings *findings)
{
    size_t before = findings->count;
    for (uint64_t i = 0; i < table_count(claim->entries) && claim->kind == CLAIM_BY_CPU; i++) {
        struct entry entry = entry_at(claim->entries, i);
        if (entry.cpu == entry.list)
            continue;
        const struct thread *thread = survey_thread(survey, entry.tid);
        struct place place =
            thread ? survey_instruction_place(survey, thread, entry.start) : place_nowhere();
        place.tid = entry.tid;
        findings_fold(
            findings, before, finding_at(CHECK_MISFILED_ENTRY, place),
            "%s: entry %s of cpu %s puts %s on cpu %s, and so is filed under the wrong one",
            claim->name, text_count(entry.number).text, text_id(entry.list).text,
            text_thread(entry.tid).text, text_id(entry.cpu).text);
    }
    return findings->count > before;
}

static void report_empty(const struct claim *claim, const struct trace *trace,
                         struct findings *findings)
{
    struct finding finding = finding_at(CHECK_EMPTY_SCHEDULE, place_nowhere());
    finding.severity = trace->expects_schedules ? SEVERITY_WARNING : SEVERITY_NOTE;
    findings_fold(findings, 0, finding, "%s is empty, %s", claim->name,
                  trace->expects_schedules
                      ? "although the converter fills it for zip shards"
                      : "as the converter leaves it unless it writes zip shards");
}

static void load(struct audit *audit, enum claim_kind kind)
{
    const struct survey *survey = audit->recording.survey;
    struct findings *findings = &audit->report->findings;
    const char *reason = why_not_compared(survey->trace);
    bool is_misfiled = false;
    struct claim *claim =
        reason ? NULL : claim_load(survey->trace, kind, table_pager(survey->slices));
    if (!claim) {
        reason = reason ? reason : "no such schedule file was opened";
    } else if (claim->damage.count > 0) {
        findings_copy(findings, &claim->damage);
        reason = "the schedule file is damaged";
    } else if (table_count(claim->entries) == 0) {
        report_empty(claim, survey->trace, findings);
        reason = "the schedule file is empty";
    } else if (has_misfiled_entries(claim, survey, findings)) {
        reason = "the schedule file has misfiled entries";
        is_misfiled = true;
    }
    if (reason) {
        skip_kind(audit->report, kind, reason);
        if (is_misfiled)
            audit->report->skipped[CHECK_MISFILED_ENTRY] = NULL;
        claim_free(claim);
    } else {
        audit->claims[kind] = claim;
    }
}

static struct finding *unreadable_shard(struct findings *findings)
{
    for (size_t i = 0; i < findings->count; i++) {
        if (findings->items[i].check == CHECK_UNREADABLE_FILE)
            return &findings->items[i];
    }
    return NULL;
}

static size_t fold_start(const struct audit *audit)
{
    return audit->excused.count > MOST_ROSTER_FINDINGS ? 0 : audit->report->findings.count;
}

static void report_missing_shard(struct audit *audit, const struct claim *claim,
                                 const struct entry *entry)
{
    struct findings *findings = &audit->report->findings;
    struct finding *cause = unreadable_shard(findings);
    if (cause) {
        cause->consequences++;
        return;
    }
    uint64_t time = clock_time(&audit->recording.survey->trace->clock, entry->timestamp, UNKNOWN);
    struct place place = { NO_STREAM, entry->tid, entry->cpu, UNKNOWN, UNKNOWN, time };
    findings_fold(findings, fold_start(audit), finding_at(CHECK_MISSING_SHARD, place),
                  "%s has no file, but %s puts it on cpu %s; a replay would run another thread in "
                  "its place",
                  text_thread(entry->tid).text, claim->name, text_id(entry->cpu).text);
}

/* Compares the threads that the files name with those that the trace has. */
static void check_roster(struct audit *audit)
{
    const struct survey *survey = audit->recording.survey;
    struct map named = { .value_size = sizeof(unsigned) }; /* a bit for each file that does */
    unsigned all_files = 0;
    for (enum claim_kind kind = 0; kind < CLAIM_KINDS; kind++)
        all_files |= audit->claims[kind] ? 1U << kind : 0;
    /* The serial file comes last, and names each thread at its earliest. */

    for (enum claim_kind kind = 0; kind < CLAIM_KINDS; kind++) {
        const struct claim *claim = audit->claims[kind];
        for (uint64_t i = 0; claim && i < table_count(claim->entries); i++) {
            struct entry entry = entry_at(claim->entries, i);
            unsigned *files = map_obtain(&named, (uint64_t)entry.tid, NULL);
            bool is_news = !(*files & 1U << kind);
            *files |= 1U << kind;
            /* A thread that only one of two files knows is that file's mistake. */
            if (is_news && *files == all_files && !survey_thread(survey, entry.tid)) {
                map_obtain(&audit->excused, (uint64_t)entry.tid, NULL);
                report_missing_shard(audit, claim, &entry);
            }
        }
    }
    for (size_t i = 0; i < survey->threads.count; i++) {
        const struct thread *thread = &survey->threads.items[i];
        bool unnamed = thread->markers > 0 && !map_find(&named, (uint64_t)thread->tid);
        if (unnamed || thread->doubtful)
            map_obtain(&audit->excused, (uint64_t)thread->tid, NULL);
        if (unnamed && !thread->doubtful)
            findings_fold(
                &audit->report->findings, fold_start(audit),
                finding_at(CHECK_UNSCHEDULED_THREAD, survey_instruction_place(survey, thread, 0)),
                "%s is in no schedule file, so a replay as traced would never run it",
                text_thread(thread->tid).text);
    }
    map_clear(&named);
}

static void repair_wrapped_starts(struct audit *audit, struct claim *claim)
{
    const struct survey *survey = audit->recording.survey;
    struct finding finding = finding_at(CHECK_MODULO_CHUNK, place_nowhere());
    finding.count = claim_unwrap(claim, survey, true, &finding.place);
    uint64_t chunk = survey->trace->chunk_instructions;
    if (finding.count > 0)
        findings_add(&audit->report->findings, finding,
                     "%s stores its starts modulo the chunk size of %s: %s's instruction %s is "
                     "written as %s",
                     claim->name, text_count(chunk).text, text_thread(finding.place.tid).text,
                     text_count(finding.place.instruction).text,
                     text_count(finding.place.instruction % chunk).text);
}

/* A thread that has lost records may have lost markers, and has every later start off. If the last
 * finding comes no earlier than a fault that shows such a loss, it goes under that fault. */
static void blame_lost_records(struct findings *findings)
{
    const struct finding *last = &findings->items[findings->count - 1];
    for (struct finding *cause = findings->items; cause < last && last->severity == SEVERITY_ERROR;
         cause++) {
        bool is_no_later = cause->place.instruction <= last->place.instruction + 1 ||
                           cause->place.time <= last->place.time;
        if (check_shows_loss(cause->check) && cause->severity == SEVERITY_ERROR &&
            cause->place.tid == last->place.tid && is_no_later) {
            cause->consequences += last->count;
            findings_truncate(findings, findings->count - 1);
            return;
        }
    }
}

/* One thread's lost returns. */
struct losses {
    struct divergence first;
    uint64_t count;
    uint64_t instructions;
};

static void report_losses(struct audit *audit, const struct losses *losses)
{
    const struct divergence *first = &losses->first;
    struct run marked;
    schedule_find(audit->recording.markers, first->tid, first->instruction, &marked);
    struct slice marker = slice_at(audit->recording.survey->slices, marked.slice);
    struct slice departure =
        slice_at(audit->recording.survey->slices,
                 run_at(audit->recording.markers->runs,
                        schedule_run_of_slice(audit->recording.markers, marked.slice - 1))
                     .slice);
    struct finding finding = finding_at(CHECK_LOST_RETURN, slice_place(&marker));
    finding_contradicts(&finding, slice_place(&departure),
                        "cpu_schedule keeps %s on cpu %s, where it went after instruction %s",
                        text_thread(first->tid).text, text_id(first->cpus[SIDE_B]).text,
                        text_count(departure.start).text);
    finding.count = losses->count;
    struct sentence in_all = { "" };
    if (losses->count > 1)
        in_all = text_sentence(", and %s in all its lost returns",
                               text_count(losses->instructions).text);
    findings_add(
        &audit->report->findings, finding,
        "%s returns to cpu %s, but cpu_schedule has no entry for it: %s will replay on cpu %s%s",
        text_thread(first->tid).text, text_id(first->cpus[SIDE_A]).text,
        text_counted(first->length, "instruction").text, text_id(first->cpus[SIDE_B]).text,
        in_all.text);
}

static void check_lost_returns(struct audit *audit, const struct schedule *claimed)
{
    struct diff *diff = diff_schedules(audit->recording, audit->recording.markers, claimed);
    struct map by_thread = { .value_size = sizeof(struct losses) };
    for (uint64_t i = 0; i < table_count(diff->divergences); i++) {
        struct divergence divergence = divergence_at(diff->divergences, i);
        if (divergence.cause != CAUSE_LOST_RETURN ||
            map_find(&audit->excused, (uint64_t)divergence.tid))
            continue;
        struct losses *losses = map_obtain(&by_thread, (uint64_t)divergence.tid, NULL);
        if (losses->count++ == 0)
            losses->first = divergence;
        losses->instructions += divergence.length;
    }
    for (size_t i = 0; i < by_thread.count; i++)
        report_losses(audit, map_value(&by_thread, i));
    map_clear(&by_thread);
    diff_free(diff);
}

/* Maps each cpu of the file to whether a replay keeps any of its entries. Of a thread's entries
 * with one start, a replay keeps only the last. */
static struct map cpus_with_kept_entries(const struct schedule *claimed)
{
    struct map cpus = { .value_size = sizeof(bool) };
    struct run later = { .tid = NO_ID };
    for (uint64_t i = table_count(claimed->runs); i-- > 0;) {
        struct run run = run_at(claimed->runs, i);
        if (run.flags & RUN_DUPLICATE)
            continue;
        *(bool *)map_obtain(&cpus, (uint64_t)run.cpu, NULL) |=
            run.tid != later.tid || run.start != later.start;
        later = run;
    }
    return cpus;
}

static void report_empty_run(struct audit *audit, const struct run *run, int64_t replayed_cpu,
                             bool empties_cpu, size_t first_finding)
{
    struct slice marker = slice_at(audit->recording.survey->slices, run->slice);
    struct finding finding = finding_at(CHECK_EMPTY_RUN, slice_place(&marker));
    finding.severity = empties_cpu ? SEVERITY_WARNING : SEVERITY_NOTE;
    findings_fold(&audit->report->findings, first_finding, finding,
                  "%s has an empty run on cpu %s: it fetches no instruction there, so %s%s",
                  text_thread(run->tid).text, text_id(run->cpu).text,
                  empties_cpu ? "a replay drops that cpu's last entry, and DynamoRIO then refuses "
                                "the schedule as empty"
                              : "a replay delivers the run's markers on cpu ",
                  empties_cpu ? "" : text_id(replayed_cpu).text);
}

static void check_empty_runs(struct audit *audit, const struct schedule *claimed)
{
    const struct table *runs = audit->recording.markers->runs;
    struct map is_kept = cpus_with_kept_entries(claimed);
    size_t first_finding = 0; /* of the thread at hand */
    size_t threads = 0;
    int64_t tid = NO_ID;
    for (uint64_t i = 0; i < table_count(runs); i++) {
        struct run run = run_at(runs, i);
        if (run.length > 0 || run.cpu == NO_ID || map_find(&audit->excused, (uint64_t)run.tid))
            continue;
        const struct thread *thread = survey_thread(audit->recording.survey, run.tid);
        int64_t replayed_cpu = schedule_deliverer(claimed, run.tid, run.start).cpu;
        /* A thread with no instruction at all has a finding of its own. */
        if (replayed_cpu == run.cpu || replayed_cpu == NO_ID || thread->instructions == 0 ||
            thread->ambiguous)
            continue;
        if (run.tid != tid && threads++ < MOST_ROSTER_FINDINGS)
            first_finding = audit->report->findings.count;
        tid = run.tid;
        const bool *has_entry = map_find(&is_kept, (uint64_t)run.cpu);
        report_empty_run(audit, &run, replayed_cpu, has_entry && !*has_entry, first_finding);
    }
    map_clear(&is_kept);
}

static void check_replay(struct audit *audit)
{
    struct schedule *claimed =
        schedule_from_claim(audit->claims[CLAIM_BY_CPU], audit->recording.survey);
    check_lost_returns(audit, claimed);
    check_empty_runs(audit, claimed);
    schedule_free(claimed);
}

void check_missing_shards(const struct survey *survey, struct findings *findings)
{
    if (survey->trace->sharding == BY_CORE)
        check_last_cores(survey, findings);
    if (survey->trace->sharding != BY_THREAD)
        return;
    struct report report = { 0 };
    struct audit audit = { .recording.survey = survey, .report = &report, .excused.value_size = 1 };
    findings_copy(&report.findings, &survey->trace->findings); /* which may be the cause */
    size_t before = report.findings.count;
    for (enum claim_kind kind = 0; kind < CLAIM_KINDS; kind++)
        load(&audit, kind);
    if (audit.claims[CLAIM_BY_CPU] || audit.claims[CLAIM_SERIAL])
        check_roster(&audit);
    for (size_t i = before; i < report.findings.count; i++) {
        const struct finding *finding = &report.findings.items[i];
        if (finding->check == CHECK_MISSING_SHARD)
            findings_add(findings, *finding, "%s", finding->message);
    }
    audit_clear(&audit);
    report_clear(&report);
}

void check_claims(struct recording recording, struct report *report)
{
    static const enum check for_either[] = { CHECK_MISSING_SHARD, CHECK_UNSCHEDULED_THREAD,
                                             CHECK_TIE_ORDER, CHECK_MODULO_CHUNK };
    struct audit audit = { .recording = recording, .report = report, .excused.value_size = 1 };
    for (enum claim_kind kind = 0; kind < CLAIM_KINDS; kind++)
        load(&audit, kind);
    if (recording.survey->trace->sharding == BY_CORE)
        check_last_cores(recording.survey, &report->findings);
    if (!audit.claims[CLAIM_BY_CPU] && !audit.claims[CLAIM_SERIAL]) {
        for (size_t i = 0; i < LENGTH(for_either); i++)
            report->skipped[for_either[i]] = report->skipped[CHECK_SERIAL_COUNT];
        return;
    }
    check_roster(&audit);
    if (audit.excused.count > 0)
        report->skipped[CHECK_TIE_ORDER] = "some threads are missing or have faults of their own";
    for (enum claim_kind kind = 0; kind < CLAIM_KINDS; kind++) {
        if (!audit.claims[kind])
            continue;
        repair_wrapped_starts(&audit, audit.claims[kind]);
        size_t before = report->findings.count;
        check_entries(audit.claims[kind], recording.survey, &audit.excused, &report->findings);
        if (report->findings.count > before)
            blame_lost_records(&report->findings);
    }
    if (audit.claims[CLAIM_BY_CPU])
        check_replay(&audit);
    audit_clear(&audit);
}
