#include "weft/formats/dynamorio/sched_log.h"

#include <stdlib.h>

#include "listing.h"

struct sched_log *sched_log_load(const struct trace *trace, struct pager *pager)
{
    struct sched_log *log = memory_zeroed(1, sizeof *log);
    log->entries = table_new(pager, sizeof(struct sched_log_entry));
    log->outputs.value_size = 1;
    log->last_runs.value_size = sizeof(struct sched_log_entry);
    log->cpus.value_size = sizeof(int64_t);
    findings_copy(&log->findings, &trace->findings);
    if (dynamorio_of(trace)->ranks_threads)
        record_file_read(trace, log);
    else
        log_read(trace, log);
    return log;
}

void sched_log_free(struct sched_log *log)
{
    table_free(log->entries);
    findings_clear(&log->findings);
    map_clear(&log->outputs);
    map_clear(&log->last_runs);
    map_clear(&log->cpus);
    free(log);
}

static int64_t tid_of(const struct trace *trace, const struct sched_log_entry *entry)
{
    return entry->tid != NO_ID ? entry->tid : dynamorio_ranked_tid(trace, entry->input);
}

bool sched_log_translate(const struct trace *trace, struct pager *pager, struct position *position,
                         struct error *error)
{
    bool is_own_stream =
        position->scope == (dynamorio_of(trace)->ranks_threads ? SCOPE_CORE : SCOPE_TRACE);
    if (position->unit != AT_RECORD || !is_own_stream)
        return true;
    struct sched_log *log = sched_log_load(trace, pager);
    struct sched_log_entry found = sched_log_entry_blank(LOG_IDLE);
    for (uint64_t i = 0; i < table_count(log->entries) && found.record == 0; i++) {
        struct sched_log_entry entry = sched_log_entry_at(log->entries, i);
        if (entry.record == position->value &&
            (position->scope == SCOPE_TRACE ||
             trace->streams.items[entry.stream].id == position->id))
            found = entry;
    }
    sched_log_free(log);
    if (tid_of(trace, &found) == NO_ID || found.start == UNKNOWN)
        return error_set(error, "%s: record %s names no thread and instruction", trace->path,
                         text_count(position->value).text);
    *position = (struct position){ .scope = SCOPE_THREAD,
                                   .id = tid_of(trace, &found),
                                   .unit = AT_INSTRUCTION,
                                   .value = max_u64(found.start, 1) };
    return true;
}

bool sink_add(struct sink *sink, const struct sched_log_entry *entry)
{
    if (sink->log) {
        table_append(sink->log->entries, entry);
        map_get_or_add(&sink->log->outputs, (uint64_t)entry->output, NULL);
        return true;
    }
    struct index_entry row = {
        .record = entry->record,
        .instruction = entry->start == UNKNOWN ? 0 : sat_sub(entry->start, 1),
        .length = UNKNOWN,
        .time = entry->timestamp,
        .turn_time = entry->timestamp,
        .tid = entry->kind == LOG_SEGMENT ? tid_of(sink->trace, entry) : NO_ID,
        .cpu = entry->output,
        .stream = entry->stream,
        .flags = INDEX_ENTRY_TIMESTAMP | INDEX_ENTRY_MARKER,
    };
    if (entry->kind == LOG_SEGMENT || entry->kind == LOG_IDLE)
        index_add_entry(sink->index, &row);
    return index_advance(sink->index, 0);
}

void sink_finish(struct sink *sink, uint32_t stream, uint64_t records)
{
    struct stream_summary summary = { .records = records, .instructions = UNKNOWN, .done = true };
    summary.damaged = findings_with_severity(&sink->findings, SEVERITY_ERROR) > 0;
    if (sink->log) {
        findings_copy(&sink->log->findings, &sink->findings);
    } else {
        index_advance(sink->index, sink->trace->streams.items[stream].bytes);
        index_publish(sink->index, stream, &summary, &sink->findings);
    }
    findings_clear(&sink->findings);
}
