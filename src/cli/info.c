#include <stdlib.h>
#include <string.h>

#include "info.h"
#include "weft/format.h"
#include "weft/gaps.h"
#include "weft/path.h"
#include "weft/usage.h"

struct overview {
    const struct survey *survey;
    struct usage usage;
    struct clock_quality clock;
    const struct schedule *counted; /* the runs of a -record_file with its trace, or NULL */
};

/* Of one cpu, or of all for NO_ID, by the counted runs. */
static uint64_t counted_instructions(const struct overview *overview, int64_t cpu)
{
    uint64_t total = 0;
    for (size_t i = 0; i < overview->usage.cpus.count; i++) {
        if (cpu == NO_ID || overview->usage.cpus.items[i].cpu == cpu)
            total += overview->usage.cpus.items[i].instructions;
    }
    return total;
}

static uint64_t all_instructions(const struct overview *overview)
{
    return overview->counted ? counted_instructions(overview, NO_ID)
                             : overview->survey->instructions;
}

static uint64_t thread_instructions(const struct overview *overview, const struct thread *thread)
{
    if (!overview->counted)
        return thread->instructions;
    struct shares shares = usage_shares(overview->counted, thread->tid);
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
                              const struct thread *thread)
{
    const struct survey *survey = overview->survey;
    uint64_t instructions = thread_instructions(overview, thread);
    const struct clock *clock = &survey->trace->clock;
    json_begin_object(json, NULL);
    json_id(json, "tid", thread->tid);
    json_id(json, "pid", thread->pid);
    struct task task;
    bool has_task = survey_task(survey, thread, &task);
    json_string(json, "name", *task.name ? task.name : NULL);
    json_string(json, "label", survey_label(survey, thread).text);
    json_count(json, "instructions", instructions);
    if (instructions == UNKNOWN) {
        json_string(json, "instructions_by_cpu", NULL);
    } else {
        struct shares shares = overview->counted ? usage_shares(overview->counted, thread->tid)
                                                 : survey_shares(survey, thread);
        json_begin_object(json, "instructions_by_cpu");
        for (size_t i = 0; i < shares.count; i++)
            json_count(json, text_id(shares.items[i].cpu).text, shares.items[i].instructions);
        json_end_object(json);
        free(shares.items);
    }
    /* A drmemtrace's timestamps are samples, and do not show preemption. */
    json_count(json, "run_ns", task.run_ns);
    if (has_task)
        info_json_task(json, &task);
    json_count(json, "migrations", thread->migrations);
    json_timestamp(json, "first_timestamp", clock_timestamp(clock, thread->start_time));
    json_timestamp(json, "last_timestamp", clock_timestamp(clock, thread->end_time));
    json_end_object(json);
}

