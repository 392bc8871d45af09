/* The schedule that a simulator's journal gives.
 *
 * A -record_file lists every segment with both its ends. A log gives starts at best: a segment then
 * lasts until its thread's next, as far as the log's own counts bear that out. What a log does not
 * tell becomes a run on an unknown cpu, which a diff leaves uncompared. */
#include <stdlib.h>

#include "weft/journal.h"
#include "weft/schedule.h"

struct builder {
    const struct journal *journal;
    const struct survey *recording;
    struct schedule *schedule;
    struct map outputs; /* struct output */
};

struct output {
    int64_t cpu;
    uint64_t open_run; /* its latest, while the count at its start can bound it; or UNKNOWN */
    uint64_t instructions;
};

static int64_t cpu_of_output(const struct builder *builder, int64_t output)
{
    const int64_t *stated = map_find(&builder->journal->cpus, (uint64_t)output);
    const struct survey *recording = builder->recording;
    if (stated)
        return *stated;
    if (builder->journal->numbering != OUTPUTS_ARE_RANKS || !builder->schedule->as_traced)
        return output;
    return (size_t)output < recording->recorded_cpus.count &&
                   recording->trace->sharding == BY_THREAD
               ? recording->recorded_cpus.items[output]
               : NO_ID;
}

static int by_core(const void *left, const void *right)
{
    return compare_ids(&((const struct core_mapping *)left)->core,
                       &((const struct core_mapping *)right)->core);
}

static void map_outputs(struct builder *builder)
{
    const struct journal *journal = builder->journal;
    struct schedule *schedule = builder->schedule;
    for (size_t i = 0; i < journal->outputs.count; i++)
        map_obtain(&builder->outputs, journal->outputs.keys[i], NULL);
    schedule->as_traced = journal->numbering != OUTPUTS_ARE_CORES;
    for (size_t i = 0; i < builder->outputs.count && schedule->as_traced; i++)
        schedule->as_traced = cpu_of_output(builder, (int64_t)builder->outputs.keys[i]) != NO_ID;
    for (size_t i = 0; i < builder->outputs.count; i++) {
        int64_t output = (int64_t)builder->outputs.keys[i];
        *(struct output *)map_value(&builder->outputs, i) =
            (struct output){ cpu_of_output(builder, output), UNKNOWN, 0 };
        VECTOR_PUSH(&schedule->mapping,
                    (struct core_mapping){ output, cpu_of_output(builder, output) });
    }
    VECTOR_SORT(&schedule->mapping, by_core);
}

int64_t step_thread(const struct step *step, const struct survey *recording)
{
    const struct trace *trace = recording->trace;
    if (step->tid != NO_ID || trace->sharding != BY_THREAD)
        return step->tid != NO_ID ? step->tid : step->input;
    return step->input >= 0 && (size_t)step->input < trace->streams.count
               ? trace->streams.items[step->input].tid
               : NO_ID;
}

/* The recording's marker that a step stands for: by its ordinal, or else its timestamp. */
static uint64_t marker_of(const struct builder *builder, const struct step *step, int64_t tid)
{
    const struct survey *survey = builder->recording;
    const struct thread *thread =
        survey->trace->sharding == BY_THREAD ? survey_thread(survey, tid) : NULL;
    uint64_t time = clock_time(&survey->trace->clock, step->timestamp, UNKNOWN);
    if (!thread || thread->first == thread->end || (step->start == UNKNOWN && time == UNKNOWN))
        return UNKNOWN;
    uint64_t row = step->start != UNKNOWN ? survey_find_instruction(survey, thread, step->start)
                                          : survey_find_time(survey, thread, time - 1);
    for (; row < thread->end; row++) {
        struct slice slice = slice_at(survey->slices, row);
        uint64_t own = step->start != UNKNOWN ? slice.start : slice.time;
        uint64_t wanted = step->start != UNKNOWN ? step->start : time;
        if (own > wanted)
            break;
        if (own == wanted && slice.flags & SLICE_MARKER &&
            (step->cpu == NO_ID || slice.cpu == step->cpu))
            return row;
    }
    return UNKNOWN;
}

