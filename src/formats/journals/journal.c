#include "weft/journal.h"

#include <stdlib.h>

#include "steps.h"
#include "weft/position.h"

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

static int64_t tid_of(const struct trace *trace, const struct step *step)
{
    return step->tid != NO_ID ? step->tid : trace_ranked_tid(trace, step->input);
}

bool journal_translate(const struct trace *trace, struct pager *pager, struct position *position,
                       struct error *error)
{
    bool is_own_stream = position->scope == (trace->ranks_threads ? SCOPE_CORE : SCOPE_TRACE);
    if (position->unit != AT_RECORD || !is_own_stream)
        return true;
    struct journal *journal = journal_load(trace, pager);
    struct step found = step_blank(STEP_IDLE);
    for (uint64_t i = 0; i < table_count(journal->steps) && found.record == 0; i++) {
        struct step step = step_at(journal->steps, i);
        if (step.record == position->value &&
            (position->scope == SCOPE_TRACE ||
             trace->streams.items[step.stream].id == position->id))
            found = step;
    }
    journal_free(journal);
    if (tid_of(trace, &found) == NO_ID || found.start == UNKNOWN)
        return error_set(error, "%s: record %s names no thread and instruction", trace->path,
                         text_count(position->value).text);
    *position = (struct position){ .scope = SCOPE_THREAD,
                                   .id = tid_of(trace, &found),
                                   .unit = AT_INSTRUCTION,
                                   .value = greater(found.start, 1) };
    return true;
}

static struct slice slice_of(const struct trace *trace, const struct step *step)
{
    return (struct slice){
        .record = step->record,
        .instruction = step->start == UNKNOWN ? 0 : capped_difference(step->start, 1),
        .length = UNKNOWN,
        .time = step->timestamp,
        .turn_time = step->timestamp,
        .tid = step->kind == STEP_SEGMENT ? tid_of(trace, step) : NO_ID,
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
    struct slice slice = slice_of(sink->trace, step);
    if (step->kind == STEP_SEGMENT || step->kind == STEP_IDLE)
        index_add_slice(sink->index, &slice);
    return index_advance(sink->index, 0);
}

void sink_finish(struct sink *sink, uint32_t stream, uint64_t records)
{
    struct summary summary = { .records = records, .instructions = UNKNOWN, .done = true };
    summary.damaged = findings_with_severity(&sink->findings, SEVERITY_ERROR) > 0;
    if (sink->journal) {
        findings_copy(&sink->journal->findings, &sink->findings);
    } else {
        index_advance(sink->index, sink->trace->streams.items[stream].bytes);
        index_publish(sink->index, stream, &summary, &sink->findings);
    }
    findings_clear(&sink->findings);
}
