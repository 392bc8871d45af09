/* Keeps track of the thread and its history, and hands each record to the families of checks. */
#include <stdlib.h>
#include <string.h>

#include "inspection.h"
#include "weft/path.h"

static void flow_clear(struct flow *flow)
{
    free(flow->contexts.items);
    free(flow->return_addresses.items);
    *flow = (struct flow){ 0 };
}

static void choose_thread(struct inspector *inspector, int64_t tid)
{
    inspector->tid = tid;
    inspector->thread = map_obtain(&inspector->threads, (uint64_t)tid, NULL);
}

struct inspector *inspector_new(const struct trace *trace, const struct slicer *slicer)
{
    struct inspector *inspector = memory_zeroed(1, sizeof *inspector);
    inspector->trace = trace;
    inspector->shard = slicer->shard;
    inspector->slicer = slicer;
    inspector->threads.value_size = sizeof(struct inspected_thread);
    inspector->flow = &inspector->own_flow;
    memcpy(inspector->skipped, trace->declined, sizeof inspector->skipped);
    rules_list_skipped(inspector->shard, inspector->skipped);
    choose_thread(inspector, inspector->shard->tid);
    inspector->thread->flow = inspector->flow;
    return inspector;
}

void inspector_free(struct inspector *inspector)
{
    for (size_t i = 0; i < inspector->threads.count; i++) {
        struct inspected_thread *thread = map_value(&inspector->threads, i);
        if (thread->flow && thread->flow != &inspector->own_flow) {
            flow_clear(thread->flow);
            free(thread->flow);
        }
    }
    flow_clear(&inspector->own_flow);
    findings_clear(&inspector->findings);
    findings_clear(&inspector->unproven);
    map_clear(&inspector->threads);
    free(inspector);
}

void inspector_list_skipped(const struct trace *trace, const char **reasons)
{
    rules_list_skipped(shard_of(trace, 0), reasons);
}

/* Old recorders wrote all threads into one file, and announced each with its pid. */
static bool is_interleaved(const struct inspector *inspector, int64_t tid)
{
    const struct inspected_thread *thread = map_find(&inspector->threads, (uint64_t)tid);
    const struct shard *shard = inspector->shard;
    return shard->version <= 2 ||
           (shard_may_interleave(shard, inspector->trace) && thread && thread->is_announced);
}

static void follow_thread(struct inspector *inspector, int64_t tid)
{
    if (tid == inspector->tid)
        return;
    if (shard_has(inspector->shard, FILE_CORE_SHARDED)) {
        choose_thread(inspector, tid);
    } else if (tid == inspector->shard->tid || is_interleaved(inspector, tid)) {
        choose_thread(inspector, tid);
        if (!inspector->thread->flow)
            inspector->thread->flow = memory_zeroed(1, sizeof(struct flow));
        inspector->flow = inspector->thread->flow;
    } else if (!inspector->has_foreign_tid) {
        /* The records are still taken for the shard's own, so nothing else fails because of it. */
        inspector->place.tid = inspector->tid;
        fault(inspector, CHECK_ONE_TID, NULL, "has records in its file that say they are %s's",
              text_thread(tid).text);
        inspector->has_foreign_tid = inspector->doubtful = true;
    }
}

static void stand_at(struct inspector *inspector, uint64_t record, uint64_t instruction,
                     int64_t tid)
{
    inspector->place = slicer_place(inspector->slicer, record, instruction);
    follow_thread(inspector, tid);
    inspector->place.tid = inspector->tid;
    inspector->thread->latest = inspector->place;
}

static void remember(struct flow *flow, const struct record *record)
{
    flow->history[1] = flow->history[0];
    flow->history[0] = *record;
}

static void take_instruction(struct inspector *inspector, const struct executed *instruction,
                             bool is_next)
{
    struct flow *flow = inspector->flow;
    flow->previous = flow->in_context = *instruction;
    flow->transfer = flow->stamp = (struct record){ 0 };
    flow->window_changed = flow->accesses_excused = false;
    flow->reads = flow->writes = 0;
    flow->since_sti = is_next && flow->since_sti > 0 ? flow->since_sti + 1 : 0;
    if (instruction->facts.flags & FACT_ENABLES_INTERRUPTS)
        flow->since_sti = 1;
    inspector->thread->has_instructions = true;
}

static struct executed executed_from(const struct inspector *inspector, struct record record,
                                     const struct annotated *entry)
{
    struct executed instruction = { record, entry->facts, in_kernel_region(inspector) };
    instruction.record.value = entry->target;
    if (entry->raw.type == TYPE_BUNDLE)
        instruction.facts.flags |= CODE_ENCODED; /* a bundle has no place for encodings */
    return instruction;
}

