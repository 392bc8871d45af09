/* Keeps track of the thread and its history, and hands each record to the families of checks. */
#include <stdlib.h>
#include <string.h>

#include "checker_state.h"
#include "weft/base/path.h"
#include "weft/model/thread_text.h"

static void flow_clear(struct flow *flow)
{
    free(flow->contexts.items);
    free(flow->return_addresses.items);
    *flow = (struct flow){ 0 };
}

static void choose_thread(struct checker *checker, int64_t tid)
{
    checker->tid = tid;
    checker->thread = map_get_or_add(&checker->threads, (uint64_t)tid, NULL);
}

struct checker *checker_new(const struct trace *trace, const struct indexer *indexer)
{
    struct checker *checker = memory_zeroed(1, sizeof *checker);
    checker->trace = trace;
    checker->shard = indexer->shard;
    checker->indexer = indexer;
    checker->threads.value_size = sizeof(struct checked_thread);
    checker->flow = &checker->own_flow;
    memcpy(checker->skipped, trace->skipped_checks, sizeof checker->skipped);
    rules_list_skipped(checker->shard, checker->skipped);
    choose_thread(checker, checker->shard->tid);
    checker->thread->flow = checker->flow;
    return checker;
}

void checker_free(struct checker *checker)
{
    for (size_t i = 0; i < checker->threads.count; i++) {
        struct checked_thread *thread = map_value(&checker->threads, i);
        if (thread->flow && thread->flow != &checker->own_flow) {
            flow_clear(thread->flow);
            free(thread->flow);
        }
    }
    flow_clear(&checker->own_flow);
    findings_clear(&checker->findings);
    findings_clear(&checker->unproven);
    map_clear(&checker->threads);
    free(checker);
}

void checker_list_skipped(const struct trace *trace, const char **reasons)
{
    rules_list_skipped(shard_of(trace, 0), reasons);
}

/* Old recorders wrote all threads into one file, and announced each with its pid. */
static bool is_interleaved(const struct checker *checker, int64_t tid)
{
    const struct checked_thread *thread = map_find(&checker->threads, (uint64_t)tid);
    const struct shard *shard = checker->shard;
    return shard->version <= 2 ||
           (shard_may_interleave(shard, checker->trace) && thread && thread->is_announced);
}

static void follow_thread(struct checker *checker, int64_t tid)
{
    if (tid == checker->tid)
        return;
    if (shard_has(checker->shard, FILE_CORE_SHARDED)) {
        choose_thread(checker, tid);
    } else if (tid == checker->shard->tid || is_interleaved(checker, tid)) {
        choose_thread(checker, tid);
        if (!checker->thread->flow)
            checker->thread->flow = memory_zeroed(1, sizeof(struct flow));
        checker->flow = checker->thread->flow;
    } else if (!checker->has_foreign_tid) {
        /* The records are still taken for the shard's own, so nothing else fails because of it. */
        checker->location.tid = checker->tid;
        fault(checker, CHECK_ONE_TID, NULL, "has records in its file that say they are %s's",
              text_thread(tid).text);
        checker->has_foreign_tid = checker->doubtful = true;
    }
}

static void stand_at(struct checker *checker, uint64_t record, uint64_t instruction, int64_t tid)
{
    checker->location = indexer_location(checker->indexer, record, instruction);
    follow_thread(checker, tid);
    checker->location.tid = checker->tid;
    checker->thread->latest = checker->location;
}

static void remember(struct flow *flow, const struct record *record)
{
    flow->history[1] = flow->history[0];
    flow->history[0] = *record;
}

static void take_instruction(struct checker *checker, const struct executed *instruction,
                             bool is_next)
{
    struct flow *flow = checker->flow;
    flow->previous = flow->in_context = *instruction;
    flow->transfer = flow->stamp = (struct record){ 0 };
    flow->window_changed = flow->accesses_excused = false;
    flow->reads = flow->writes = 0;
    flow->since_sti = is_next && flow->since_sti > 0 ? flow->since_sti + 1 : 0;
    if (instruction->info.flags & INSTR_ENABLES_INTERRUPTS)
        flow->since_sti = 1;
    checker->thread->has_instructions = true;
}

