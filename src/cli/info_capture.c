/* The parts of `weft info` that differ for a kernel capture. */
#include "info.h"

void info_json_task(struct json *json, const struct thread *task)
{
    json_count(json, "last_run_ns", task->last_run_ns);
    json_count(json, "open_run_ns", task->open_run_ns);
    json_count(json, "wait_ns", task->wait_ns);
    json_count(json, "open_wait_ns", task->open_wait_ns);
    json_count(json, "sleep_ns", task->sleep_ns);
    json_count(json, "worst_delay_ns", task->worst_delay_ns);
    json_count(json, "switch_outs", task->switch_outs);
    json_count(json, "unpaired_outs", task->unpaired_outs);
    json_count(json, "samples", task->samples);
    json_bool(json, "doubtful", task->is_doubtful);
}

void info_write_tasks(const struct invocation *invocation, const struct snapshot *snapshot)
{
    bool has_partial = false;
    bool has_doubtful = false;
    output_newline();
    output_heading(invocation, "  %-5s %8s %8s %8s %8s %8s %9s %6s  %s", "label", "tid", "run",
                   "wait", "sleep", "worst", "switches", "moves", "name");
    for (size_t i = 0; i < snapshot->threads.count; i++) {
        const struct thread_ref *thread = &snapshot->threads.items[i];
        struct thread task = snapshot_thread_row(snapshot, thread);
        struct str64 run = thread_run_text(&task);
        has_partial |= *run.text == '>' ||
                       *thread_wait_text(&task, task.worst_delay_ns).text == '>' ||
                       *thread_sleep_text(&task).text == '>';
        has_doubtful |= task.is_doubtful;
        output_line("  %-5s %8s %8s %8s %8s %8s %9s %6s  %s", snapshot_label(snapshot, thread).text,
                    text_id(task.tid).text, run.text,
                    thread_wait_text(&task, thread_seen_wait_ns(&task)).text,
                    thread_sleep_text(&task).text,
                    thread_wait_text(&task, thread_seen_worst_ns(&task)).text,
                    text_count(task.switch_outs).text, text_count(task.migrations).text,
                    strings_get(snapshot->strings, task.name));
    }
    if (has_partial)
        output_line(
            "  > at least: the start or the end of a run, a delay or a sleep was not recorded");
    if (has_doubtful)
        output_line("  ~ doubtful: events are missing from its runs, sleeps or delays");
}

void info_write_processors(const struct invocation *invocation, const struct snapshot *snapshot)
{
    if (snapshot->cpus.count == 0 || snapshot->totals.switches == UNKNOWN)
        return;
    output_newline();
    output_heading(invocation, "  %5s %9s %8s %8s %8s", "cpu", "switches", "threads", "busy",
                   "idle");
    for (size_t i = 0; i < snapshot->cpus.count; i++) {
        const struct cpu *cpu = &snapshot->cpus.items[i];
        output_line("  %5s %9s %8s %8s %8s", text_id(cpu->cpu).text, text_count(cpu->switches).text,
                    text_count(cpu->threads).text, text_duration(cpu->busy_ns).text,
                    text_duration(cpu->idle_ns).text);
    }
}
