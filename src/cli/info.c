#include <stdlib.h>
#include <string.h>

#include "info.h"
#include "weft/analysis/gaps.h"
#include "weft/base/path.h"
#include "weft/model/format.h"

struct overview {
    const struct snapshot *snapshot;
    struct cpus cpus;
    uint64_t switches;
    struct clock_quality clock;
    const struct schedule *counted; /* the runs of a -record_file with its trace, or NULL */
};

/* Of one cpu, or of all for NO_ID, by the counted runs. */
static uint64_t counted_instructions(const struct overview *overview, int64_t cpu)
{
    uint64_t total = 0;
    for (size_t i = 0; i < overview->cpus.count; i++) {
        if (cpu == NO_ID || overview->cpus.items[i].cpu == cpu)
            total += overview->cpus.items[i].instructions;
    }
    return total;
}

static uint64_t all_instructions(const struct overview *overview)
{
    return overview->counted ? counted_instructions(overview, NO_ID)
                             : overview->snapshot->instructions;
}

/* Returns a thread's instructions on each cpu, as snapshot_shares does, by the counted runs. */
static struct shares counted_shares(const struct schedule *schedule, int64_t tid)
{
    struct shares shares = { 0 };
    uint64_t end = schedule_seek(schedule, tid, UNKNOWN);
    for (uint64_t row = schedule_seek(schedule, tid, 0); row < end; row++) {
        struct run run = run_at(schedule->runs, row);
        if (run.cpu == NO_ID || run.length == 0)
            continue;
        size_t i = 0;
        while (i < shares.count && shares.items[i].cpu != run.cpu)
            i++;
        if (i == shares.count)
            VECTOR_PUSH(&shares, (struct share){ .cpu = run.cpu });
        shares.items[i].instructions += run.length;
    }
    VECTOR_SORT(&shares, compare_ids);
    return shares;
}

static uint64_t thread_instructions(const struct overview *overview,
                                    const struct thread_ref *thread)
{
    if (!overview->counted)
        return thread->instructions;
    struct shares shares = counted_shares(overview->counted, thread->tid);
    uint64_t total = 0;
    for (size_t i = 0; i < shares.count; i++)
        total += shares.items[i].instructions;
    free(shares.items);
    return total;
}

static void write_json_counts(struct json *json, const struct trace *trace, const uint64_t *counts)
{
    json_begin_object(json, "counts");
    for (size_t i = 0; i < trace->format->counter_count; i++)
        json_count(json, trace->format->counters[i].key, counts[i]);
    json_end_object(json);
}

static void write_json_thread(struct json *json, const struct overview *overview,
                              const struct thread_ref *thread)
{
    const struct snapshot *snapshot = overview->snapshot;
    uint64_t instructions = thread_instructions(overview, thread);
    const struct clock *clock = &snapshot->trace->clock;
    json_begin_object(json, NULL);
    json_id(json, "tid", thread->tid);
    struct thread row = snapshot_thread_row(snapshot, thread);
    json_id(json, "pid", row.pid);
    json_string(json, "name", row.name ? strings_get(snapshot->strings, row.name) : NULL);
    json_string(json, "label", snapshot_label(snapshot, thread).text);
    json_count(json, "instructions", instructions);
    if (instructions == UNKNOWN) {
        json_string(json, "instructions_by_cpu", NULL);
    } else {
        struct shares shares = overview->counted ? counted_shares(overview->counted, thread->tid)
                                                 : snapshot_shares(snapshot, thread);
        json_begin_object(json, "instructions_by_cpu");
        for (size_t i = 0; i < shares.count; i++)
            json_count(json, text_id(shares.items[i].cpu).text, shares.items[i].instructions);
        json_end_object(json);
        free(shares.items);
    }
    json_count(json, "run_ns", row.run_ns);
    if (trace_has(snapshot->trace, CAP_EXACT_RUNS))
        info_json_task(json, &row);
    json_count(json, "migrations", row.migrations);
    json_timestamp(json, "first_timestamp", clock_timestamp(clock, thread->start_time));
    json_timestamp(json, "last_timestamp", clock_timestamp(clock, thread->end_time));
    json_end_object(json);
}

static void write_json_stream(struct json *json, const struct overview *overview, uint32_t index)
{
    const struct snapshot *snapshot = overview->snapshot;
    const struct trace *trace = snapshot->trace;
    const struct summary *summary = &snapshot->streams[index].summary;
    json_begin_object(json, NULL);
    json_string(json, "name", trace_stream_name(trace, index).text);
    json_string(json, "file", path_name(trace->streams.items[index].path));
    json_id(json, "cpu", snapshot->streams[index].cpu);
    json_count(json, "records", summary->records);
    json_count(json, "instructions",
               overview->counted ? counted_instructions(overview, trace->streams.items[index].id)
                                 : summary->instructions);
    json_bool(json, "damaged", summary->damaged);
    write_json_counts(json, trace, summary->counts);
    json_end_object(json);
}