static struct executed executed_from(const struct checker *checker, struct record record,
                                     const struct annotated *entry)
{
    struct executed instruction = { record, entry->info, in_kernel_region(checker) };
    instruction.record.value = entry->target;
    if (entry->raw.type == TYPE_BUNDLE)
        instruction.info.flags |= CODE_ENCODED; /* a bundle has no place for encodings */
    return instruction;
}

void checker_stretch(struct checker *checker, const struct decoder *decoder,
                     const struct stretch *stretch)
{
    const struct raw *last = &stretch->last_instruction.raw;
    uint64_t late = (uint64_t)stretch->late_reads + stretch->late_writes;
    struct record record = record_blank(instruction_kind(last->type), decoder->record - late);
    record.instruction = decoder->instruction;
    record.tid = decoder->tid;
    record.pc = last->value;
    record.type = last->type;
    record.size = last->size;
    stand_at(checker, decoder->record, decoder->instruction, decoder->tid);
    checker->last_entry = (struct raw){ 0 };
    struct flow *flow = checker->flow;
    if (stretch->fetched > 0 || stretch->non_fetched > 0) {
        struct executed instruction = executed_from(checker, record, &stretch->last_instruction);
        calls_pop(checker, stretch->returns);
        signals_skip_to(checker, &instruction);
        take_instruction(checker, &instruction, false);
    }
    flow->reads += stretch->late_reads;
    flow->writes += stretch->late_writes;
    /* The history is asked only whether it is some marker, so the instruction can stand for all. */
    flow->history[0] = flow->history[1] =
        is_some(&flow->previous.record) ? flow->previous.record : record;
}

void checker_open_call(struct checker *checker, uint64_t return_address)
{
    calls_push(checker, return_address);
}

/* As in a file that was written twice, or appended to itself. */
static void check_restart(struct checker *checker, const struct decoder *decoder)
{
    struct checked_thread *thread = map_find(&checker->threads, (uint64_t)decoder->tid);
    if (!thread || !thread->exited)
        return;
    thread->exited = false;
    checker->location = thread->latest;
    fault(checker, CHECK_DUPLICATE_TID, NULL,
          "starts again after its exit in %s, so it is counted twice",
          path_name(checker->shard->container.path));
}

void checker_hidden(struct checker *checker, const struct decoder *decoder, struct raw raw)
{
    checker->last_entry = raw;
    if (raw.type == TYPE_THREAD && !shard_has(checker->shard, FILE_CORE_SHARDED))
        check_restart(checker, decoder);
    if (raw_is_marker(raw, MARKER_RECORD_ORDINAL)) {
        structure_check_ordinal(checker, decoder, raw.value);
    } else if (raw.type == TYPE_PID) {
        struct checked_thread *thread =
            map_get_or_add(&checker->threads, (uint64_t)decoder->tid, NULL);
        thread->is_announced = true;
        choose_thread(checker, checker->tid); /* the map may have moved */
    } else if (raw.type == TYPE_THREAD && checker->has_foreign_tid) {
        flow_clear(checker->flow); /* the stranger's code leads nowhere */
    } else if (raw.type == TYPE_THREAD && shard_has(checker->shard, FILE_CORE_SHARDED)) {
        /* Even the same thread may have run elsewhere meanwhile. */
        flow_clear(checker->flow);
        checker->fault_group.is_open = false;
        checker->owes_switch_trace = decoder->tid != checker->tid &&
                                     !(checker->indexer->is_open &&
                                       checker->indexer->entry.flags & INDEX_ENTRY_THREAD_START);
    }
}

static void check_instruction(struct checker *checker, const struct executed *instruction)
{
    signals_check_instruction(checker, instruction);
    flow_check_instruction(checker, instruction);
    kernel_check_instruction(checker, instruction);
    calls_check_instruction(checker, instruction);
    data_check_instruction(checker, instruction);
    take_instruction(checker, instruction, true);
}

static void check_marker(struct checker *checker, const struct record *marker)
{
    struct flow *flow = checker->flow;
    signals_check_marker(checker, marker);
    if (marker->kind == RECORD_TIMESTAMP_MARKER)
        flow->stamp = *marker;
    if (marker->size == MARKER_WINDOW_ID && marker->value != checker->thread->window) {
        checker->thread->window = marker->value;
        flow->window_changed = flow->accesses_excused = true;
        flow->return_addresses.count = 0;
    }
}

