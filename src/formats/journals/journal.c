#include "weft/journal.h"

#include <stdlib.h>

#include "steps.h"

struct journal *journal_load(const struct trace *trace, struct pager *pager)
{
    struct journal *journal = memory_zeroed(1, sizeof *journal);
    journal->steps = table_new(pager, sizeof(struct step));
    journal->outputs.value_size = 1;
    journal->last_runs.value_size = sizeof(struct step);
    journal->cpus.value_size = sizeof(int64_t);
    findings_copy(&journal->findings, &trace->findings);
    trace->format->read_journal(trace, journal);
    return journal;
}

void journal_free(struct journal *journal)
{
    table_free(journal->steps);
    findings_clear(&journal->findings);
    map_clear(&journal->outputs);
    map_clear(&journal->last_runs);
    map_clear(&journal->cpus);
    free(journal);
}

static struct slice slice_of(const struct step *step)
{
    int64_t tid = step->tid != NO_ID ? step->tid : step->input;
    return (struct slice){
        .record = step->record,
        .instruction = step->start == UNKNOWN ? 0 : capped_difference(step->start, 1),
        .length = UNKNOWN,
        .time = step->timestamp,
        .turn_time = step->timestamp,
        .tid = step->kind == STEP_SEGMENT ? tid : NO_ID,
        .cpu = step->output,
        .stream = step->stream,
        .flags = SLICE_STAMP | SLICE_MARKER,
    };
}

bool sink_take(struct sink *sink, const struct step *step)
{
    if (sink->journal) {
        table_append(sink->journal->steps, step);
        map_obtain(&sink->journal->outputs, (uint64_t)step->output, NULL);
        return true;
    }
    struct slice slice = slice_of(step);
    if (step->kind == STEP_SEGMENT || step->kind == STEP_IDLE)
        index_add_slice(sink->index, &slice);
    return index_advance(sink->index, 0);
}

void sink_finish(struct sink *sink, const struct trace *trace, uint32_t stream, uint64_t records)
{
    struct summary summary = { .records = records, .instructions = UNKNOWN, .done = true };
    summary.damaged = findings_with_severity(&sink->findings, SEVERITY_ERROR) > 0;
    if (sink->journal) {
        findings_copy(&sink->journal->findings, &sink->findings);
    } else {
        index_advance(sink->index, trace->streams.items[stream].bytes);
        index_publish(sink->index, stream, &summary, &sink->findings);
    }
    findings_clear(&sink->findings);
}
