#include "weft/model/traits.h"

static const char *schedule_source(const struct trace *trace)
{
    switch (trace->sharding) {
    case BY_THREAD:
        return "markers";
    case BY_CORE:
        return "replay";
    case BY_LIST:
        return "schedule file";
    case BY_OUTPUT:
        return "journal";
    case BY_KERNEL:
        return "switches";
    case BY_ADDRESS:
    case BY_FIGURE:
        break;
    }
    return "no schedule";
}

struct traits traits_of(const struct trace *trace)
{
    bool is_capture = trace_is_capture(trace);
    struct traits traits = {
        .has_schedule = !trace_is_flat(trace),
        .has_second_schedule = trace_is_dynamorios(trace),
        .has_switch_reasons = trace_has_instructions(trace) || is_capture,
        .has_nodes = trace_is_dynamorios(trace),
        .has_tasks = is_capture,
        .has_delays = is_capture,
        .has_timed_runs = is_capture,
        .has_timed_records = is_capture,
        .has_tables = trace_is_report(trace),
        .has_shared_streams = trace->sharding != BY_THREAD,
        .schedule_source = schedule_source(trace),
        .without_lanes = "The trace has no timestamps to draw by.",
        .without_gaps = "No thread has two different timestamps.",
        .without_wakers = "Only a kernel capture has wake-ups.",
    };
    if (is_capture) {
        traits.record_noun = "event";
        traits.without_lanes = "The capture has no switches. `perf sched record` records them.";
        traits.without_gaps = "The capture shows no thread that was ready and had to wait.";
        traits.without_wakers =
            "The capture does not show what made the thread at the cursor ready.";
    } else if (trace_is_listing(trace)) {
        traits.without_gaps = "A list of runs leaves out most timestamps, so it shows no gaps.";
        traits.how_to_check =
            "A schedule file is checked against its trace: open that, or add --first-violation.";
    }
    return traits;
}
