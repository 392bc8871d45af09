#include "weft/model/trace.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "weft/model/format.h"

void trace_close(struct trace *trace)
{
    if (!trace)
        return;

    trace->format->close(trace);
    for (size_t i = 0; i < trace->skipped_files.count; i++) {
        free(trace->skipped_files.items[i].name);
        free(trace->skipped_files.items[i].reason);
    }
    for (size_t kind = 0; kind < SCHEDULE_FILE_KINDS; kind++)
        free(trace->schedule_file_paths[kind]);
    findings_clear(&trace->findings);
    free(trace->skipped_files.items);
    free(trace->facts.items);
    free(trace->streams.items);
    free(trace->ranked_tids.items);
    if (trace->copy >= 0)
        close(trace->copy);
    free(trace->window_paths[0]);
    free(trace->window_paths[1]);
    free(trace->source_path);
    free(trace->core_schedule_path);
    free(trace->path);
    free(trace);
}

void trace_adopt_schedule_files(struct trace *trace, const struct trace *donor)
{
    for (size_t kind = 0; kind < SCHEDULE_FILE_KINDS; kind++) {
        free(trace->schedule_file_paths[kind]);
        trace->schedule_file_paths[kind] = donor->schedule_file_paths[kind]
                                               ? memory_string(donor->schedule_file_paths[kind])
                                               : NULL;
    }
}

int64_t trace_ranked_tid(const struct trace *trace, int64_t rank)
{
    if (trace->ranked_tids.count == 0)
        return rank;
    return (uint64_t)rank < trace->ranked_tids.count ? trace->ranked_tids.items[rank] : NO_ID;
}

struct str64 trace_stream_name(const struct trace *trace, uint32_t stream)
{
    int64_t id = trace->streams.items[stream].id;
    if (trace->sharding == BY_THREAD)
        return text_thread(id);
    if (id == NO_ID && !trace_has_instructions(trace))
        return str64_printf("%s", "");
    return str64_printf("%s%" PRId64, trace->sharding == BY_LIST ? "cpu" : "core", id);
}

struct str64 trace_syscall_name(const struct trace *trace, uint32_t stream, uint32_t number)
{
    return trace->format->syscall_name ? trace->format->syscall_name(trace, stream, number)
                                       : text_id(number);
}

struct str64 trace_cpu_name(int64_t cpu)
{
    if (cpu < CPUS_PER_NODE)
        return text_id(cpu);
    return str64_printf("%" PRId64 " (node %" PRId64 ", cpu %" PRId64 ")", cpu, cpu / CPUS_PER_NODE,
                        cpu % CPUS_PER_NODE);
}
