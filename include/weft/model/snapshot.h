/* A snapshot of an index, arranged by thread.
 *
 * It may be taken while the scan runs, and is then partial. It never changes, so any thread may
 * read it. It must not outlive its trace or its index. */
#ifndef WEFT_MODEL_SNAPSHOT_H
#define WEFT_MODEL_SNAPSHOT_H

#include "weft/model/census.h"
#include "weft/model/index.h"
#include "weft/model/trace.h"

struct thread {
    int64_t tid;
    int64_t pid;
    uint64_t first, end; /* its rows among the snapshot's index entries */
    uint64_t instructions;
    uint64_t first_unnumbered; /* its first row after work that the core files lack, or UNKNOWN */
    uint64_t markers;
    uint64_t migrations, cpu_count; /* UNKNOWN if it is never seen on a known cpu */
    uint64_t start_time, end_time;
    uint32_t stream; /* where it starts */
    bool done;       /* all its streams are scanned */
    bool ambiguous;  /* two files have its tid */
    bool doubtful;   /* see struct summary */
    bool goes_back;  /* in time, so its index entries cannot be searched by that */
};

struct snapshot_stream {
    struct summary summary;
    const struct table *entries; /* in the order of their records */
    bool has_work;
    int64_t cpu; /* that a core stands for */

    /* A core only. Its `entries` are the snapshot's own copy, with the times of the shared axis. */
    const struct table *indexed_entries;
    struct table *own_entries;
    uint64_t clock_shift; /* by which its timestamps are ahead of that axis */
};

struct snapshot {
    const struct trace *trace;
    bool complete;
    struct table *entries;           /* by thread, then in the thread's own order */
    struct table *window_starts;     /* the rows with INDEX_ENTRY_NEW_WINDOW, ascending */
    VECTOR(struct thread) threads;   /* by tid; in a capture, then by birth */
    VECTOR(int64_t) recorded_cpus;   /* that markers name, ascending; at most MAX_CPUS */
    struct snapshot_stream *streams; /* as in the trace */
    struct findings findings;        /* from opening and scanning */
    struct census census;            /* of a kernel capture; else empty */

    uint64_t records;
    uint64_t instructions;
    uint64_t counts[MAX_COUNTERS];
    uint64_t start_time, end_time; /* UNKNOWN without timestamps */
    bool damaged;
    bool cpus_are_cores;      /* a simulator wrote its own core numbers into the markers */
    bool has_simulated_clock; /* and DynamoRIO's clock for a dynamic schedule into the timestamps */
};

/* A capture's totals do not need its runs, and it may have millions. */
enum snapshot_depth {
    SNAPSHOT_WHOLE,
    SNAPSHOT_TOTALS,
};

struct snapshot *snapshot_take(const struct trace *trace, struct index *index,
                               enum snapshot_depth depth);
void snapshot_free(struct snapshot *snapshot);

/* A kernel reuses tids. These give the first thread with a tid, and the one that had it at a time;
 * or NULL. */
const struct thread *snapshot_thread(const struct snapshot *snapshot, int64_t tid);
const struct thread *snapshot_thread_at(const struct snapshot *snapshot, int64_t tid,
                                        uint64_t time);

/* A thread's name and figures in a kernel capture. False for any other trace, or for NULL; `task`
 * then has no name and no run time. */
bool snapshot_task(const struct snapshot *snapshot, const struct thread *thread, struct task *task);

/* "worker (T162)", or "T162", for the thread that had the tid at a time. */
struct str64 snapshot_thread_name(const struct snapshot *snapshot, int64_t tid, uint64_t time);

/* Where an index entry ran: on its stream's cpu if streams are cores, else on its marker's. */
int64_t snapshot_cpu_of(const struct snapshot *snapshot, const struct index_entry *entry);

/* True if a simulator has rewritten the timestamps and CPU_IDs of a replay. Alone, one as traced
 * looks the same if each marker names its own core. */
bool snapshot_has_own_clock(const struct snapshot *replay, const struct snapshot *recording);

/* Between a time and the timestamp that a stream stores for it. `stream` may be NO_STREAM, and
 * `near` is as for clock_time. */
uint64_t snapshot_timestamp(const struct snapshot *snapshot, uint32_t stream, uint64_t time);
uint64_t snapshot_time(const struct snapshot *snapshot, uint32_t stream, uint64_t timestamp,
                       uint64_t near);

struct cpu_list {
    int64_t *items; /* ascending */
    size_t count, capacity;
};

/* Sets `cpus[stream]` to the cpu that each core of a replay stands for: the k-th smallest that
 * `recording` names; or of `filed`, a schedule file's, if only those are as many as the cores.
 * False if that cannot be, and the cores stand for their own numbers. */
bool snapshot_map_cores(const struct snapshot *replay, const struct snapshot *recording,
                        struct cpu_list filed, int64_t *cpus);

/* These return a row of `entries`, or UNKNOWN. */
uint64_t snapshot_find_location(const struct snapshot *snapshot, const struct location *location);
uint64_t snapshot_find_instruction(const struct snapshot *snapshot, const struct thread *thread,
                                   uint64_t own_ordinal);
uint64_t snapshot_find_time(const struct snapshot *snapshot, const struct thread *thread,
                            uint64_t time);

/* The first row of a thread's next tracing window after a row, or going back of its previous one;
 * or UNKNOWN. */
uint64_t snapshot_find_window(const struct snapshot *snapshot, const struct thread *thread,
                              uint64_t row, int step);

/* The place of a thread's own n-th instruction, or of its last if it has fewer. */
struct location snapshot_instruction_location(const struct snapshot *snapshot,
                                              const struct thread *thread, uint64_t own_ordinal);

/* The thread's instructions before the index entry in a row. UNKNOWN after work that core files
 * lack. */
uint64_t snapshot_start_of(const struct snapshot *snapshot, uint64_t row);

/* A place's instruction as people count: by its stream, but within a core by its thread. `row` is
 * its index entry, and either may be UNKNOWN. */
uint64_t snapshot_shown_instruction(const struct snapshot *snapshot,
                                    const struct location *location, uint64_t row);

/* Nanoseconds since the trace's first timestamp. */
uint64_t snapshot_offset_ns(const struct snapshot *snapshot, uint64_t time);

/* The same as "+2.164000 s", or for a counter "+2164000 ticks". */
struct str64 snapshot_time_text(const struct snapshot *snapshot, uint64_t time);

/* How long the trace lasts, as "2.16 s" or in a counter's ticks. */
struct str64 snapshot_duration_text(const struct snapshot *snapshot);

/* The total of the format's counter with this key; UNKNOWN if it has none. */
uint64_t snapshot_count(const struct snapshot *snapshot, const char *key);

struct share {
    int64_t cpu;
    uint64_t instructions;
};

struct shares {
    struct share *items;
    size_t count;
    size_t capacity;
};

/* A thread's instructions on each known cpu, by cpu. The caller frees `items`. */
struct shares snapshot_shares(const struct snapshot *snapshot, const struct thread *thread);

/* A, B, ... Z, Aa, Ab, ...: a capital always starts a label, so a row of them can be read. */
struct str64 snapshot_label(const struct snapshot *snapshot, const struct thread *thread);

#endif
