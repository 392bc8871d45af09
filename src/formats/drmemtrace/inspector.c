#include "inspector.h"

#include <inttypes.h>

#include "weft/path.h"

enum {
    TOLERATED_SETBACK_NS = 10000 /* two cpus' clocks can differ by this much */
};

struct thread_state {
    struct place latest;
    struct place stamp;
    uint64_t instructions;
    bool stamp_is_unused; /* by a CPU_ID marker */
    bool exited;
};

void inspector_start(struct inspector *inspector, const struct slicer *slicer)
{
    *inspector = (struct inspector){
        .shard = slicer->shard,
        .slicer = slicer,
        .threads.value_size = sizeof(struct thread_state),
    };
}

void inspector_clear(struct inspector *inspector)
{
    findings_clear(&inspector->findings);
    map_clear(&inspector->threads);
}

static struct thread_state *visit(struct inspector *inspector, uint64_t record,
                                  uint64_t instruction)
{
    struct place place = slicer_place(inspector->slicer, record, instruction);
    bool added;
    struct thread_state *thread = map_obtain(&inspector->threads, (uint64_t)place.tid, &added);
    if (added)
        thread->stamp = place_nowhere();
    thread->latest = place;
    return thread;
}

void inspector_plain(struct inspector *inspector, const struct decoder *decoder, uint64_t fetched)
{
    visit(inspector, decoder->record, decoder->instruction)->instructions += fetched;
    inspector->last_entry = (struct raw){ 0 };
}

void inspector_entry(struct inspector *inspector, struct raw raw)
{
    inspector->last_entry = raw;
}

static void check_time_order(struct inspector *inspector, struct thread_state *thread)
{
    struct place now = thread->latest;
    struct place before = thread->stamp;
    thread->stamp = now;
    thread->stamp_is_unused = true;
    if (before.time == UNKNOWN || now.time >= before.time)
        return;
    uint64_t setback_ns = clock_elapsed_ns(inspector->slicer->clock, now.time, before.time);
    struct finding finding = finding_at(CHECK_TIME_ORDER, now);
    finding.other = before;
    finding.severity = setback_ns <= TOLERATED_SETBACK_NS ? SEVERITY_WARNING : SEVERITY_ERROR;
    findings_fold(
        &inspector->findings, 0, finding,
        "%s's time runs backwards by %s: timestamp %" PRIu64 " follows %" PRIu64 " at record %s",
        text_thread(now.tid).text, text_duration(setback_ns).text,
        clock_timestamp(inspector->slicer->clock, now.time),
        clock_timestamp(inspector->slicer->clock, before.time), text_count(before.record).text);
    inspector->doubtful = true;
}

static void check_cpu_has_stamp(struct inspector *inspector, struct thread_state *thread)
{
    if (!thread->stamp_is_unused) {
        struct finding finding = finding_at(CHECK_CPU_WITHOUT_TIMESTAMP, thread->latest);
        finding.other = thread->stamp;
        findings_fold(&inspector->findings, 0, finding,
                      "%s has a CPU_ID marker with no timestamp before it, so the time at which it "
                      "was on cpu %s is unknown",
                      text_thread(thread->latest.tid).text, text_id(thread->latest.cpu).text);
        inspector->doubtful = true;
    }
    thread->stamp_is_unused = false;
}

static void check_has_instructions(struct inspector *inspector, struct thread_state *thread)
{
    const struct slice *slice = &inspector->slicer->slice;
    /* A core sees all of a thread only if its header and its exit share a turn. */
    bool seen_whole = !shard_has(inspector->shard, FILE_CORE_SHARDED) ||
                      (inspector->slicer->turn_time == 0 && !(slice->flags & SLICE_TURN)) ||
                      slice->flags & SLICE_THREAD_START;
    thread->exited = true;
    if (thread->instructions > 0 || !seen_whole || inspector->damaged ||
        shard_has(inspector->shard, FILE_FILTERED | FILE_IFILTERED | FILE_TEMPLATES))
        return;
    findings_fold(&inspector->findings, 0, finding_at(CHECK_THREAD_HAS_INSTR, thread->latest),
                  "%s has no instructions: it exits before it has run any, and a replay has "
                  "nothing to schedule its markers by",
                  text_thread(thread->latest.tid).text);
}

void inspector_record(struct inspector *inspector, const struct record *record)
{
    /* The markers before a THREAD entry are not yet known to be that thread's. */
    if (record->class != RECORD_INVALID && (record->tid == NO_ID || inspector->slicer->in_header))
        return;
    struct thread_state *thread = visit(inspector, record->number, record->instruction);
    if (record->class == RECORD_INSTRUCTION)
        thread->instructions++;
    else if (record->class == RECORD_TIMESTAMP)
        check_time_order(inspector, thread);
    else if (record->class == RECORD_CPU)
        check_cpu_has_stamp(inspector, thread);
    else if (record->type == TYPE_THREAD_EXIT)
        check_has_instructions(inspector, thread);
    else if (record->class == RECORD_INVALID)
        findings_fold(&inspector->findings, 0, finding_at(CHECK_BAD_RECORD, thread->latest),
                      "%s: record %s is not valid: its type is %" PRIu64,
                      path_name(inspector->shard->container.path), text_count(record->number).text,
                      record->size);
}