/* A segment cannot be longer than what its output ran until its next step. */
static void bound_open_run(struct builder *builder, struct output *output, const struct step *step)
{
    if (output->open_run != UNKNOWN && step->output_instructions != UNKNOWN) {
        struct run run = run_at(builder->schedule->runs, output->open_run);
        run.length = capped_difference(step->output_instructions, output->instructions);
        table_write(builder->schedule->runs, output->open_run, 1, &run);
    }
    output->open_run = UNKNOWN;
}

static void add_run(struct builder *builder, const struct step *step, struct output *output,
                    struct run run)
{
    const struct thread *thread = survey_thread(builder->recording, run.tid);
    uint64_t total = thread ? thread->instructions : UNKNOWN;
    run.order = step->record;
    run.time = step->timestamp;
    run.slice = UNKNOWN;
    run.filed_cpu = NO_ID;
    if (step->kind == STEP_SEGMENT && step->stop == UNKNOWN && !builder->journal->is_authority) {
        run.length = UNKNOWN;
        run.flags = RUN_OPEN_ENDED;
        output->open_run =
            step->output_instructions != UNKNOWN ? table_count(builder->schedule->runs) : UNKNOWN;
        output->instructions = step->output_instructions;
    } else {
        uint64_t end = step->kind == STEP_END || step->stop == UNKNOWN
                           ? total
                           : lesser(capped_difference(step->stop, 1), total);
        run.length = end == UNKNOWN ? UNKNOWN : capped_difference(end, run.start);
    }
    table_append(builder->schedule->runs, &run);
}

/* What a segment has beyond its thread's end, or all of it if the trace has no such input. */
static void note_stray(struct builder *builder, const struct step *step, int64_t tid, int64_t cpu)
{
    const struct thread *thread = survey_thread(builder->recording, tid);
    if (!builder->journal->is_authority || builder->recording->trace->sharding != BY_THREAD ||
        (thread && (thread->doubtful || step->stop == UNKNOWN)))
        return;
    uint64_t start = greater(capped_difference(step->start, 1), thread ? thread->instructions : 0);
    uint64_t end = step->stop == UNKNOWN ? start + 1 : capped_difference(step->stop, 1);
    if (start < end)
        table_append(builder->schedule->surplus, &(struct run){ .tid = tid,
                                                                .cpu = cpu,
                                                                .start = start,
                                                                .length = end - start,
                                                                .flags = RUN_STRAY });
}

static void take_step(struct builder *builder, struct step step)
{
    struct output *output = map_find(&builder->outputs, (uint64_t)step.output);
    int64_t tid = step_thread(&step, builder->recording);
    bool is_foreign = step.cpu != NO_ID && step.cpu != output->cpu;
    uint64_t marker =
        is_foreign || step.start == UNKNOWN ? marker_of(builder, &step, tid) : UNKNOWN;
    if (marker != UNKNOWN)
        step.start = slice_at(builder->recording->slices, marker).start;
    builder->schedule->tells_markers |= step.cpu != NO_ID;
    if (is_foreign)
        table_append(builder->schedule->foreign,
                     &(struct foreign){ tid, step.start, step.cpu, output->cpu, step.timestamp,
                                        marker, step.record });
    if (step.kind == STEP_MARKER)
        return;
    bound_open_run(builder, output, &step);
    if (step.kind == STEP_SEGMENT)
        note_stray(builder, &step, tid, output->cpu);
    if (step.kind == STEP_IDLE || tid == NO_ID || step.start == UNKNOWN)
        return;
    /* What is left out on purpose ran nowhere, and is not missing either. */
    add_run(builder, &step, output,
            (struct run){ .tid = tid,
                          .cpu = step.kind == STEP_SEGMENT ? output->cpu : NO_ID,
                          .start = capped_difference(step.start, step.kind != STEP_SKIP) });
}

static int by_start_and_line(const void *left, const void *right)
{
    const struct run *a = left;
    const struct run *b = right;
    ORDER_BY(a->tid, b->tid);
    ORDER_BY(a->start, b->start);
    ORDER_BY(a->order, b->order);
    return 0;
}

