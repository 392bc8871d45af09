/* Where two schedules of one recording part ways, and why. */
#ifndef WEFT_DIFF_H
#define WEFT_DIFF_H

#include "weft/lanes.h"
#include "weft/schedule.h"

enum divergence_kind {
    DIVERGENCE_FOREIGN_MARKER,
    DIVERGENCE_PLACEMENT,
    DIVERGENCE_ORDER,
    DIVERGENCE_MISSING, /* work that only A has */
    DIVERGENCE_EXTRA,   /* work that only B has */
    DIVERGENCE_KINDS,
};

enum cause {
    CAUSE_LOST_RETURN,
    CAUSE_EMPTY_RUN,
    CAUSE_EMPTY_THREAD,
    CAUSE_START_OF_ONE,
    CAUSE_INSIDE_INSTRUCTION,
    CAUSE_TIE_ORDER,
    CAUSE_MODULO_CHUNK,
    CAUSE_BOUNDARY_SHIFT,
    CAUSE_UNKNOWN,
    CAUSE_COUNT,
};

enum side {
    SIDE_A,
    SIDE_B,
    SIDE_COUNT,
};

struct divergence {
    enum divergence_kind kind;
    enum cause cause;
    bool benign;
    bool repeated;  /* missing or extra because one side ran it twice */
    enum side side; /* that delivered a foreign marker */
    int64_t tid;
    uint64_t instruction; /* the thread's own: the first affected, or the last before a marker */
    uint64_t length;
    int64_t cpus[SIDE_COUNT];
    int64_t overtaken_tid; /* for another order: the work that A runs first */
    uint64_t overtaken_instruction;
    struct place place; /* in the recording */
    uint64_t count;     /* among the stops: how many like it are folded here */
};

TABLE_OF(divergence)

/* The recording that both sides are accounts of. */
struct recording {
    const struct survey *survey;
    const struct schedule *markers;
};

struct diff {
    struct recording recording;
    const struct schedule *sides[SIDE_COUNT];
    struct table *divergences; /* in time order, the benign ones last */
    struct table *stops;       /* the real ones, with a run of like foreign markers as one */
    uint64_t real_count;
    uint64_t displaced_instructions;
    uint64_t benign_instructions; /* of those */
    uint64_t
        uncompared_instructions; /* whose cpu one side does not know, or whose tid is not unique */
    uint64_t instructions[DIVERGENCE_KINDS]; /* that each kind of divergence covers */
    uint64_t foreign_markers;                /* UNKNOWN unless a side is a replay */
    uint64_t by_cause[DIVERGENCE_KINDS][CAUSE_COUNT];
};

/* The recording and the schedules must outlive the result. */
struct diff *diff_schedules(struct recording recording, const struct schedule *a,
                            const struct schedule *b);
void diff_free(struct diff *diff);

static inline bool diff_is_equal(const struct diff *diff)
{
    return diff->real_count == 0;
}

enum cause diff_cause_of_foreign(struct recording recording, const struct foreign *foreign);

const char *divergence_kind_id(enum divergence_kind kind);
const char *cause_id(enum cause cause);
const char *cause_explanation(enum cause cause);
struct sentence divergence_message(const struct diff *diff, const struct divergence *divergence);

/* Both sides on the recording's clock, since a replay has none of its own. */
struct diff_lanes {
    struct lanes *work[SIDE_COUNT];
    struct lanes *marks[SIDE_COUNT];
    VECTOR(int64_t) cpus; /* that either side uses, ascending */
};

struct diff_lanes *diff_lanes_new(const struct diff *diff);
void diff_lanes_free(struct diff_lanes *lanes);

#endif
