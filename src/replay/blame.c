/* Whose fault a divergence is. The markers are taken for the truth, and a replay is held against
 * the one that DynamoRIO would make from cpu_schedule: only what departs from that too is its own.
 */
#include <string.h>

#include "cause.h"
#include "weft/formats/dynamorio/schedules.h"

static const struct schedule *replay_of(const struct diff *diff, enum side *side)
{
    for (*side = SIDE_A; *side < SIDE_COUNT; ++*side) {
        const struct schedule *schedule = diff->sides[*side];
        if (schedule->as_traced && diff->sides[!*side]->source != SCHEDULE_FROM_REPLAY)
            return schedule;
    }
    return NULL;
}

/* Whether a replay of the file may deliver what follows an instruction on a cpu. Of entries that
 * tie in both start and time, it may take any. */
static bool file_delivers(const struct schedule *file_schedule, int64_t tid, uint64_t ordinal,
                          int64_t cpu)
{
    struct run latest = { .tid = NO_ID };
    for (uint64_t i = schedule_seek(file_schedule, tid, ordinal + 1); i-- > 0;) {
        struct run run = run_at(file_schedule->runs, i);
        if (run.flags & RUN_DUPLICATE)
            continue;
        latest = latest.tid == NO_ID ? run : latest;
        if (run.tid != tid || run.start != latest.start || run.time != latest.time)
            break;
        if (run.cpu == cpu)
            return true;
    }
    return false;
}

uint64_t verdict_holds_until(const struct diff *diff, int64_t tid, uint64_t from)
{
    const struct schedule *file_schedule = diff->recording.file_schedule;
    enum side side;
    if (!file_schedule || !replay_of(diff, &side))
        return UNKNOWN;
    uint64_t next = schedule_seek(file_schedule, tid, from + 1);
    if (next == table_count(file_schedule->runs))
        return UNKNOWN;
    struct run run = run_at(file_schedule->runs, next);
    return run.tid == tid ? max_u64(run.start - 1, from + 1) : UNKNOWN;
}

/* Whether the file has two pieces of work on their cpu in the order that one side has them. */
static bool file_orders_like(const struct schedule *file_schedule, const struct divergence *order,
                             enum side side)
{
    struct run ahead = schedule_deliverer(file_schedule, order->tid, order->instruction);
    struct run overtaken =
        schedule_deliverer(file_schedule, order->overtaken_tid, order->overtaken_instruction);
    return ahead.cpu == order->cpus[side] && overtaken.cpu == ahead.cpu &&
           (side == SIDE_B ? ahead.order < overtaken.order : overtaken.order < ahead.order);
}

static int64_t cpu_in(const struct schedule *schedule, int64_t tid, uint64_t ordinal)
{
    struct run run;
    return schedule && schedule_find(schedule, tid, ordinal, &run) ? run.cpu : NO_ID;
}

static enum blame blame_in_replay(struct recording recording, const struct divergence *divergence,
                                  enum side side)
{
    const struct schedule *file_schedule = recording.file_schedule;
    int64_t cpu = divergence->cpus[side];
    enum cause cause = divergence->cause;
    bool is_files_cause =
        cause == CAUSE_LOST_RETURN || cause == CAUSE_TIE_ORDER || cause == CAUSE_MODULO_CHUNK;
    int64_t tid = divergence->tid;
    uint64_t ordinal = divergence->instruction;
    if (divergence->kind == DIVERGENCE_ORDER && file_orders_like(file_schedule, divergence, side))
        return BLAME_SCHEDULE_FILE;
    if (divergence->kind != DIVERGENCE_PLACEMENT && divergence->kind != DIVERGENCE_FOREIGN_MARKER)
        return is_files_cause ? BLAME_SCHEDULE_FILE : BLAME_REPLAYER;
    if (divergence->kind == DIVERGENCE_PLACEMENT &&
        file_delivers(file_schedule, tid, ordinal - 1, cpu))
        return BLAME_SCHEDULE_FILE;
    if (cause == CAUSE_START_OF_ONE)
        return BLAME_REPLAY_RULES;
    if (!file_delivers(file_schedule, tid, ordinal, cpu))
        return BLAME_REPLAYER;
    /* A replay that has moved too early is still there for the instruction that any would shift. */
    if (divergence->kind == DIVERGENCE_PLACEMENT && cause == CAUSE_UNKNOWN &&
        cpu_in(file_schedule, tid, ordinal) == cpu_in(recording.markers, tid, ordinal))
        return BLAME_REPLAYER;
    return is_files_cause || cause == CAUSE_UNKNOWN ? BLAME_SCHEDULE_FILE : BLAME_REPLAY_RULES;
}

bool verdict_is_clouded(const struct diff *diff, const struct divergence *divergence)
{
    const struct snapshot *snapshot = diff->recording.snapshot;
    const struct thread_ref *thread = snapshot_thread(snapshot, divergence->tid);
    if (!thread || !snapshot->streams[thread->stream].summary.damaged)
        return false;
    return divergence->cause == CAUSE_UNKNOWN ||
           sat_add(divergence->instruction, divergence->length) > thread->instructions;
}

bool verdict_is_lost_work(const struct diff *diff, const struct divergence *divergence)
{
    if ((divergence->kind != DIVERGENCE_MISSING && divergence->kind != DIVERGENCE_EXTRA) ||
        divergence->repeated)
        return false;
    const struct schedule *lacking =
        diff->sides[divergence->kind == DIVERGENCE_MISSING ? SIDE_B : SIDE_A];
    return lacking == diff->recording.markers ? verdict_is_clouded(diff, divergence)
                                              : lacking->is_damaged;
}

static bool has_file_for(const struct schedule *replay, int64_t cpu)
{
    for (size_t i = 0; i < replay->mapping.count; i++) {
        if (replay->mapping.items[i].cpu == cpu)
            return true;
    }
    return false;
}