/* A log in which some thread never starts has ended early, or leaves work out. */
static bool tells_all(const struct builder *builder)
{
    const struct survey *recording = builder->recording;
    const struct schedule *schedule = builder->schedule;
    for (size_t i = 0; i < recording->threads.count; i++) {
        const struct thread *thread = &recording->threads.items[i];
        if (recording->trace->sharding == BY_THREAD && thread->instructions > 0 &&
            schedule_seek(schedule, thread->tid, 0) ==
                schedule_seek(schedule, thread->tid, UNKNOWN))
            return false;
    }
    return builder->journal->is_complete;
}

/* Gives each open-ended run the length that its thread's next start and its output's count agree
 * on. */
static void close_runs(struct builder *builder)
{
    enum {
        SLACK = 2 /* a log's counts may include the instruction that is about to run */
    };
    struct table *runs = builder->schedule->runs;
    struct run next = { .tid = NO_ID };
    table_sort(runs, by_start_and_line);
    bool is_complete = tells_all(builder);
    for (uint64_t i = table_count(runs); i-- > 0;) {
        struct run run = run_at(runs, i);
        const struct thread *thread = survey_thread(builder->recording, run.tid);
        uint64_t total = thread ? thread->instructions : UNKNOWN;
        uint64_t end = next.tid == run.tid ? lesser(next.start, total) : total;
        uint64_t room = capped_difference(end, run.start);
        bool is_last = next.tid != run.tid;
        const struct step *listed = map_find(&builder->journal->last_runs, (uint64_t)run.tid);
        next = run;
        if (!(run.flags & RUN_OPEN_ENDED))
            continue;
        /* An output's count includes the iterations of rep instructions, so it is only a bound. */
        if (is_last && listed && listed->start == run.start + 1)
            run.length = lesser(room, listed->stop - listed->start);
        else if (end == UNKNOWN) /* of a thread that the trace lacks, at least its start is extra */
            run.length = builder->recording->trace->sharding == BY_THREAD ? 1 : UNKNOWN;
        else if (is_last && !is_complete)
            run.length = lesser(room, 1);
        else if (run.length == UNKNOWN)
            run.length = builder->journal->is_complete ? room : lesser(room, 1);
        else
            run.length = room <= run.length + SLACK ? room : capped_difference(run.length, SLACK);
        table_write(runs, i, 1, &run);
    }
}

struct schedule *schedule_from_journal(const struct journal *journal,
                                       const struct survey *recording)
{
    struct schedule *schedule =
        schedule_new(ACCOUNT_REPLAY, journal->name, table_pager(journal->steps));
    struct builder builder = {
        journal, recording, schedule, { .value_size = sizeof(struct output) }
    };
    schedule->is_partial = !journal->is_authority || trace_is_listing(recording->trace);
    schedule->is_damaged = findings_with_severity(&journal->findings, SEVERITY_ERROR) > 0;
    map_outputs(&builder);
    for (uint64_t i = 0; i < table_count(journal->steps); i++)
        take_step(&builder, step_at(journal->steps, i));
    if (!journal->is_authority)
        close_runs(&builder);
    schedule_separate_repeats(schedule);
    map_clear(&builder.outputs);
    return schedule;
}

/* The instructions that a thread has at least, by a schedule's runs. */
static uint64_t least_total(const struct schedule *schedule, int64_t tid)
{
    uint64_t end = schedule_seek(schedule, tid, UNKNOWN);
    struct run last = end > 0 ? run_at(schedule->runs, end - 1) : (struct run){ .tid = NO_ID };
    return last.tid == tid ? capped_sum(last.start, last.length == UNKNOWN ? 1 : last.length) : 0;
}

void schedule_close_last_runs(struct schedule *schedule, const struct schedule *other)
{
    for (uint64_t i = 0; i < table_count(schedule->runs); i++) {
        struct run run = run_at(schedule->runs, i);
        if (run.length != UNKNOWN)
            continue;
        bool is_of_log = (run.flags & RUN_OPEN_ENDED) != 0;
        schedule->unmeasured_runs += is_of_log;
        run.length =
            is_of_log ? 1 : greater(capped_difference(least_total(other, run.tid), run.start), 1);
        table_write(schedule->runs, i, 1, &run);
    }
    schedule_separate_repeats(schedule);
}