/* What was found in data that failed its checksum says nothing about the trace. */
static uint64_t withdraw_findings_of_part(struct inspector *inspector)
{
    uint64_t withdrawn = 0;
    for (size_t i = inspector->findings_before_part; i < inspector->findings.count; i++)
        withdrawn += inspector->findings.items[i].count;
    findings_truncate(&inspector->findings, inspector->findings_before_part);
    return withdrawn;
}

static void report_damage(struct inspector *inspector, const struct decoder *decoder, uint32_t part,
                          const struct ending *ending)
{
    static const enum check checks[] = {
        [ENDING_CUT] = CHECK_CUT_FILE,
        [ENDING_CORRUPT] = CHECK_MEMBER_CRC,
        [ENDING_GARBAGE] = CHECK_BAD_RECORD,
        [ENDING_UNREADABLE] = CHECK_UNREADABLE_FILE,
    };
    struct place place = slicer_place(inspector->slicer, decoder->record, decoder->instruction);
    struct finding finding = finding_at(checks[ending->kind], place);
    if (ending->kind == ENDING_CORRUPT || ending->kind == ENDING_GARBAGE)
        finding.consequences = withdraw_findings_of_part(inspector);
    findings_fold(&inspector->findings, 0, finding, "%s: %s; %s up to record %s",
                  shard_part_name(inspector->shard, part).text, ending->cause.text,
                  ending->kind == ENDING_CORRUPT ? "its records are suspect" : "it is readable",
                  text_count(decoder->record).text);
    inspector->damaged = inspector->doubtful = true;
    for (size_t i = 0; i < inspector->threads.count; i++) {
        struct thread_state *thread = map_value(&inspector->threads, i);
        thread->stamp = place_nowhere();
    }
}

void inspector_end_part(struct inspector *inspector, const struct decoder *decoder, uint32_t part,
                        const struct ending *ending)
{
    const struct container *container = &inspector->shard->container;
    bool is_last = part + 1 == container->members.count;
    bool ends_chunk = raw_is_marker(inspector->last_entry, MARKER_CHUNK_FOOTER);
    struct ending cut = { .kind = ENDING_CUT };

    if (ending->kind == ENDING_WHOLE) {
        if (is_last && container->recovered)
            cut.cause = text_sentence("the zip is cut short at byte %s, and has no directory",
                                      text_count(container->size).text);
        else if (is_last && ends_chunk)
            cut.cause = text_sentence("the chunk that should follow it is missing");
        else if (!is_last && !ends_chunk && inspector->last_entry.type != TYPE_FOOTER)
            cut.cause = text_sentence("it ends without a chunk footer");
        ending = *cut.cause.text ? &cut : ending;
    }
    if (ending->kind != ENDING_WHOLE)
        report_damage(inspector, decoder, part, ending);
    inspector->end_is_lost = ending->kind != ENDING_WHOLE;
    inspector->findings_before_part = inspector->findings.count;
}

void inspector_end_shard(struct inspector *inspector, const struct decoder *decoder)
{
    if (inspector->end_is_lost)
        return;
    bool has_footer = inspector->last_entry.type == TYPE_FOOTER;
    bool explained = has_footer;
    for (size_t i = 0; i < inspector->threads.count; i++) {
        const struct thread_state *thread = map_value(&inspector->threads, i);
        /* A simulation may stop before its threads do. */
        if (thread->exited || shard_has(inspector->shard, FILE_CORE_SHARDED))
            continue;
        findings_fold(&inspector->findings, 0, finding_at(CHECK_HAS_EXIT, thread->latest),
                      "%s has no exit record: it stops at record %s%s",
                      text_thread(thread->latest.tid).text, text_count(thread->latest.record).text,
                      has_footer ? "" : ", with no footer either, so its file may be cut short");
        explained = true;
    }
    if (!explained) {
        struct ending cut = { ENDING_CUT, text_sentence("it ends without a footer") };
        report_damage(inspector, decoder, (uint32_t)inspector->shard->container.members.count - 1,
                      &cut);
    }
    inspector->damaged |= !has_footer;
    inspector->doubtful |= !has_footer;
}

void inspector_list_skipped(const struct trace *trace, const char **reasons)
{
    const struct shard *shard = shard_of(trace, 0);
    if (shard_has(shard, FILE_CORE_SHARDED))
        reasons[CHECK_HAS_EXIT] = "a simulation may stop before its threads do";
    if (shard_has(shard, FILE_FILTERED | FILE_IFILTERED | FILE_TEMPLATES))
        reasons[CHECK_THREAD_HAS_INSTR] = "the trace need not hold every instruction";
}