/* DynamoRIO's reader gives a bundle's members the type of the record before it. */
static void check_bundle(struct checker *checker)
{
    const struct flow *flow = checker->flow;
    const struct record *before = &flow->history[0];
    if (is_some(before) && (!record_is_instruction(before) || flow->reads + flow->writes > 0))
        fault(checker, CHECK_BAD_RECORD, NULL,
              "has a bundle that follows no instruction in %s, which DynamoRIO's reader refuses",
              path_name(checker->shard->container.path));
}

void checker_record(struct checker *checker, const struct record *record,
                    const struct annotated *entry)
{
    checker->last_entry = entry->raw;
    if (record->type == TYPE_MARKER && record->size < MARKER_KIND_COUNT)
        checker->markers_seen |= UINT64_C(1) << record->size;
    /* Idle markers and a core's stand-in header are nobody's, and copies say nothing. */
    bool is_copy =
        is_marker_in(record, KIND(TIMESTAMP) | KIND(CPU_ID)) && record->kind == RECORD_MARKER;
    if (is_copy || (record->tid == NO_ID && record->kind != RECORD_INVALID &&
                    !record_is_marker(record, MARKER_CHUNK_FOOTER)))
        return;
    stand_at(checker, record->number, record->instruction, record->tid);
    if (record->kind == RECORD_INVALID) {
        fault(checker, CHECK_BAD_RECORD, NULL,
              "has a record that is not valid in %s: its type is %" PRIu64 "%s",
              path_name(checker->shard->container.path), record->size,
              record->size == TYPE_HARDWARE_PREFETCH
                  ? ", a hardware prefetch, which DynamoRIO's reader refuses"
                  : "");
        flow_clear(checker->flow); /* it may have been anything */
        return;
    }
    if (raw_is_zeros(entry->raw)) {
        /* The entry in which the zeros begin may have failed a check, but that is not their cause.
         */
        checker->fault_group.is_open = false;
        fault(checker, CHECK_BAD_RECORD, NULL, "has a record that is all zeros in %s",
              path_name(checker->shard->container.path));
        flow_clear(checker->flow);
        checker->doubtful = true;
        return;
    }
    if (entry->raw.type == TYPE_BUNDLE)
        check_bundle(checker);
    if (record->type == TYPE_MARKER)
        regdeps_check_marker(checker, record);
    structure_check_record(checker, record);
    if (record_is_marker(record, MARKER_CHUNK_FOOTER))
        return; /* where a chunk ends must make no difference to anything else */

    kernel_check_record(checker, record);
    calls_check_record(checker, record);
    if (record_is_instruction(record)) {
        struct executed instruction = executed_from(checker, *record, entry);
        check_instruction(checker, &instruction);
    } else if (record_is_data(record)) {
        data_check_access(checker, record);
    } else if (record->type == TYPE_MARKER) {
        check_marker(checker, record);
    } else {
        data_check_complete(checker);
    }
    remember(checker->flow, record);
}

static void forget_across_hole(struct checker *checker)
{
    for (size_t i = 0; i < checker->threads.count; i++) {
        struct checked_thread *thread = map_value(&checker->threads, i);
        thread->stamp = (struct record){ 0 };
        thread->instruction_count = 0;
        if (thread->flow)
            flow_clear(thread->flow);
    }
    checker->call_region = checker->switch_region = (struct region){ 0 };
    checker->next_chunk = checker->part + 1;
    checker->has_foreign_tid = false;
}

void checker_end_part(struct checker *checker, const struct decoder *decoder,
                      const struct ending *ending)
{
    damage_end_part(checker, decoder, ending);
    if (checker->end_is_lost)
        forget_across_hole(checker);
    checker->part++;
    checker->records_before_part = decoder->record;
    checker->findings_before_part = checker->findings.count;
    checker->faults_in_part = 0;
}

void checker_end_shard(struct checker *checker, const struct decoder *decoder)
{
    if (!checker->end_is_lost) {
        kernel_check_templates(checker);
        damage_end_shard(checker, decoder);
    }
    faults_end_shard(checker);
}

bool checker_has_doubts(const struct checker *checker)
{
    return checker->faults_in_part > 0;
}

const struct findings *checker_results(const struct checker *checker, struct summary *summary)
{
    summary->damaged = checker->damaged;
    for (size_t i = 0; i < checker->findings.count; i++)
        summary->damaged |= check_is_damage(checker->findings.items[i].check);
    summary->doubtful = checker->doubtful;
    return &checker->findings;
}
