/* Both schedules list their runs by thread and ordinal, so one pass over the two cuts every thread
 * into pieces that each side puts on one cpu. Where the cpus differ, a piece is displaced. Where
 * they agree, the pieces of each cpu are then compared for their order. */
#include "weft/diff.h"

#include <stdlib.h>

#include "cause.h"

/* Steps through the runs of one side that hold instructions. */
struct walker {
    const struct table *runs;
    uint64_t next;
    struct run run;
    uint64_t at; /* how far into the thread the run is used up */
    bool ended;
};

/* A piece that both sides put on one cpu. */
struct agreed {
    int64_t cpu;
    uint64_t orders[SIDE_COUNT];
    int64_t tid;
    uint64_t from, to;
    bool tied;
};

TABLE_OF(agreed)

struct sweep {
    struct diff *diff;
    struct table *agreed;
    struct divergence open; /* may yet grow; there is none while its length is 0 */
};

static void walker_advance(struct walker *walker)
{
    do {
        walker->ended = walker->next == table_count(walker->runs);
        if (!walker->ended)
            walker->run = run_at(walker->runs, walker->next++);
    } while (!walker->ended && (walker->run.length == 0 || walker->run.length == UNKNOWN));
    walker->at = walker->run.start;
}

static struct divergence divergence_of(enum divergence_kind kind, int64_t tid, uint64_t from,
                                       uint64_t to)
{
    return (struct divergence){
        .kind = kind,
        .cause = CAUSE_UNKNOWN,
        .tid = tid,
        .instruction = from + 1,
        .length = to - from,
        .cpus = { NO_ID, NO_ID },
        .overtaken_tid = NO_ID,
        .place = place_nowhere(),
        .count = 1,
    };
}

static void record(struct diff *diff, struct divergence *divergence)
{
    const struct thread *thread = survey_thread(diff->recording.survey, divergence->tid);
    if (thread && divergence->place.stream == NO_STREAM)
        divergence->place =
            survey_instruction_place(diff->recording.survey, thread, divergence->instruction);
    divergence->place.tid = divergence->tid;
    diff->real_count += !divergence->benign;
    diff->instructions[divergence->kind] += divergence->length;
    diff->by_cause[divergence->kind][divergence->cause]++;
    table_append(diff->divergences, divergence);
}

static void extend_or_open(struct sweep *sweep, const struct divergence *next)
{
    struct divergence *open = &sweep->open;
    if (open->length > 0 && open->tid == next->tid &&
        open->instruction + open->length == next->instruction && open->kind == next->kind &&
        open->cause == next->cause && !open->benign && open->cpus[SIDE_A] == next->cpus[SIDE_A] &&
        open->cpus[SIDE_B] == next->cpus[SIDE_B]) {
        open->length += next->length;
        return;
    }
    if (open->length > 0)
        record(sweep->diff, open);
    *open = *next;
}

static void note_agreement(struct sweep *sweep, const struct piece *piece)
{
    const struct run *a = piece->runs[SIDE_A];
    const struct run *b = piece->runs[SIDE_B];
    struct agreed agreed = {
        .cpu = a->cpu,
        .orders = { a->order, b->order },
        .tid = piece->tid,
        .from = piece->from,
        .to = piece->to,
    };
    struct run marked;
    agreed.tied = schedule_find(sweep->diff->recording.markers, piece->tid, piece->to, &marked) &&
                  marked.flags & RUN_TIED;
    /* A shifted instruction is out of order too, and as harmlessly. */
    if (!piece_is_shifted(sweep->diff, piece))
        table_append(sweep->agreed, &agreed);
}

static bool is_ambiguous(const struct diff *diff, int64_t tid)
{
    const struct thread *thread = survey_thread(diff->recording.survey, tid);
    return thread && thread->ambiguous;
}

static void compare_piece(struct sweep *sweep, const struct piece *piece)
{
    struct diff *diff = sweep->diff;
    const struct run *a = piece->runs[SIDE_A];
    const struct run *b = piece->runs[SIDE_B];
    struct divergence divergence =
        divergence_of(DIVERGENCE_PLACEMENT, piece->tid, piece->from, piece->to);
    divergence.cpus[SIDE_A] = a ? a->cpu : NO_ID;
    divergence.cpus[SIDE_B] = b ? b->cpu : NO_ID;
    if (is_ambiguous(diff, piece->tid) || (a && b && (a->cpu == NO_ID || b->cpu == NO_ID))) {
        diff->uncompared_instructions += divergence.length;
        return;
    }
    if (!a || !b) {
        divergence.kind = a ? DIVERGENCE_MISSING : DIVERGENCE_EXTRA;
    } else if (a->cpu == b->cpu) {
        note_agreement(sweep, piece);
        return;
    } else {
        divergence.cause = cause_of_placement(diff, piece);
        divergence.benign = divergence.cause == CAUSE_BOUNDARY_SHIFT;
        diff->displaced_instructions += divergence.length;
        diff->benign_instructions += divergence.benign ? divergence.length : 0;
    }
    extend_or_open(sweep, &divergence);
}

