#include "report_json.h"

void report_json_events(struct json *json, const char *key, const struct report *report,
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

void report_json_measurement(struct json *json, const struct measurement *measurement)
{
    const struct instruction_counts *counts = &measurement->instructions;
    json_string(json, "tool", tool_entry(measurement->tool)->name);
    json_string(json, "title", *measurement->title ? measurement->title : NULL);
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
    render_json(view_of_report_threads(measurement), json);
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

void report_json_write(struct json *json, const struct report *report)
{
    report_json_events(json, "not_supported", report, VALUE_NOT_SUPPORTED);
    json_begin_array(json, "reports");
    json->indented_depth += 2;
    for (size_t i = 0; i < report->measurements.count; i++) {
        const struct measurement *measurement = report->measurements.items[i];
        json_begin_object(json, NULL);
        report_json_measurement(json, measurement);
        json_count(json, "columns", measurement->columns);
        json_count(json, "rows",
                   measurement->columns == UNKNOWN ? measurement->values.count
                                                   : measurement->scopes.count);
        render_json(view_of_report_values(measurement), json);
        json_end_object(json);
    }
    json->indented_depth -= 2;
    json_end_array(json);
}