bool verdict_lacks_file(const struct diff *diff, const struct divergence *divergence,
                        enum side side)
{
    const struct schedule *schedule = diff->sides[side];
    if (!schedule->as_traced || schedule->mapping.count == 0 || divergence->cpus[side] != NO_ID ||
        divergence->repeated)
        return false;
    /* At the border of a run, the replay's rules give an instruction to the neighbouring cpu. */
    int64_t predicted =
        diff_cpu_by_source_at(diff, divergence->tid, divergence->instruction).predicted;
    return !has_file_for(schedule, divergence->cpus[!side]) ||
           (predicted != NO_ID && !has_file_for(schedule, predicted));
}

void verdict_judge(const struct diff *diff, struct divergence *divergence)
{
    const struct schedule *file_schedule = diff->recording.file_schedule;
    enum schedule_source a = diff->sides[SIDE_A]->source;
    enum schedule_source b = diff->sides[SIDE_B]->source;
    enum side side = divergence->side;
    bool is_foreign = divergence->kind == DIVERGENCE_FOREIGN_MARKER && diff->sides[side]->as_traced;
    divergence->blame = BLAME_UNKNOWN;
    if (verdict_is_clouded(diff, divergence))
        return;
    if ((a == SCHEDULE_FROM_FILE || b == SCHEDULE_FROM_FILE) && a != SCHEDULE_FROM_REPLAY &&
        b != SCHEDULE_FROM_REPLAY) {
        if (snapshot_thread(diff->recording.snapshot, divergence->tid))
            divergence->blame = BLAME_SCHEDULE_FILE;
    } else if (is_foreign || replay_of(diff, &side)) {
        if (file_schedule && divergence->instruction != UNKNOWN &&
            snapshot_thread(diff->recording.snapshot, divergence->tid))
            divergence->blame = blame_in_replay(diff->recording, divergence, side);
    } else if (!diff->sides[SIDE_A]->as_traced && !diff->sides[SIDE_B]->as_traced &&
               (a == SCHEDULE_FROM_REPLAY || b == SCHEDULE_FROM_REPLAY)) {
        bool is_choice =
            divergence->kind == DIVERGENCE_PLACEMENT || divergence->kind == DIVERGENCE_ORDER;
        divergence->blame = is_choice ? BLAME_NOBODY : BLAME_UNKNOWN;
    }
    if (divergence->blame == BLAME_REPLAYER &&
        (diff->sides[side]->is_damaged || verdict_lacks_file(diff, divergence, side)))
        divergence->blame = BLAME_UNKNOWN;
    /* The known causes are all in the file or in the rules. One instruction early harms nobody. */
    if (divergence->blame == BLAME_REPLAYER && !divergence->benign)
        divergence->cause = CAUSE_UNKNOWN;
    if (divergence->blame == BLAME_SCHEDULE_FILE && divergence->cause == CAUSE_UNKNOWN &&
        replay_of(diff, &side) && file_schedule->modulo_starts)
        divergence->cause = CAUSE_MODULO_CHUNK;
}

const struct schedule *diff_serial_side(const struct diff *diff)
{
    for (enum side side = SIDE_A; side < SIDE_COUNT; side++) {
        if (strcmp(diff->sides[side]->name, schedule_file_name(SCHEDULE_FILE_SERIAL)) == 0)
            return diff->sides[side];
    }
    return NULL;
}

struct cpu_by_source diff_cpu_by_source_at(const struct diff *diff, int64_t tid, uint64_t ordinal)
{
    const struct schedule *file_schedule = diff->recording.file_schedule;
    const struct schedule *a = diff->sides[SIDE_A];
    const struct schedule *replay =
        diff->sides[SIDE_B]->source == SCHEDULE_FROM_REPLAY ? diff->sides[SIDE_B] : a;
    if (replay->source == SCHEDULE_FROM_REPLAY && !replay->as_traced)
        file_schedule = NULL; /* it never read the file */
    const struct schedule *serial = diff_serial_side(diff);
    return (struct cpu_by_source){
        .serial_file = cpu_in(serial, tid, ordinal),
        .markers = cpu_in(diff->recording.markers, tid, ordinal),
        .schedule_file = cpu_in(file_schedule, tid, ordinal),
        .predicted = file_schedule ? schedule_deliverer(file_schedule, tid, ordinal).cpu : NO_ID,
        .replay = replay->source == SCHEDULE_FROM_REPLAY ? cpu_in(replay, tid, ordinal) : NO_ID,
        .replay_a =
            a != replay && a->source == SCHEDULE_FROM_REPLAY ? cpu_in(a, tid, ordinal) : NO_ID,
    };
}

struct cpu_by_source diff_cpu_by_source_of(const struct diff *diff,
                                           const struct divergence *divergence)
{
    struct cpu_by_source cpu_by_source =
        diff_cpu_by_source_at(diff, divergence->tid, divergence->instruction);
    if (divergence->kind != DIVERGENCE_FOREIGN_MARKER)
        return cpu_by_source;
    /* A marker that starts a run belongs with the instruction after it. */
    if (cpu_by_source.markers != divergence->cpus[!divergence->side] &&
        divergence->instruction != UNKNOWN)
        cpu_by_source.schedule_file =
            cpu_in(diff->recording.file_schedule, divergence->tid, divergence->instruction + 1);
    cpu_by_source.markers = divergence->cpus[!divergence->side];
    bool is_first_of_two = divergence->side == SIDE_A && cpu_by_source.replay_a != NO_ID;
    *(is_first_of_two ? &cpu_by_source.replay_a : &cpu_by_source.replay) =
        divergence->cpus[divergence->side];
    return cpu_by_source;
}
