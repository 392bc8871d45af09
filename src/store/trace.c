#include "weft/trace.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "weft/format.h"

void trace_close(struct trace *trace)
{
    if (!trace)
        return;

    trace->format->close(trace);
    for (size_t i = 0; i < trace->strays.count; i++) {
        free(trace->strays.items[i].name);
        free(trace->strays.items[i].reason);
    }
    for (size_t kind = 0; kind < CLAIM_KINDS; kind++)
        free(trace->claim_paths[kind]);
    findings_clear(&trace->findings);
    free(trace->strays.items);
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

void trace_adopt_claims(struct trace *trace, const struct trace *donor)
{
    for (size_t kind = 0; kind < CLAIM_KINDS; kind++) {
        free(trace->claim_paths[kind]);
        trace->claim_paths[kind] =
            donor->claim_paths[kind] ? memory_string(donor->claim_paths[kind]) : NULL;
    }
}

int64_t trace_ranked_tid(const struct trace *trace, int64_t rank)
{
    if (trace->ranked_tids.count == 0)
        return rank;
    return (uint64_t)rank < trace->ranked_tids.count ? trace->ranked_tids.items[rank] : NO_ID;
}

struct word trace_stream_name(const struct trace *trace, uint32_t stream)
{
    int64_t id = trace->streams.items[stream].id;
    if (trace->sharding == BY_THREAD)
        return text_thread(id);
    if (id == NO_ID && !trace_has_instructions(trace))
        return text_word("%s", "");
    return text_word("%s%" PRId64, trace->sharding == BY_LIST ? "cpu" : "core", id);
}

struct word trace_syscall_name(const struct trace *trace, uint32_t stream, uint32_t number)
{
    return trace->format->syscall_name ? trace->format->syscall_name(trace, stream, number)
                                       : text_id(number);
}

struct word trace_cpu_name(int64_t cpu)
{
    if (cpu < CPUS_PER_NODE)
        return text_id(cpu);
    return text_word("%" PRId64 " (node %" PRId64 ", cpu %" PRId64 ")", cpu, cpu / CPUS_PER_NODE,
                     cpu % CPUS_PER_NODE);
}