static void write_json_lists(struct json *json, const struct overview *overview)
{
    const struct snapshot *snapshot = overview->snapshot;
    const struct trace *trace = snapshot->trace;
    json_begin_array(json, "cpus");
    for (size_t i = 0; i < overview->cpus.count; i++) {
        const struct cpu *use = &overview->cpus.items[i];
        json_begin_object(json, NULL);
        json_id(json, "cpu", use->cpu);
        json_count(json, "switches", use->switches);
        json_count(json, "threads", use->threads);
        json_count(json, "instructions", use->instructions);
        json_end_object(json);
    }
    json_end_array(json);
    json_begin_array(json, "threads");
    for (size_t i = 0; i < snapshot->threads.count; i++)
        write_json_thread(json, overview, &snapshot->threads.items[i]);
    const struct measurement *listed = trace->report ? report_thread_list(trace->report) : NULL;
    if (listed)
        render_json_rows(view_of_report_threads(listed), json);
    json_end_array(json);
    json_begin_array(json, "streams");
    for (uint32_t i = 0; i < trace->streams.count; i++)
        write_json_stream(json, overview, i);
    json_end_array(json);
    json_begin_array(json, "stray_files");
    for (size_t i = 0; i < trace->skipped_files.count; i++) {
        json_begin_object(json, NULL);
        json_string(json, "file", trace->skipped_files.items[i].name);
        json_string(json, "reason", trace->skipped_files.items[i].reason);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_json(const struct overview *overview)
{
    const struct snapshot *snapshot = overview->snapshot;
    const struct trace *trace = snapshot->trace;
    struct json json = output_json();
    json_string(&json, "path", trace->path);
    json_string(&json, "format", trace->format_name);
    for (size_t i = 0; i < trace->facts.count; i++) {
        const struct fact *fact = &trace->facts.items[i];
        if (fact->number == UNKNOWN)
            json_string(&json, fact->key, fact->text.text);
        else
            json_count(&json, fact->key, fact->number);
    }
    json_bool(&json, "damaged", snapshot->damaged);
    json_count(&json, "records", snapshot->records);
    json_count(&json, "instructions", all_instructions(overview));
    json_count(&json, "switches", overview->switches);
    json_count(&json, "lost_events", snapshot->totals.lost_events);
    json_count(&json, "clock_step_ns", overview->clock.step_ns);
    json_bool(&json, "simulated_clock", snapshot->has_simulated_clock);
    json_timestamp(&json, "first_timestamp", clock_timestamp(&trace->clock, snapshot->start_time));
    json_timestamp(&json, "last_timestamp", clock_timestamp(&trace->clock, snapshot->end_time));
    json_count(&json, "duration_ns", snapshot_offset_ns(snapshot, snapshot->end_time));
    info_json_events(&json, "not_counted", trace->report, VALUE_NOT_COUNTED);
    write_json_counts(&json, trace, snapshot->counts);
    json_begin_object(&json, "counter_labels");
    for (size_t i = 0; i < trace->format->counter_count; i++)
        json_string(&json, trace->format->counters[i].key, trace->format->counters[i].label);
    json_end_object(&json);
    write_json_lists(&json, overview);
    if (trace->report)
        info_json_reports(&json, trace->report);
    json_end_object(&json);
}

static void write_field(const char *key, const char *value)
{
    struct str64 label = str64_printf("%s", key);
    for (char *underscore; (underscore = strchr(label.text, '_'));)
        *underscore = ' ';
    output_line("  %-14s %s", label.text, value);
}

static void write_summary(const struct overview *overview)
{
    const struct snapshot *snapshot = overview->snapshot;
    const struct trace *trace = snapshot->trace;
    if (trace_has(trace, CAP_TIMES)) {
        write_field("threads", text_count(snapshot->threads.count).text);
        write_field("cpus", text_count(overview->cpus.count ? overview->cpus.count : UNKNOWN).text);
    }
    write_field("records", text_count(snapshot->records).text);
    if (trace_has(trace, CAP_EXACT_RUNS))
        write_field("lost events", text_count(snapshot->totals.lost_events).text);
    else
        write_field("instructions", text_count(all_instructions(overview)).text);
    if (trace_has(trace, CAP_TIMES)) {
        write_field("switches", text_count(overview->switches).text);
        write_field("duration", snapshot_duration_text(snapshot).text);
        write_field("clock step", text_duration(overview->clock.step_ns).text);
    }
    if (snapshot->has_simulated_clock)
        write_field(
            "clock",
            "simulated: 1 us is 1,000 instructions or idle ticks, and all cores start together");
    if (snapshot->damaged)
        write_field("damaged", "yes: these figures cover what is readable");
    for (size_t i = 0; i < trace->findings.count; i++) {
        if (trace->findings.items[i].check == CHECK_OTHER_WINDOWS)
            write_field("note", trace->findings.items[i].message);
    }
    for (size_t i = 0; i < trace->skipped_files.count; i++)
        output_line("  %-14s %s: %s", "skipped", trace->skipped_files.items[i].name,
                    trace->skipped_files.items[i].reason);
}

static void write_threads(const struct invocation *invocation, const struct overview *overview)
{
    const struct snapshot *snapshot = overview->snapshot;
    output_newline();
    output_heading(invocation, "  %-5s %10s %15s %5s %11s %14s %14s", "label", "tid",
                   "instructions", "cpus", "migrations", "from", "to");
    for (size_t i = 0; i < snapshot->threads.count; i++) {
        const struct thread_ref *thread = &snapshot->threads.items[i];
        struct thread row = snapshot_thread_row(snapshot, thread);
        output_line("  %-5s %10s %15s %5s %11s %14s %14s", snapshot_label(snapshot, thread).text,
                    text_id(thread->tid).text,
                    text_count(thread_instructions(overview, thread)).text,
                    text_count(row.cpu_count).text, text_count(row.migrations).text,
                    snapshot_time_text(snapshot, thread->start_time).text,
                    snapshot_time_text(snapshot, thread->end_time).text);
    }
}

static void write_cpus(const struct invocation *invocation, const struct overview *overview)
{
    if (overview->cpus.count == 0)
        return;
    output_newline();
    output_heading(invocation, "  %15s %9s %8s  %s", "instructions", "switches", "threads", "cpu");
    for (size_t i = 0; i < overview->cpus.count; i++) {
        const struct cpu *use = &overview->cpus.items[i];
        output_line("  %15s %9s %8s  %s", text_count(use->instructions).text,
                    text_count(use->switches).text, text_count(use->threads).text,
                    trace_cpu_name(use->cpu).text);
    }
}

static void write_counts(const struct invocation *invocation, const struct snapshot *snapshot)
{
    const struct format *format = snapshot->trace->format;
    if (format->counter_count == 0)
        return;
    output_newline();
    output_heading(invocation, "  %15s  %s", "count", "of (those that are 0 are left out)");
    for (size_t i = 0; i < format->counter_count; i++) {
        if (snapshot->counts[i] != 0 &&
            (snapshot->counts[i] != UNKNOWN || trace_has(snapshot->trace, CAP_TIMES)))
            output_line("  %15s  %s", text_count(snapshot->counts[i]).text,
                        format->counters[i].label);
    }
}

static void write_text(const struct invocation *invocation, const struct overview *overview)
{
    const struct snapshot *snapshot = overview->snapshot;
    const struct trace *trace = snapshot->trace;
    output_heading(invocation, "%s", trace->path);
    write_field("format", trace->format_name);
    for (size_t i = 0; i < trace->facts.count; i++)
        write_field(trace->facts.items[i].key, trace->facts.items[i].text.text);
    if (trace_has(trace, CAP_COUNTERS)) {
        struct text_block text_block = { 0 };
        report_print(trace->report, (struct grid_order){ 0 }, &text_block, NULL);
        output_newline();
        output_text_block(invocation, &text_block);
        return;
    }
    write_summary(overview);
    if (trace_has(trace, CAP_EXACT_RUNS)) {
        info_write_tasks(invocation, snapshot);
        info_write_processors(invocation, snapshot);
    } else if (trace_has(trace, CAP_TIMES)) {
        write_threads(invocation, overview);
        write_cpus(invocation, overview);
    }
    write_counts(invocation, snapshot);
}

static enum status report(const struct invocation *invocation, const struct snapshot *snapshot,
                          struct error *error)
{
    struct schedule *counted;
    struct error warning = { "" };
    if (!listing_count_runs(snapshot->trace, invocation->trace_path, &invocation->workspace,
                            &counted, &warning, error))
        return STATUS_TROUBLE;
    if (*warning.message)
        output_complaint("%s", warning.message);
    struct overview overview = { snapshot, snapshot->cpus, snapshot->totals.switches,
                                 gaps_clock_quality(snapshot), counted };
    if (counted) {
        overview.cpus = cpus_from_runs(snapshot->trace, counted->runs, true);
        overview.switches = cpus_switches(&overview.cpus);
    }
    if (given(invocation, OPTION_JSON))
        write_json(&overview);
    else
        write_text(invocation, &overview);
    if (counted)
        free(overview.cpus.items);
    schedule_free(counted);
    return STATUS_CLEAN;
}

static enum status run(struct invocation *invocation, struct error *error)
{
    return with_snapshot(invocation, SNAPSHOT_CPUS, error, report);
}

const struct command command_info = {
    .name = "info",
    .operands = "PATH",
    .summary = "what a trace is: its threads, cpus and counts",
    .example = "weft info samples/pool8",
    .max_paths = 1,
    .run = run,
};