static void write_json_stream(struct json *json, const struct overview *overview, uint32_t index)
{
    const struct survey *survey = overview->survey;
    const struct trace *trace = survey->trace;
    const struct summary *summary = &survey->streams[index].summary;
    json_begin_object(json, NULL);
    json_string(json, "name", trace_stream_name(trace, index).text);
    json_string(json, "file", path_name(trace->streams.items[index].path));
    json_id(json, "cpu", survey->streams[index].cpu);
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
    const struct survey *survey = overview->survey;
    const struct trace *trace = survey->trace;
    json_begin_array(json, "cpus");
    for (size_t i = 0; i < overview->usage.cpus.count; i++) {
        const struct cpu_use *use = &overview->usage.cpus.items[i];
        json_begin_object(json, NULL);
        json_id(json, "cpu", use->cpu);
        json_count(json, "switches", use->switches);
        json_count(json, "threads", use->threads);
        json_count(json, "instructions", use->instructions);
        json_end_object(json);
    }
    json_end_array(json);
    json_begin_array(json, "threads");
    for (size_t i = 0; i < survey->threads.count; i++)
        write_json_thread(json, overview, &survey->threads.items[i]);
    if (trace->sheet)
        info_json_roster(json, sheet_roster(trace->sheet));
    json_end_array(json);
    json_begin_array(json, "streams");
    for (uint32_t i = 0; i < trace->streams.count; i++)
        write_json_stream(json, overview, i);
    json_end_array(json);
    json_begin_array(json, "stray_files");
    for (size_t i = 0; i < trace->strays.count; i++) {
        json_begin_object(json, NULL);
        json_string(json, "file", trace->strays.items[i].name);
        json_string(json, "reason", trace->strays.items[i].reason);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_json(const struct overview *overview)
{
    const struct survey *survey = overview->survey;
    const struct trace *trace = survey->trace;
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
    json_bool(&json, "damaged", survey->damaged);
    json_count(&json, "records", survey->records);
    json_count(&json, "instructions", all_instructions(overview));
    json_count(&json, "switches", overview->usage.switches);
    json_count(&json, "lost_events", survey->census.totals.lost_events);
    json_count(&json, "clock_step_ns", overview->clock.step_ns);
    json_bool(&json, "simulated_clock", survey->has_simulated_clock);
    json_timestamp(&json, "first_timestamp", clock_timestamp(&trace->clock, survey->start_time));
    json_timestamp(&json, "last_timestamp", clock_timestamp(&trace->clock, survey->end_time));
    json_count(&json, "duration_ns", survey_offset_ns(survey, survey->end_time));
    info_json_events(&json, "not_counted", trace->sheet, READING_NOT_COUNTED);
    write_json_counts(&json, trace, survey->counts);
    json_begin_object(&json, "counter_labels");
    for (size_t i = 0; i < trace->format->counter_count; i++)
        json_string(&json, trace->format->counters[i].key, trace->format->counters[i].label);
    json_end_object(&json);
    write_json_lists(&json, overview);
    if (trace->sheet)
        info_json_reports(&json, trace->sheet);
    json_end_object(&json);
}

static void write_field(const char *key, const char *value)
{
    struct word label = text_word("%s", key);
    for (char *underscore; (underscore = strchr(label.text, '_'));)
        *underscore = ' ';
    output_line("  %-14s %s", label.text, value);
}

static void write_summary(const struct overview *overview)
{
    const struct survey *survey = overview->survey;
    const struct trace *trace = survey->trace;
    if (!trace_is_flat(trace)) {
        write_field("threads", text_count(survey->threads.count).text);
        write_field(
            "cpus",
            text_count(overview->usage.cpus.count ? overview->usage.cpus.count : UNKNOWN).text);
    }
    write_field("records", text_count(survey->records).text);
    if (trace_is_capture(trace))
        write_field("lost events", text_count(survey->census.totals.lost_events).text);
    else
        write_field("instructions", text_count(all_instructions(overview)).text);
    if (!trace_is_flat(trace)) {
        write_field("switches", text_count(overview->usage.switches).text);
        write_field("duration", survey_duration_text(survey).text);
        write_field("clock step", text_duration(overview->clock.step_ns).text);
    }
    if (survey->has_simulated_clock)
        write_field(
            "clock",
            "simulated: 1 us is 1,000 instructions or idle ticks, and all cores start together");
    if (survey->damaged)
        write_field("damaged", "yes: these figures cover what is readable");
    for (size_t i = 0; i < trace->findings.count; i++) {
        if (trace->findings.items[i].check == CHECK_OTHER_WINDOWS)
            write_field("note", trace->findings.items[i].message);
    }
    for (size_t i = 0; i < trace->strays.count; i++)
        output_line("  %-14s %s: %s", "skipped", trace->strays.items[i].name,
                    trace->strays.items[i].reason);
}

static void write_threads(const struct invocation *invocation, const struct overview *overview)
{
    const struct survey *survey = overview->survey;
    output_newline();
    output_heading(invocation, "  %-5s %10s %15s %5s %11s %14s %14s", "label", "tid",
                   "instructions", "cpus", "migrations", "from", "to");
    for (size_t i = 0; i < survey->threads.count; i++) {
        const struct thread *thread = &survey->threads.items[i];
        output_line("  %-5s %10s %15s %5s %11s %14s %14s", survey_label(survey, thread).text,
                    text_id(thread->tid).text,
                    text_count(thread_instructions(overview, thread)).text,
                    text_count(thread->cpu_count).text, text_count(thread->migrations).text,
                    survey_time_text(survey, thread->start_time).text,
                    survey_time_text(survey, thread->end_time).text);
    }
}

static void write_cpus(const struct invocation *invocation, const struct overview *overview)
{
    if (overview->usage.cpus.count == 0)
        return;
    output_newline();
    output_heading(invocation, "  %15s %9s %8s  %s", "instructions", "switches", "threads", "cpu");
    for (size_t i = 0; i < overview->usage.cpus.count; i++) {
        const struct cpu_use *use = &overview->usage.cpus.items[i];
        output_line("  %15s %9s %8s  %s", text_count(use->instructions).text,
                    text_count(use->switches).text, text_count(use->threads).text,
                    trace_cpu_name(use->cpu).text);
    }
}

static void write_counts(const struct invocation *invocation, const struct survey *survey)
{
    const struct format *format = survey->trace->format;
    if (format->counter_count == 0)
        return;
    output_newline();
    output_heading(invocation, "  %15s  %s", "count", "of (those that are 0 are left out)");
    for (size_t i = 0; i < format->counter_count; i++) {
        if (survey->counts[i] != 0 &&
            (survey->counts[i] != UNKNOWN || !trace_is_flat(survey->trace)))
            output_line("  %15s  %s", text_count(survey->counts[i]).text,
                        format->counters[i].label);
    }
}

static void write_text(const struct invocation *invocation, const struct overview *overview)
{
    const struct survey *survey = overview->survey;
    const struct trace *trace = survey->trace;
    output_heading(invocation, "%s", trace->path);
    write_field("format", trace->format_name);
    for (size_t i = 0; i < trace->facts.count; i++)
        write_field(trace->facts.items[i].key, trace->facts.items[i].text.text);
    if (trace_is_report(trace)) {
        struct printout printout = { 0 };
        sheet_print(trace->sheet, (struct grid_order){ 0 }, &printout, NULL);
        output_newline();
        output_printout(invocation, &printout);
        return;
    }
    write_summary(overview);
    if (trace_is_capture(trace)) {
        info_write_tasks(invocation, survey);
        info_write_processors(invocation, &survey->census);
    } else if (!trace_is_flat(trace)) {
        write_threads(invocation, overview);
        write_cpus(invocation, overview);
    }
    write_counts(invocation, survey);
}

static enum status report(const struct invocation *invocation, const struct survey *survey,
                          struct error *error)
{
    struct schedule *counted;
    if (!info_count_runs(invocation, survey->trace, &counted, error))
        return STATUS_TROUBLE;
    struct overview overview = { survey, counted ? usage_of_schedule(counted) : usage_of(survey),
                                 gaps_clock_quality(survey), counted };
    if (given(invocation, OPTION_JSON))
        write_json(&overview);
    else
        write_text(invocation, &overview);
    free(overview.usage.cpus.items);
    schedule_free(counted);
    return STATUS_CLEAN;
}

static enum status run(struct invocation *invocation, struct error *error)
{
    return with_survey(invocation, SURVEY_TOTALS, error, report);
}

const struct command command_info = {
    .name = "info",
    .operands = "PATH",
    .summary = "what a trace is: its threads, cpus and counts",
    .example = "weft info samples/pool8",
    .most_paths = 1,
    .run = run,
};
