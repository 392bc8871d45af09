/* One account of which thread ran where.
 *
 * Accounts of one trace have no clock in common, but they share each thread's instruction ordinals.
 * A schedule is therefore a list of runs by thread and ordinal, and a thread's runs never overlap.
 */
#ifndef WEFT_SCHEDULE_H
#define WEFT_SCHEDULE_H

#include "weft/claim.h"
#include "weft/journal.h"
#include "weft/run.h"
#include "weft/survey.h"

enum account {
    ACCOUNT_MARKERS,
    ACCOUNT_CLAIM,
    ACCOUNT_REPLAY,
};

/* A CPU_ID marker that reached the stream of another cpu. */
struct foreign {
    int64_t tid;
    uint64_t ordinal; /* the thread's instructions before it */
    int64_t marker_cpu;
    int64_t stream_cpu;
    uint64_t time;
    uint64_t slice; /* the same marker in the recording, or UNKNOWN */
    uint64_t line;  /* of the log that tells of it, or 0 */
};

TABLE_OF(foreign)

struct core_mapping {
    int64_t core;
    int64_t cpu;
};

struct schedule {
    enum account account;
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

struct schedule *schedule_new(enum account account, const char *name, struct pager *pager);
void schedule_free(struct schedule *schedule);

/* Instruction n ran on the cpu of the last CPU_ID marker before it. Empty for a trace that holds no
 * instructions of threads. */
struct schedule *schedule_from_markers(const struct survey *survey);

/* Instruction n belongs to its thread's entry with the greatest start below n, the latest of
 * equals. The survey, which may be NULL, tells where threads end. */
struct schedule *schedule_from_claim(const struct claim *claim, const struct survey *survey);

/* Instruction n ran on the stream that delivered it. The recording, which may be the replay
 * itself, tells which instructions each turn holds. Its cpu_schedule may be NULL. */
struct schedule *schedule_from_replay(const struct survey *replay, const struct survey *recording,
                                      const struct schedule *claimed);

/* The recording turns input ordinals into tids and tells where threads end. It may be the survey of
 * the journal itself, which does neither. */
struct schedule *schedule_from_journal(const struct journal *journal,
                                       const struct survey *recording);

/* NO_ID if the step names none, or an input that the recording lacks. */
int64_t step_thread(const struct step *step, const struct survey *recording);

/* Moves whatever a replay delivered before out of each run, so that runs do not overlap. */
void schedule_separate_repeats(struct schedule *schedule);

/* For two journals without their trace, which leave each thread's last run open. A -record_file's
 * lasts to the thread's end, so as far as either side counts. Of a log's, only the first
 * instruction is certain. */
void schedule_close_last_runs(struct schedule *schedule, const struct schedule *other);

/* The entry that delivers an instruction in DynamoRIO's replay of a cpu_schedule. Its cpu is NO_ID
 * if there is none. */
struct run schedule_deliverer(const struct schedule *claimed, int64_t tid, uint64_t ordinal);

/* The account that a trace gives of itself: its markers, its cores' turns, or its entries. */
struct schedule *schedule_of(const struct survey *survey);

/* The foreign markers that DynamoRIO's replay of a cpu_schedule would deliver. */
struct table *schedule_predict_foreign(const struct schedule *claimed, const struct survey *survey);

/* Finds the entries whose start is stored modulo the chunk size, and repairs them if asked.
 * Returns how many there are, and sets `first` to the marker of the earliest. */
uint64_t claim_unwrap(struct claim *claim, const struct survey *survey, bool repair,
                      struct place *first);

/* The run that holds a thread's n-th instruction. False if there is none. */
bool schedule_find(const struct schedule *schedule, int64_t tid, uint64_t ordinal, struct run *run);

/* Whether one of a thread's runs that start at an ordinal is on a cpu; and at a time, if known. */
bool schedule_starts_run(const struct schedule *schedule, int64_t tid, uint64_t start, int64_t cpu,
                         uint64_t time);

/* The row of the first run at or after a thread's start. */
uint64_t schedule_seek(const struct schedule *schedule, int64_t tid, uint64_t start);

/* For a schedule made from a survey: the row of the run that holds a slice. */
uint64_t schedule_run_of_slice(const struct schedule *schedule, uint64_t slice);

/* A copy of the runs, by cpu and in the order in which each cpu ran them. */
struct table *schedule_by_cpu(const struct schedule *schedule);

/* "as traced, so stream=cpu is 0=0 1=4". The caller frees it. */
char *schedule_mapping_text(const struct schedule *schedule);

int run_compare(const void *left, const void *right);

#endif