void inspector_stretch(struct inspector *inspector, const struct decoder *decoder,
                       const struct stretch *stretch)
{
    const struct raw *last = &stretch->last_instruction.raw;
    uint64_t late = (uint64_t)stretch->late_reads + stretch->late_writes;
    struct record record = {
        .number = decoder->record - late,
        .instruction = decoder->instruction,
        .tid = decoder->tid,
        .address = last->value,
        .timestamp = UNKNOWN,
        .class = RECORD_INSTRUCTION,
        .type = last->type,
        .size = last->size,
    };
    stand_at(inspector, decoder->record, decoder->instruction, decoder->tid);
    inspector->last_entry = (struct raw){ 0 };
    struct flow *flow = inspector->flow;
    if (stretch->fetched > 0 || stretch->non_fetched > 0) {
        struct executed instruction = executed_from(inspector, record, &stretch->last_instruction);
        calls_pop(inspector, stretch->returns);
        signals_skip_to(inspector, &instruction);
        take_instruction(inspector, &instruction, false);
    }
    flow->reads += stretch->late_reads;
    flow->writes += stretch->late_writes;
    /* The history is asked only whether it is some marker, so the instruction can stand for all. */
    flow->history[0] = flow->history[1] =
        is_some(&flow->previous.record) ? flow->previous.record : record;
}

void inspector_open_call(struct inspector *inspector, uint64_t return_address)
{
    calls_push(inspector, return_address);
}

/* As in a file that was written twice, or appended to itself. */
static void check_restart(struct inspector *inspector, const struct decoder *decoder)
{
    struct inspected_thread *thread = map_find(&inspector->threads, (uint64_t)decoder->tid);
    if (!thread || !thread->exited)
        return;
    thread->exited = false;
    inspector->place = thread->latest;
    fault(inspector, CHECK_DUPLICATE_TID, NULL,
          "starts again after its exit in %s, so it is counted twice",
          path_name(inspector->shard->container.path));
}

void inspector_hidden(struct inspector *inspector, const struct decoder *decoder, struct raw raw)
{
    inspector->last_entry = raw;
    if (raw.type == TYPE_THREAD && !shard_has(inspector->shard, FILE_CORE_SHARDED))
        check_restart(inspector, decoder);
    if (raw_is_marker(raw, MARKER_RECORD_ORDINAL)) {
        structure_check_ordinal(inspector, decoder, raw.value);
    } else if (raw.type == TYPE_PID) {
        struct inspected_thread *thread =
            map_obtain(&inspector->threads, (uint64_t)decoder->tid, NULL);
        thread->is_announced = true;
        choose_thread(inspector, inspector->tid); /* the map may have moved */
    } else if (raw.type == TYPE_THREAD && inspector->has_foreign_tid) {
        flow_clear(inspector->flow); /* the stranger's code leads nowhere */
    } else if (raw.type == TYPE_THREAD && shard_has(inspector->shard, FILE_CORE_SHARDED)) {
        /* Even the same thread may have run elsewhere meanwhile. */
        flow_clear(inspector->flow);
        inspector->episode.is_open = false;
        inspector->owes_switch_trace =
            decoder->tid != inspector->tid &&
            !(inspector->slicer->is_open && inspector->slicer->slice.flags & SLICE_THREAD_START);
    }
}

static void check_instruction(struct inspector *inspector, const struct executed *instruction)
{
    signals_check_instruction(inspector, instruction);
    flow_check_instruction(inspector, instruction);
    kernel_check_instruction(inspector, instruction);
    calls_check_instruction(inspector, instruction);
    data_check_instruction(inspector, instruction);
    take_instruction(inspector, instruction, true);
}

static void check_marker(struct inspector *inspector, const struct record *marker)
{
    struct flow *flow = inspector->flow;
    signals_check_marker(inspector, marker);
    if (marker->class == RECORD_TIMESTAMP)
        flow->stamp = *marker;
    if (marker->size == MARKER_WINDOW_ID && marker->value != inspector->thread->window) {
        inspector->thread->window = marker->value;
        flow->window_changed = flow->accesses_excused = true;
        flow->return_addresses.count = 0;
    }
}

