/* What one path opens: its streams and what their first bytes tell.
 *
 * Opening reads a bounded amount of each file and keeps no descriptor. Afterwards a trace does not
 * change, and any thread may use it. */
#ifndef WEFT_MODEL_TRACE_H
#define WEFT_MODEL_TRACE_H

#include <stdbool.h>
#include <stdint.h>

#include "weft/base/error.h"
#include "weft/base/limits.h"
#include "weft/base/text.h"
#include "weft/model/clock.h"
#include "weft/model/finding.h"
#include "weft/model/schedule_file.h"

enum {
    CPUS_PER_NODE = 4096, /* Linux on x86 reports the NUMA node above the low twelve bits */
};

/* What a trace's data has. Its importer sets these, and nothing else tells one kind of trace from
 * another. */
enum capability {
    CAP_TIMES = 1 << 0,      /* timestamps and cpus, and so a schedule */
    CAP_NUMA_NODES = 1 << 1, /* a cpu's id may include its node */
    CAP_THREAD_NAMES = 1 << 2,
    CAP_COUNTERS = 1 << 3, /* a tool's totals, in `report` */

    /* Its runs. */
    CAP_EXACT_RUNS = 1 << 4,      /* each has a recorded end, and is one index entry */
    CAP_END_REASONS = 1 << 5,     /* why a thread left its cpu */
    CAP_WAKEUPS = 1 << 6,         /* when a thread became runnable, and who woke it */
    CAP_SECOND_SCHEDULE = 1 << 7, /* other files may describe the same runs */

    /* Its records. */
    CAP_ADDRESSES = 1 << 8,     /* pcs and data addresses */
    CAP_INSTRUCTIONS = 1 << 9,  /* every instruction of each thread, so that they can be counted */
    CAP_RECORD_TIMES = 1 << 10, /* each has its own time, and may concern two threads */
    CAP_RECORD_CPUS = 1 << 11,  /* each has its own cpu */
    CAP_RUN_RECORDS = 1 << 12,  /* each describes a run; none says what a thread did in it */

    /* Its streams. */
    CAP_THREAD_STREAMS = 1 << 13, /* each holds one thread; in old files, several */
    CAP_CORE_STREAMS = 1 << 14,   /* each holds what one core ran */
};

/* The words and sentences that differ between formats. An importer replaces the defaults. */
struct trace_texts {
    const char *schedule_source; /* what the runs are made from: "markers", "switches" */
    const char *record_noun;     /* NULL unless the number of records is worth a headline */
    const char *without_lanes;   /* why a complete snapshot has none */
    const char *without_gaps;
    const char *without_wakers;
    const char *how_to_check; /* NULL unless it can only be checked against another trace */
};

/* What each stream of a trace holds. */
enum sharding {
    BY_THREAD,  /* one thread, or in old files several */
    BY_CORE,    /* what a simulated core ran */
    BY_LIST,    /* schedule entries */
    BY_OUTPUT,  /* the steps of a scheduler log */
    BY_KERNEL,  /* the events of all cpus of a kernel capture; there is only one */
    BY_ADDRESS, /* the addresses that Pin wrote, with no thread and no time; likewise */
    BY_FIGURE,  /* the figures of a report; likewise */
};

struct stream {
    const char *path;
    int64_t id;  /* the tid, the core's number or the list's cpu */
    int64_t tid; /* these four as of its first records */
    int64_t pid;
    int64_t cpu;
    uint64_t time;
    uint64_t bytes;
    uint32_t parts; /* that can be scanned independently; at least one */
    void *detail;   /* the format's own */
};

/* A line of `weft info`. */
struct fact {
    const char *key;
    struct str512 text;
    uint64_t number; /* the value for JSON, or UNKNOWN to use the text */
};

struct skipped_file {
    char *name;
    char *reason;
};

