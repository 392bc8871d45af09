/* Whose fault a divergence is. The markers are taken for the truth, and a replay is held against
 * the one that DynamoRIO would make from cpu_schedule: only what departs from that too is its own.
 */
#include <string.h>

#include "cause.h"

static const struct schedule *replay_of(const struct diff *diff, enum side *side)
{
    for (*side = SIDE_A; *side < SIDE_COUNT; ++*side) {
        const struct schedule *schedule = diff->sides[*side];
        if (schedule->as_traced && diff->sides[!*side]->account != ACCOUNT_REPLAY)
            return schedule;
    }
    return NULL;
}

/* Whether a replay of the file may deliver what follows an instruction on a cpu. Of entries that
 * tie in both start and time, it may take any. */
static bool file_delivers(const struct schedule *claimed, int64_t tid, uint64_t ordinal,
                          int64_t cpu)
{
    struct run latest = { .tid = NO_ID };
    for (uint64_t i = schedule_seek(claimed, tid, ordinal + 1); i-- > 0;) {
        struct run run = run_at(claimed->runs, i);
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
    const struct schedule *claimed = diff->recording.claimed;
    enum side side;
    if (!claimed || !replay_of(diff, &side))
        return UNKNOWN;
    uint64_t next = schedule_seek(claimed, tid, from + 1);
    if (next == table_count(claimed->runs))
        return UNKNOWN;
    struct run run = run_at(claimed->runs, next);
    return run.tid == tid ? greater(run.start - 1, from + 1) : UNKNOWN;
}

/* Whether the file has two pieces of work on their cpu in the order that one side has them. */
static bool file_orders_like(const struct schedule *claimed, const struct divergence *order,
                             enum side side)
{
    struct run ahead = schedule_deliverer(claimed, order->tid, order->instruction);
    struct run overtaken =
        schedule_deliverer(claimed, order->overtaken_tid, order->overtaken_instruction);
    return ahead.cpu == order->cpus[side] && overtaken.cpu == ahead.cpu &&
           (side == SIDE_B ? ahead.order < overtaken.order : overtaken.order < ahead.order);
}

static int64_t cpu_in(const struct schedule *schedule, int64_t tid, uint64_t ordinal)
{
    struct run run;
    return schedule && schedule_find(schedule, tid, ordinal, &run) ? run.cpu : NO_ID;
}

static enum fault fault_in_replay(struct recording recording, const struct divergence *divergence,
                                  enum side side)
{
    const struct schedule *claimed = recording.claimed;
    int64_t cpu = divergence->cpus[side];
    enum cause cause = divergence->cause;
    bool is_files_cause =
        cause == CAUSE_LOST_RETURN || cause == CAUSE_TIE_ORDER || cause == CAUSE_MODULO_CHUNK;
    int64_t tid = divergence->tid;
    uint64_t ordinal = divergence->instruction;
    if (divergence->kind == DIVERGENCE_ORDER && file_orders_like(claimed, divergence, side))
        return FAULT_SCHEDULE_FILE;
    if (divergence->kind != DIVERGENCE_PLACEMENT && divergence->kind != DIVERGENCE_FOREIGN_MARKER)
        return is_files_cause ? FAULT_SCHEDULE_FILE : FAULT_REPLAYER;
    if (divergence->kind == DIVERGENCE_PLACEMENT && file_delivers(claimed, tid, ordinal - 1, cpu))
        return FAULT_SCHEDULE_FILE;
    if (cause == CAUSE_START_OF_ONE)
        return FAULT_REPLAY_RULES;
    if (!file_delivers(claimed, tid, ordinal, cpu))
        return FAULT_REPLAYER;
    /* A replay that has moved too early is still there for the instruction that any would shift. */
    if (divergence->kind == DIVERGENCE_PLACEMENT && cause == CAUSE_UNKNOWN &&
        cpu_in(claimed, tid, ordinal) == cpu_in(recording.markers, tid, ordinal))
        return FAULT_REPLAYER;
    return is_files_cause || cause == CAUSE_UNKNOWN ? FAULT_SCHEDULE_FILE : FAULT_REPLAY_RULES;
}

bool verdict_is_clouded(const struct diff *diff, const struct divergence *divergence)
{
    const struct survey *survey = diff->recording.survey;
    const struct thread *thread = survey_thread(survey, divergence->tid);
    if (!thread || !survey->streams[thread->stream].summary.damaged)
        return false;
    return divergence->cause == CAUSE_UNKNOWN ||
           capped_sum(divergence->instruction, divergence->length) > thread->instructions;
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
    int64_t predicted = diff_accounts_at(diff, divergence->tid, divergence->instruction).predicted;
    return !has_file_for(schedule, divergence->cpus[!side]) ||
           (predicted != NO_ID && !has_file_for(schedule, predicted));
}

void verdict_judge(const struct diff *diff, struct divergence *divergence)
{
    const struct schedule *claimed = diff->recording.claimed;
    enum account a = diff->sides[SIDE_A]->account;
    enum account b = diff->sides[SIDE_B]->account;
    enum side side = divergence->side;
    bool is_foreign = divergence->kind == DIVERGENCE_FOREIGN_MARKER && diff->sides[side]->as_traced;
    divergence->fault = FAULT_UNKNOWN;
    if (verdict_is_clouded(diff, divergence))
        return;
    if ((a == ACCOUNT_CLAIM || b == ACCOUNT_CLAIM) && a != ACCOUNT_REPLAY && b != ACCOUNT_REPLAY) {
        if (survey_thread(diff->recording.survey, divergence->tid))
            divergence->fault = FAULT_SCHEDULE_FILE;
    } else if (is_foreign || replay_of(diff, &side)) {
        if (claimed && divergence->instruction != UNKNOWN &&
            survey_thread(diff->recording.survey, divergence->tid))
            divergence->fault = fault_in_replay(diff->recording, divergence, side);
    } else if (!diff->sides[SIDE_A]->as_traced && !diff->sides[SIDE_B]->as_traced &&
               (a == ACCOUNT_REPLAY || b == ACCOUNT_REPLAY)) {
        bool is_choice =
            divergence->kind == DIVERGENCE_PLACEMENT || divergence->kind == DIVERGENCE_ORDER;
        divergence->fault = is_choice ? FAULT_NOBODY : FAULT_UNKNOWN;
    }
    if (divergence->fault == FAULT_REPLAYER &&
        (diff->sides[side]->is_damaged || verdict_lacks_file(diff, divergence, side)))
        divergence->fault = FAULT_UNKNOWN;
    /* The known causes are all in the file or in the rules. One instruction early harms nobody. */
    if (divergence->fault == FAULT_REPLAYER && !divergence->benign)
        divergence->cause = CAUSE_UNKNOWN;
    if (divergence->fault == FAULT_SCHEDULE_FILE && divergence->cause == CAUSE_UNKNOWN &&
        replay_of(diff, &side) && claimed->modulo_starts)
        divergence->cause = CAUSE_MODULO_CHUNK;
}

const struct schedule *diff_serial_side(const struct diff *diff)
{
    for (enum side side = SIDE_A; side < SIDE_COUNT; side++) {
        if (strcmp(diff->sides[side]->name, claim_name(CLAIM_SERIAL)) == 0)
            return diff->sides[side];
    }
    return NULL;
}

struct accounts diff_accounts_at(const struct diff *diff, int64_t tid, uint64_t ordinal)
{
    const struct schedule *claimed = diff->recording.claimed;
    const struct schedule *a = diff->sides[SIDE_A];
    const struct schedule *replay =
        diff->sides[SIDE_B]->account == ACCOUNT_REPLAY ? diff->sides[SIDE_B] : a;
    if (replay->account == ACCOUNT_REPLAY && !replay->as_traced)
        claimed = NULL; /* it never read the file */
    const struct schedule *serial = diff_serial_side(diff);
    return (struct accounts){
        .serial_file = cpu_in(serial, tid, ordinal),
        .markers = cpu_in(diff->recording.markers, tid, ordinal),
        .schedule_file = cpu_in(claimed, tid, ordinal),
        .predicted = claimed ? schedule_deliverer(claimed, tid, ordinal).cpu : NO_ID,
        .replay = replay->account == ACCOUNT_REPLAY ? cpu_in(replay, tid, ordinal) : NO_ID,
        .replay_a = a != replay && a->account == ACCOUNT_REPLAY ? cpu_in(a, tid, ordinal) : NO_ID,
    };
}

struct accounts diff_accounts_of(const struct diff *diff, const struct divergence *divergence)
{
    struct accounts accounts = diff_accounts_at(diff, divergence->tid, divergence->instruction);
    if (divergence->kind != DIVERGENCE_FOREIGN_MARKER)
        return accounts;
    /* A marker that starts a run belongs with the instruction after it. */
    if (accounts.markers != divergence->cpus[!divergence->side] &&
        divergence->instruction != UNKNOWN)
        accounts.schedule_file =
            cpu_in(diff->recording.claimed, divergence->tid, divergence->instruction + 1);
    accounts.markers = divergence->cpus[!divergence->side];
    bool is_first_of_two = divergence->side == SIDE_A && accounts.replay_a != NO_ID;
    *(is_first_of_two ? &accounts.replay_a : &accounts.replay) = divergence->cpus[divergence->side];
    return accounts;
}
