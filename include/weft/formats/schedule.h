/* One account of which thread ran where.
 *
 * Accounts of one trace have no clock in common, but they share each thread's instruction ordinals.
 * A schedule is therefore a list of runs by thread and ordinal, and a thread's runs never overlap.
 */
#ifndef WEFT_FORMATS_SCHEDULE_H
#define WEFT_FORMATS_SCHEDULE_H

#include "weft/model/run.h"
#include "weft/model/sched_log.h"
#include "weft/model/schedule_file.h"
#include "weft/model/snapshot.h"

enum schedule_source {
    SCHEDULE_FROM_MARKERS,
    SCHEDULE_FROM_FILE,
    SCHEDULE_FROM_REPLAY,
};

/* A CPU_ID marker that reached the stream of another cpu. */
struct foreign_marker {
    int64_t tid;
    uint64_t ordinal; /* the thread's instructions before it */
    int64_t marker_cpu;
    int64_t stream_cpu;
    uint64_t time;
    uint64_t entry; /* the same marker in the recording, or UNKNOWN */
    uint64_t line;  /* of the log that tells of it, or 0 */
};

TABLE_OF(foreign_marker)

struct core_mapping {
    int64_t core;
    int64_t cpu;
};

struct schedule {
    enum schedule_source source;
    const char *name;   /* "markers", "cpu_schedule", "replay" */
    struct table *runs; /* by tid, start and time */
    bool modulo_starts; /* a claim whose starts are known to have wrapped */

    /* A replay only. */
    bool as_traced;
    bool is_partial;          /* work that it lacks may have run all the same */
    bool is_damaged;          /* its files are */
    bool tells_markers;       /* so `foreign` means something */
    uint64_t unmeasured_runs; /* of a log, whose length neither it nor a trace gives */
    struct table *foreign;
    struct table *surplus; /* runs of what an earlier run had delivered, or the trace lacks */
    VECTOR(struct core_mapping) mapping;
};

struct schedule *schedule_new(enum schedule_source source, const char *name, struct pager *pager);
void schedule_free(struct schedule *schedule);

/* Instruction n ran on the cpu of the last CPU_ID marker before it. Empty for a trace that holds no
 * instructions of threads. */
struct schedule *schedule_from_markers(const struct snapshot *snapshot);

/* Instruction n belongs to its thread's entry with the greatest start below n, the latest of
 * equals. The snapshot, which may be NULL, tells where threads end. */
struct schedule *schedule_from_file(const struct schedule_file *schedule_file,
                                    const struct snapshot *snapshot);

/* Instruction n ran on the stream that delivered it. The recording, which may be the replay
 * itself, tells which instructions each turn holds. Its cpu_schedule may be NULL. */
struct schedule *schedule_from_replay(const struct snapshot *replay,
                                      const struct snapshot *recording,
                                      const struct schedule *file_schedule);

/* The recording turns input ordinals into tids and tells where threads end. It may be the snapshot
 * of the scheduler log itself, which does neither. */
struct schedule *schedule_from_sched_log(const struct sched_log *sched_log,
                                         const struct snapshot *recording);

/* NO_ID if the step names none, or an input that the recording lacks. */
int64_t sched_log_entry_thread(const struct sched_log_entry *log_entry,
                               const struct snapshot *recording);

/* Moves whatever a replay delivered before out of each run, so that runs do not overlap. */
void schedule_separate_repeats(struct schedule *schedule);

/* For two scheduler logs without their trace, which leave each thread's last run open. A
 * -record_file's lasts to the thread's end, so as far as either side counts. Of a log's, only the
 * first instruction is certain. */
void schedule_close_last_runs(struct schedule *schedule, const struct schedule *other);

/* The entry that delivers an instruction in DynamoRIO's replay of a cpu_schedule. Its cpu is NO_ID
 * if there is none. */
struct run schedule_deliverer(const struct schedule *file_schedule, int64_t tid, uint64_t ordinal);

/* The account that a trace gives of itself: its markers, its cores' turns, or its entries. */
struct schedule *schedule_of(const struct snapshot *snapshot);

/* The foreign markers that DynamoRIO's replay of a cpu_schedule would deliver. */
struct table *schedule_predict_foreign(const struct schedule *file_schedule,
                                       const struct snapshot *snapshot);

/* Finds the entries whose start is stored modulo the chunk size, and repairs them if asked.
 * Returns how many there are, and sets `first` to the marker of the earliest. */
uint64_t schedule_file_unwrap(struct schedule_file *schedule_file, const struct snapshot *snapshot,
                              bool repair, struct location *first);

/* The run that holds a thread's n-th instruction. False if there is none. */
bool schedule_find(const struct schedule *schedule, int64_t tid, uint64_t ordinal, struct run *run);

/* Whether one of a thread's runs that start at an ordinal is on a cpu; and at a time, if known. */
bool schedule_starts_run(const struct schedule *schedule, int64_t tid, uint64_t start, int64_t cpu,
                         uint64_t time);

/* The row of the first run at or after a thread's start. */
uint64_t schedule_seek(const struct schedule *schedule, int64_t tid, uint64_t start);

/* For a schedule made from a snapshot: the row of the run that holds an index entry. */
uint64_t schedule_run_of_entry(const struct schedule *schedule, uint64_t entry);

/* A copy of the runs, by cpu and in the order in which each cpu ran them. */
struct table *schedule_by_cpu(const struct schedule *schedule);

/* "as traced, so stream=cpu is 0=0 1=4". The caller frees it. */
char *schedule_mapping_text(const struct schedule *schedule);

int run_compare(const void *left, const void *right);

#endif