static int compare_walkers(const struct walker *a, const struct walker *b)
{
    ORDER_BY(a->ended, b->ended);
    ORDER_BY(a->run.tid, b->run.tid);
    ORDER_BY(a->at, b->at);
    return 0;
}

static struct piece next_piece(const struct walker *walkers)
{
    int lead = compare_walkers(&walkers[SIDE_A], &walkers[SIDE_B]);
    const struct walker *first = &walkers[lead <= 0 ? SIDE_A : SIDE_B];
    struct piece piece = { .tid = first->run.tid, .from = first->at, .to = UNKNOWN };
    for (enum side side = SIDE_A; side < SIDE_COUNT; side++) {
        const struct walker *walker = &walkers[side];
        if (walker->ended || walker->run.tid != piece.tid)
            continue;
        if (walker->at == piece.from)
            piece.runs[side] = &walker->run;
        piece.to = lesser(piece.to,
                          piece.runs[side] ? walker->run.start + walker->run.length : walker->at);
    }
    return piece;
}

static void compare_placement(struct sweep *sweep)
{
    struct walker walkers[SIDE_COUNT];
    for (enum side side = SIDE_A; side < SIDE_COUNT; side++) {
        walkers[side] = (struct walker){ .runs = sweep->diff->sides[side]->runs };
        walker_advance(&walkers[side]);
    }
    while (!walkers[SIDE_A].ended || !walkers[SIDE_B].ended) {
        struct piece piece = next_piece(walkers);
        compare_piece(sweep, &piece);
        for (enum side side = SIDE_A; side < SIDE_COUNT; side++) {
            struct walker *walker = &walkers[side];
            if (piece.runs[side] &&
                (walker->at = piece.to) == walker->run.start + walker->run.length)
                walker_advance(walker);
        }
    }
    if (sweep->open.length > 0)
        record(sweep->diff, &sweep->open);
}

static int by_order_in_a(const void *left, const void *right)
{
    const struct agreed *a = left;
    const struct agreed *b = right;
    ORDER_BY(a->cpu, b->cpu);
    ORDER_BY(a->orders[SIDE_A], b->orders[SIDE_A]);
    ORDER_BY(a->from, b->from);
    return 0;
}

/* Taken in A's order, one run that B has moved makes exactly one step backwards in B's. */
static void compare_order(struct diff *diff, struct table *pieces)
{
    bool modulo = diff->sides[SIDE_A]->modulo_starts || diff->sides[SIDE_B]->modulo_starts;
    table_sort(pieces, by_order_in_a);
    struct agreed before = { .cpu = NO_ID };
    for (uint64_t i = 0; i < table_count(pieces); i++) {
        struct agreed now = agreed_at(pieces, i);
        if (now.cpu == before.cpu && now.orders[SIDE_B] < before.orders[SIDE_B]) {
            struct divergence divergence =
                divergence_of(DIVERGENCE_ORDER, now.tid, now.from, now.to);
            divergence.cpus[SIDE_A] = divergence.cpus[SIDE_B] = now.cpu;
            divergence.overtaken_tid = before.tid;
            divergence.overtaken_instruction = before.from + 1;
            if (modulo || now.tied || before.tied)
                divergence.cause = modulo ? CAUSE_MODULO_CHUNK : CAUSE_TIE_ORDER;
            record(diff, &divergence);
        }
        before = now;
    }
}

static void add_foreign_marker(struct diff *diff, enum side side, const struct foreign *foreign)
{
    struct divergence divergence = divergence_of(DIVERGENCE_FOREIGN_MARKER, foreign->tid, 0, 0);
    divergence.cause = diff_cause_of_foreign(diff->recording, foreign);
    divergence.side = side;
    divergence.instruction = foreign->ordinal;
    divergence.cpus[SIDE_A] = divergence.cpus[SIDE_B] = foreign->marker_cpu;
    divergence.cpus[side] = foreign->stream_cpu;
    if (foreign->slice != UNKNOWN) {
        struct slice slice = slice_at(diff->recording.survey->slices, foreign->slice);
        divergence.place = slice_place(&slice);
    }
    record(diff, &divergence);
}

