/* A simulator's own account of a run: a -record_file, or a log.
 *
 * It holds no records of the trace, only steps, and each step says only what its source does. */
#ifndef WEFT_JOURNAL_H
#define WEFT_JOURNAL_H

#include <stdbool.h>

#include "weft/finding.h"
#include "weft/map.h"
#include "weft/number.h"
#include "weft/table.h"

enum step_kind {
    STEP_SEGMENT, /* an output runs a thread from instruction `start` to just before `stop` */
    STEP_SKIP,    /* it leaves out the instructions after `start`, and resumes at `stop` */
    STEP_END,     /* it ends a thread early, just before instruction `start` */
    STEP_IDLE,
    STEP_MARKER, /* it delivers a CPU_ID marker, after instruction `start` */
};

struct step {
    enum step_kind kind;
    uint32_t stream; /* and the record, of the journal's own file */
    uint64_t record;
    int64_t output;
    int64_t tid;
    int64_t input; /* the rank of the thread's shard, where there is no tid */
    int64_t cpu;   /* that a marker names */
    uint64_t start;
    uint64_t stop;
    uint64_t output_instructions; /* so far, give or take one */
    uint64_t timestamp;
};

TABLE_OF(step)

/* What an output's number stands for, where `cpus` does not say. */
enum numbering {
    OUTPUTS_ARE_CORES, /* of a schedule that the simulator made itself */
    OUTPUTS_ARE_RANKS, /* among the recorded cpus */
    OUTPUTS_ARE_CPUS,
};

struct journal {
    const char *name; /* "record_file" or "log" */
    struct table *steps;
    struct map outputs;       /* that the steps name */
    struct findings findings; /* about its own file */
    struct map last_runs; /* for each tid, the latest `struct step` of a table that only repeats the
                             steps */
    enum numbering numbering;
    struct map cpus;   /* an int64_t for each output that the source maps itself */
    bool is_complete;  /* a segment with no stop lasts until its thread's next, or its end */
    bool is_authority; /* so work that it does not list never ran; a log just does not tell */
};

struct error;
struct position;
struct trace;

/* The trace must be one whose sharding is BY_OUTPUT. */
struct journal *journal_load(const struct trace *trace, struct pager *pager);
void journal_free(struct journal *journal);

/* Turns a position of one of its own records into that of the instruction which the record names,
 * and leaves any other as it is. */
bool journal_translate(const struct trace *trace, struct pager *pager, struct position *position,
                       struct error *error);

static inline struct step step_blank(enum step_kind kind)
{
    return (
        struct step){ kind, 0, 0, NO_ID, NO_ID, NO_ID, NO_ID, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN };
}

#endif