struct trace {
    const struct format *format;
    const char *format_name;
    char *path;            /* the file, or the directory that holds the streams */
    int copy;              /* the file that holds what a pipe or standard input gave, or -1 */
    bool has_all_streams;  /* false for one stream out of a directory that may have others */
    unsigned capabilities; /* enum capability */
    struct trace_texts texts;
    enum sharding sharding;
    struct clock clock;
    uint64_t decompression_bytes; /* the most memory that one of its files asks for */
    uint64_t chunk_instructions;  /* or 0 */
    bool expects_modulo_starts;   /* so old that a replay repairs its schedule file */
    bool expects_schedules;       /* its converter fills the schedule files */
    bool lists_instructions;      /* each record is one, as in an itrace */
    bool ranks_threads;           /* it names a thread by the rank of its shard */
    VECTOR(int64_t) ranked_tids;  /* if so, and its recording is known; set before the scan */
    VECTOR(struct stream) streams;
    VECTOR(struct fact) facts;
    VECTOR(struct skipped_file) skipped_files;
    struct findings findings;
    const char
        *skipped_checks[CHECK_COUNT]; /* why the user wants no such check; set before the scan */
    char *schedule_file_paths[SCHEDULE_FILE_KINDS];
    char *window_paths[2]; /* of the tracing windows before and after this one, or NULL */
    uint32_t window_number, window_count; /* among the converted ones, from 1; else 0 and 0 */
    bool positions_name_window;           /* as they must where several windows are listed */
    char *source_path;        /* for a replay or a schedule file, where its trace is likely to be */
    char *core_schedule_path; /* the serial_schedule beside a replay's core files, or NULL */
    const char *pattern;      /* for the lines of a log, or NULL; not owned */
    const struct trace *sched_log; /* to be checked against this recording, or NULL; not owned */
    struct report *report;         /* of a report, or NULL */
    void *detail;                  /* the format's own */
};

/* Returns true if the trace has all of these capabilities. */
static inline bool trace_has(const struct trace *trace, unsigned capabilities)
{
    return (trace->capabilities & capabilities) == capabilities;
}

/* True if it only lists who ran where, and holds no records of threads. */
static inline bool trace_is_listing(const struct trace *trace)
{
    return trace->sharding == BY_LIST || trace->sharding == BY_OUTPUT;
}

static inline bool trace_is_capture(const struct trace *trace)
{
    return trace->sharding == BY_KERNEL;
}

static inline bool trace_is_report(const struct trace *trace)
{
    return trace->sharding == BY_FIGURE;
}

/* True if it has neither times nor cpus, and so no schedule. */
static inline bool trace_is_flat(const struct trace *trace)
{
    return trace->sharding == BY_ADDRESS || trace_is_report(trace);
}

static inline bool trace_is_dynamorios(const struct trace *trace)
{
    return trace->sharding == BY_THREAD || trace->sharding == BY_CORE || trace_is_listing(trace);
}

static inline bool trace_has_instructions(const struct trace *trace)
{
    return trace->sharding == BY_THREAD || trace->sharding == BY_CORE;
}

/* A pipe is read to its end, and so is standard input, whose path is "-". */
struct trace *trace_open(const char *path, struct error *error);
struct trace *trace_open_with_pattern(const char *path, const char *pattern, struct error *error);
void trace_close(struct trace *trace);

/* Replaces a trace's schedule files with those of another, before anything else uses it. */
void trace_adopt_schedule_files(struct trace *trace, const struct trace *donor);

/* The tid that a rank stands for. Without `ranked_tids`, that is the rank itself. */
int64_t trace_ranked_tid(const struct trace *trace, int64_t rank);

/* "T162", "core3", "cpu3"; empty for the only list of a serial schedule. */
struct str64 trace_stream_name(const struct trace *trace, uint32_t stream);

/* Its number, where the format has no names. */
struct str64 trace_syscall_name(const struct trace *trace, uint32_t stream, uint32_t number);

/* "3", or "4099 (node 1, cpu 3)". */
struct str64 trace_cpu_name(int64_t cpu);

#endif
