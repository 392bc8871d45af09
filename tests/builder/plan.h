/* A whole trace in memory: its threads, the schedule files that a converter would write for them,
 * and the replay that DynamoRIO would make. All by the plainest method, to serve as an oracle. */
#pragma once

#include "items.h"
#include "program.h"
#include "weft/formats/dynamorio/schedule_file.h"

struct planned_shard {
    int64_t id; /* a tid, or a core's number */
    struct items items;
};

struct entries {
    struct schedule_entry *items;
    size_t count;
    size_t capacity;
};

struct plan {
    struct shape shape;
    VECTOR(struct planned_shard) shards;
    bool has_schedules;
    struct entries schedules[SCHEDULE_FILE_KINDS];
};

struct plan plan_new(void);
void plan_clear(struct plan *plan);
struct items *plan_add_shard(struct plan *plan, int64_t id);

/* Makes a recording of threads that move between a few cpus. With a tick above 1, many timestamps
 * tie. */
struct plan plan_random(uint64_t seed, uint64_t tick);

/* Returns a schedule entry for each CPU_ID marker, in no order. The caller frees `items`. */
struct entries plan_markers(const struct plan *plan);

/* Sorts and collapses markers into both files. */
void plan_convert(struct plan *plan, const struct entries *markers, bool collapse);
void plan_add_schedules(struct plan *plan);

/* Makes the core files of a replay of the plan's cpu_schedule. */
struct plan plan_replay(const struct plan *recording);

/* Writes the plan's files, and makes the directory if need be. */
void plan_write(const struct plan *plan, const char *directory);

/* Returns the path of one shard's file. The caller frees it. */
char *plan_shard_path(const struct plan *plan, const char *directory, size_t shard);