/* DynamoRIO's reader gives a bundle's members the type of the record before it. */
static void check_bundle(struct inspector *inspector)
{
    const struct flow *flow = inspector->flow;
    const struct record *before = &flow->history[0];
    if (is_some(before) && (before->class != RECORD_INSTRUCTION || flow->reads + flow->writes > 0))
        fault(inspector, CHECK_BAD_RECORD, NULL,
              "has a bundle that follows no instruction in %s, which DynamoRIO's reader refuses",
              path_name(inspector->shard->container.path));
}

void inspector_record(struct inspector *inspector, const struct record *record,
                      const struct annotated *entry)
{
    inspector->last_entry = entry->raw;
    if (record->type == TYPE_MARKER && record->size < MARKER_KIND_COUNT)
        inspector->markers_seen |= UINT64_C(1) << record->size;
    /* Idle markers and a core's stand-in header are nobody's, and copies say nothing. */
    bool is_copy =
        is_marker_in(record, KIND(TIMESTAMP) | KIND(CPU_ID)) && record->class == RECORD_EVENT;
    if (is_copy || (record->tid == NO_ID && record->class != RECORD_INVALID &&
                    !record_is_marker(record, MARKER_CHUNK_FOOTER)))
        return;
    stand_at(inspector, record->number, record->instruction, record->tid);
    if (record->class == RECORD_INVALID) {
        fault(inspector, CHECK_BAD_RECORD, NULL,
              "has a record that is not valid in %s: its type is %" PRIu64 "%s",
              path_name(inspector->shard->container.path), record->size,
              record->size == TYPE_HARDWARE_PREFETCH
                  ? ", a hardware prefetch, which DynamoRIO's reader refuses"
                  : "");
        flow_clear(inspector->flow); /* it may have been anything */
        return;
    }
    if (raw_is_zeros(entry->raw)) {
        /* The entry in which the zeros begin may have failed a check, but that is not their cause.
         */
        inspector->episode.is_open = false;
        fault(inspector, CHECK_BAD_RECORD, NULL, "has a record that is all zeros in %s",
              path_name(inspector->shard->container.path));
        flow_clear(inspector->flow);
        inspector->doubtful = true;
        return;
    }
    if (entry->raw.type == TYPE_BUNDLE)
        check_bundle(inspector);
    if (record->type == TYPE_MARKER)
        regdeps_check_marker(inspector, record);
    structure_check_record(inspector, record);
    if (record_is_marker(record, MARKER_CHUNK_FOOTER))
        return; /* where a chunk ends must make no difference to anything else */

    kernel_check_record(inspector, record);
    calls_check_record(inspector, record);
    if (record->class == RECORD_INSTRUCTION) {
        struct executed instruction = executed_from(inspector, *record, entry);
        check_instruction(inspector, &instruction);
    } else if (record->class == RECORD_DATA) {
        data_check_access(inspector, record);
    } else if (record->type == TYPE_MARKER) {
        check_marker(inspector, record);
    } else {
        data_check_complete(inspector);
    }
    remember(inspector->flow, record);
}

static void forget_across_hole(struct inspector *inspector)
{
    for (size_t i = 0; i < inspector->threads.count; i++) {
        struct inspected_thread *thread = map_value(&inspector->threads, i);
        thread->stamp = (struct record){ 0 };
        thread->instruction_count = 0;
        if (thread->flow)
            flow_clear(thread->flow);
    }
    inspector->call_region = inspector->switch_region = (struct region){ 0 };
    inspector->next_chunk = inspector->part + 1;
    inspector->has_foreign_tid = false;
}

void inspector_end_part(struct inspector *inspector, const struct decoder *decoder,
                        const struct ending *ending)
{
    damage_end_part(inspector, decoder, ending);
    if (inspector->end_is_lost)
        forget_across_hole(inspector);
    inspector->part++;
    inspector->records_before_part = decoder->record;
    inspector->findings_before_part = inspector->findings.count;
    inspector->faults_in_part = 0;
}

void inspector_end_shard(struct inspector *inspector, const struct decoder *decoder)
{
    if (!inspector->end_is_lost) {
        kernel_check_templates(inspector);
        damage_end_shard(inspector, decoder);
    }
    faults_end_shard(inspector);
}

bool inspector_has_doubts(const struct inspector *inspector)
{
    return inspector->faults_in_part > 0;
}

const struct findings *inspector_results(const struct inspector *inspector, struct summary *summary)
{
    summary->damaged = inspector->damaged;
    for (size_t i = 0; i < inspector->findings.count; i++)
        summary->damaged |= check_is_damage(inspector->findings.items[i].check);
    summary->doubtful = inspector->doubtful;
    return &inspector->findings;
}
