/* The parts of `weft info` that differ for a report. */
#include "info.h"

static const char *or_null(const char *text)
{
    return *text ? text : NULL;
}

void info_json_events(struct json *json, const char *key, const struct report *report,
                      enum counter_value_state state)
{
    struct map listed = { .value_size = 1 };
    json_begin_array(json, key);
    for (size_t i = 0; report && i < report->measurements.count; i++) {
        const struct measurement *measurement = report->measurements.items[i];
        for (size_t k = 0; k < measurement->values.count; k++) {
            const struct counter_value *counter_value = &measurement->values.items[k];
            const char *event = measurement->counters.items[counter_value->counter].event;
            bool added = false;
            if (counter_value->state == state)
                map_get_or_add(&listed, (uintptr_t)event, &added);
            if (added)
                json_string(json, NULL, event);
        }
    }
    json_end_array(json);
    map_clear(&listed);
}

void info_json_thread_list(struct json *json, const struct measurement *measurement)
{
    for (size_t i = 0; measurement && i < measurement->threads.count; i++) {
        const struct thread_figures *thread = &measurement->threads.items[i];
        json_begin_object(json, NULL);
        json_id(json, "tid", thread->tid);
        json_string(json, "name", or_null(thread->name));
        json_count(json, "instructions", thread->instructions);
        json_string(json, "instructions_by_cpu", NULL);
        json_count(json, "run_ns", thread->run_ns);
        json_count(json, "samples", thread->samples);
        json_end_object(json);
    }
}

void info_json_measured(struct json *json, const struct measurement *measurement)
{
    const struct instruction_counts *counts = &measurement->instructions;
    json_string(json, "tool", tool_entry(measurement->tool)->name);
    json_string(json, "title", or_null(measurement->title));
    json_count(json, "line", measurement->line);
    json_count(json, "instructions", counts->total);
    json_count(json, "user_instructions", counts->user);
    json_count(json, "kernel_instructions", counts->kernel);
    json_count(json, "repeated_instructions", counts->repeated);
    json_count(json, "elapsed_ns", measurement->elapsed_ns);
    json_count(json, "user_ns", measurement->user_ns);
    json_count(json, "system_ns", measurement->system_ns);
    json_count(json, "paused_ns", measurement->paused_ns);
    json_count(json, "runs", measurement->runs);
    json_count(json, "thread_count", measurement->thread_count);
    json_count(json, "sample_after", measurement->sample_after);
    json_count(json, "sample_period_ns", measurement->sample_period_ns);
    json_bool(json, "sampling_inferred", measurement->infers_sampling);
    json_bool(json, "complete", !measurement->is_cut);
    json_begin_array(json, "threads");
    info_json_thread_list(json, measurement);
    json_end_array(json);
    json_begin_array(json, "groups");
    for (size_t i = 0; i < measurement->groups.count; i++) {
        const struct counter_group *group = &measurement->groups.items[i];
        const struct counter_value *first = measurement_group_value(measurement, i);
        json_begin_object(json, NULL);
        json_begin_array(json, "events");
        for (size_t k = 0; k < group->events.count; k++)
            json_string(json, NULL, group->events.items[k]);
        json_end_array(json);
        json_count(json, "enabled_ns", first ? first->enabled_ns : UNKNOWN);
        json_count(json, "running_ns", first ? first->running_ns : UNKNOWN);
        json_bool(json, "merged", !group->has_rows);
        json_bool(json, "split", group->was_split);
        json_bool(json, "inferred", group->is_inferred);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_value(struct json *json, const struct measurement *measurement,
                        const struct counter_value *counter_value)
{
    const struct counter *counter = &measurement->counters.items[counter_value->counter];
    const struct scope *scope = &measurement->scopes.items[counter_value->scope];
    json_begin_object(json, NULL);
    json_string(json, "event", counter->event);
    json_number(json, "value", counter_value->value, counter_value->decimals);
    json_string(json, "unit", or_null(counter->unit));
    json_string(json, "state", counter_value_state_name(counter_value->state));
    json_string(json, "scope", or_null(scope->label));
    json_id(json, "tid", scope->tid);
    json_id(json, "cpu", scope->cpu);
    json_count(json, "interval_ns", counter_value->interval_ns);
    json_bool(json, "summary", counter_value->repeats_intervals || scope->is_total);
    json_bool(json, "breakdown", scope->is_breakdown);
    json_count(json, "group", counter->group > 0 ? counter->group : UNKNOWN);
    json_number(json, "counted_percent", counter_value->counted_percent, 2);
    json_number(json, "spread_percent", counter_value->spread_percent, 2);
    json_number(json, "mean", counter_value->mean, counter_value->decimals);
    json_count(json, "enabled_ns", counter_value->enabled_ns);
    json_count(json, "running_ns", counter_value->running_ns);
    json_string(json, "metric", or_null(counter_value->metric));
    json_count(json, "line", counter_value->line);
    json_end_object(json);
}

void info_json_reports(struct json *json, const struct report *report)
{
    info_json_events(json, "not_supported", report, VALUE_NOT_SUPPORTED);
    json_begin_array(json, "reports");
    json->indented_depth += 2;
    for (size_t i = 0; i < report->measurements.count; i++) {
        const struct measurement *measurement = report->measurements.items[i];
        json_begin_object(json, NULL);
        info_json_measured(json, measurement);
        json_count(json, "columns", measurement->columns);
        json_count(json, "rows",
                   measurement->columns == UNKNOWN ? measurement->values.count
                                                   : measurement->scopes.count);
        json_begin_array(json, "figures");
        for (size_t k = 0; k < measurement->values.count; k++)
            write_value(json, measurement, &measurement->values.items[k]);
        json_end_array(json);
        json_end_object(json);
    }
    json->indented_depth -= 2;
    json_end_array(json);
}
