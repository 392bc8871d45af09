/* A scheduler log's runs with their times. It says when each starts, and an output's next step ends
 * it.
 */
#include "weft/analysis/stint.h"

struct ending {
    int64_t cpu;
    uint64_t record; /* of the step that starts the run */
    uint64_t time;   /* of its output's next, or UNKNOWN */
    uint32_t stream;
};

TABLE_OF(ending)

static int by_cpu_and_record(const void *left, const void *right)
{
    const struct ending *a = left;
    const struct ending *b = right;
    ORDER_BY(a->cpu, b->cpu);
    ORDER_BY(a->record, b->record);
    return 0;
}

static bool is_before(const void *row, const void *key)
{
    return by_cpu_and_record(row, key) < 0;
}

static struct table *endings_of(const struct sched_log *sched_log, const struct schedule *schedule)
{
    struct table *endings = table_new(table_pager(sched_log->log_entries), sizeof(struct ending));
    struct map later = { .value_size = sizeof(struct ending) }; /* for each output */
    for (size_t i = 0; i < schedule->mapping.count; i++) {
        struct core_mapping output = schedule->mapping.items[i];
        *(struct ending *)map_get_or_add(&later, (uint64_t)output.core, NULL) =
            (struct ending){ .cpu = output.cpu, .time = UNKNOWN };
    }
    for (uint64_t row = table_count(sched_log->log_entries); row-- > 0;) {
        struct sched_log_entry log_entry = sched_log_entry_at(sched_log->log_entries, row);
        struct ending *ending = map_get_or_add(&later, (uint64_t)log_entry.output, NULL);
        if (log_entry.kind == LOG_MARKER)
            continue;
        table_append(endings, &(struct ending){ ending->cpu, log_entry.record, ending->time,
                                                log_entry.stream });
        ending->time = log_entry.timestamp;
    }
    map_clear(&later);
    table_sort(endings, by_cpu_and_record);
    return endings;
}

struct table *stints_of_sched_log(const struct sched_log *sched_log,
                                  const struct schedule *schedule)
{
    struct table *endings = endings_of(sched_log, schedule);
    struct table *runs = schedule_by_cpu(schedule);
    struct table *stints = table_new(table_pager(runs), sizeof(struct stint));
    for (uint64_t row = 0; row < table_count(runs); row++) {
        struct run run = run_at(runs, row);
        struct ending key = { .cpu = run.cpu, .record = run.order };
        uint64_t found = table_search(endings, 0, table_count(endings), is_before, &key);
        if (run.cpu == NO_ID || found == table_count(endings))
            continue;
        struct ending ending = ending_at(endings, found);
        table_append(stints, &(struct stint){
                                 .location = { ending.stream, run.tid, run.cpu, run.order,
                                               run.start, run.time },
                                 .end_time = ending.time >= run.time ? ending.time : UNKNOWN,
                                 .start = run.start,
                                 .instructions = run.length,
                                 .end_row = UNKNOWN,
                                 .end_reason = END_UNKNOWN,
                                 .syscall = UINT32_MAX,
                             });
    }
    table_free(runs);
    table_free(endings);
    return stints;
}