static void add_faults_of_replay(struct diff *diff, enum side side)
{
    const struct schedule *replay = diff->sides[side];
    if (diff->foreign_markers == UNKNOWN)
        diff->foreign_markers = 0;
    diff->foreign_markers += table_count(replay->foreign);
    for (uint64_t i = 0; i < table_count(replay->foreign); i++) {
        struct foreign foreign = foreign_at(replay->foreign, i);
        add_foreign_marker(diff, side, &foreign);
    }
    for (uint64_t i = 0; i < table_count(replay->repeated); i++) {
        struct run run = run_at(replay->repeated, i);
        struct divergence divergence =
            divergence_of(side == SIDE_A ? DIVERGENCE_MISSING : DIVERGENCE_EXTRA, run.tid,
                          run.start, run.start + run.length);
        divergence.cpus[side] = run.cpu;
        divergence.repeated = true;
        record(diff, &divergence);
    }
}

static int by_thread(const void *left, const void *right)
{
    const struct divergence *a = left;
    const struct divergence *b = right;
    ORDER_BY(a->tid, b->tid);
    ORDER_BY(a->instruction, b->instruction);
    ORDER_BY(a->place.record, b->place.record);
    ORDER_BY(a->kind, b->kind);
    ORDER_BY(a->side, b->side);
    return 0;
}

static int by_time(const void *left, const void *right)
{
    const struct divergence *a = left;
    const struct divergence *b = right;
    ORDER_BY(a->benign, b->benign);
    ORDER_BY(a->place.time, b->place.time);
    return by_thread(a, b);
}

static bool folds_into(const struct divergence *marker, const struct divergence *first,
                       uint64_t reach)
{
    return first->count > 0 && marker->tid == first->tid && marker->cause == first->cause &&
           marker->side == first->side && marker->instruction <= reach &&
           marker->cpus[SIDE_A] == first->cpus[SIDE_A] &&
           marker->cpus[SIDE_B] == first->cpus[SIDE_B];
}

/* The markers within one displaced stretch are one stop, or stepping through them would be a chore.
 */
static void list_stops(struct diff *diff)
{
    struct divergence first_marker = { 0 };
    uint64_t first_row = 0;
    uint64_t reach = 0;
    table_sort(diff->divergences, by_thread);
    for (uint64_t i = 0; i < table_count(diff->divergences); i++) {
        struct divergence divergence = divergence_at(diff->divergences, i);
        if (divergence.benign)
            continue;
        if (divergence.kind != DIVERGENCE_FOREIGN_MARKER) {
            if (divergence.kind == DIVERGENCE_PLACEMENT && divergence.instruction <= reach + 1)
                reach = divergence.instruction + divergence.length;
            table_append(diff->stops, &divergence);
        } else if (folds_into(&divergence, &first_marker, reach)) {
            first_marker.count++;
            table_write(diff->stops, first_row, 1, &first_marker);
        } else {
            first_marker = divergence;
            first_row = table_count(diff->stops);
            reach = divergence.instruction;
            table_append(diff->stops, &divergence);
        }
    }
    table_sort(diff->stops, by_time);
    table_sort(diff->divergences, by_time);
}

struct diff *diff_schedules(struct recording recording, const struct schedule *a,
                            const struct schedule *b)
{
    struct pager *pager = table_pager(a->runs);
    struct diff *diff = memory_zeroed(1, sizeof *diff);
    diff->recording = recording;
    diff->sides[SIDE_A] = a;
    diff->sides[SIDE_B] = b;
    diff->divergences = table_new(pager, sizeof(struct divergence));
    diff->stops = table_new(pager, sizeof(struct divergence));
    diff->foreign_markers = UNKNOWN;

    struct sweep sweep = { .diff = diff, .agreed = table_new(pager, sizeof(struct agreed)) };
    compare_placement(&sweep);
    compare_order(diff, sweep.agreed);
    table_free(sweep.agreed);
    for (enum side side = SIDE_A; side < SIDE_COUNT; side++) {
        if (diff->sides[side]->account == ACCOUNT_REPLAY)
            add_faults_of_replay(diff, side);
    }
    list_stops(diff);
    return diff;
}

void diff_free(struct diff *diff)
{
    if (!diff)
        return;
    table_free(diff->divergences);
    table_free(diff->stops);
    free(diff);
}
