#include "weft/formats/dynamorio/sched_log.h"

#include <stdlib.h>

#include "sched_log_format.h"
#include "weft/model/position.h"

struct sched_log *sched_log_load(const struct trace *trace, struct pager *pager)
{
    struct sched_log *sched_log = memory_zeroed(1, sizeof *sched_log);
    sched_log->log_entries = table_new(pager, sizeof(struct sched_log_entry));
    sched_log->outputs.value_size = 1;
    sched_log->last_runs.value_size = sizeof(struct sched_log_entry);
    sched_log->cpus.value_size = sizeof(int64_t);
    findings_copy(&sched_log->findings, &trace->findings);
    if (dynamorio_of(trace)->ranks_threads)
        record_file_read_steps(trace, sched_log);
    else
        log_read_steps(trace, sched_log);
    return sched_log;
}

void sched_log_free(struct sched_log *sched_log)
{
    table_free(sched_log->log_entries);
    findings_clear(&sched_log->findings);
    map_clear(&sched_log->outputs);
    map_clear(&sched_log->last_runs);
    map_clear(&sched_log->cpus);
    free(sched_log);
}

static int64_t tid_of(const struct trace *trace, const struct sched_log_entry *log_entry)
{
    return log_entry->tid != NO_ID ? log_entry->tid : dynamorio_ranked_tid(trace, log_entry->input);
}

bool sched_log_translate(const struct trace *trace, struct pager *pager, struct position *position,
                         struct error *error)
{
    bool is_own_stream =
        position->scope == (dynamorio_of(trace)->ranks_threads ? SCOPE_CORE : SCOPE_TRACE);
    if (position->unit != AT_RECORD || !is_own_stream)
        return true;
    struct sched_log *sched_log = sched_log_load(trace, pager);
    struct sched_log_entry found = sched_log_entry_blank(LOG_IDLE);
    for (uint64_t i = 0; i < table_count(sched_log->log_entries) && found.record == 0; i++) {
        struct sched_log_entry log_entry = sched_log_entry_at(sched_log->log_entries, i);
        if (log_entry.record == position->value &&
            (position->scope == SCOPE_TRACE ||
             trace->streams.items[log_entry.stream].id == position->id))
            found = log_entry;
    }
    sched_log_free(sched_log);
    if (tid_of(trace, &found) == NO_ID || found.start == UNKNOWN)
        return error_set(error, "%s: record %s names no thread and instruction", trace->path,
                         text_count(position->value).text);
    *position = (struct position){ .scope = SCOPE_THREAD,
                                   .id = tid_of(trace, &found),
                                   .unit = AT_INSTRUCTION,
                                   .value = max_u64(found.start, 1) };
    return true;
}

static struct index_entry entry_of(const struct trace *trace,
                                   const struct sched_log_entry *log_entry)
{
    return (struct index_entry){
        .record = log_entry->record,
        .instruction = log_entry->start == UNKNOWN ? 0 : sat_sub(log_entry->start, 1),
        .length = UNKNOWN,
        .time = log_entry->timestamp,
        .turn_time = log_entry->timestamp,
        .tid = log_entry->kind == LOG_SEGMENT ? tid_of(trace, log_entry) : NO_ID,
        .cpu = log_entry->output,
        .stream = log_entry->stream,
        .flags = INDEX_ENTRY_TIMESTAMP | INDEX_ENTRY_MARKER,
    };
}

bool sink_take(struct sink *sink, const struct sched_log_entry *log_entry)
{
    if (sink->sched_log) {
        table_append(sink->sched_log->log_entries, log_entry);
        map_get_or_add(&sink->sched_log->outputs, (uint64_t)log_entry->output, NULL);
        return true;
    }
    struct index_entry entry = entry_of(sink->trace, log_entry);
    if (log_entry->kind == LOG_SEGMENT || log_entry->kind == LOG_IDLE)
        index_add_entry(sink->index, &entry);
    return index_advance(sink->index, 0);
}

void sink_finish(struct sink *sink, uint32_t stream, uint64_t records)
{
    struct summary summary = { .records = records, .instructions = UNKNOWN, .done = true };
    summary.damaged = findings_with_severity(&sink->findings, SEVERITY_ERROR) > 0;
    if (sink->sched_log) {
        findings_copy(&sink->sched_log->findings, &sink->findings);
    } else {
        index_advance(sink->index, sink->trace->streams.items[stream].bytes);
        index_publish(sink->index, stream, &summary, &sink->findings);
    }
    findings_clear(&sink->findings);
}
