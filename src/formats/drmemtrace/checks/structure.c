/* A shard's headers, time, chunks and end. */
#include "inspection.h"

enum {
    TOLERATED_SETBACK_NS = 10000, /* two cpus' clocks can differ by this much */
    PAGE_OFFSET_MASK = 0xfff,
};

static void check_time_order(struct inspector *inspector, const struct record *stamp)
{
    struct inspected_thread *thread = inspector->thread;
    /* All ones means "none" only on a core. The timeline leaves it out everywhere. */
    bool is_last_of_all =
        stamp->value == UNKNOWN && !shard_has(inspector->shard, FILE_CORE_SHARDED);
    uint64_t now = is_last_of_all ? UNKNOWN - 1 : inspector->place.time;
    if (is_some(&thread->stamp) && now < thread->stamp_time) {
        uint64_t setback_ns = clock_elapsed_ns(&inspector->trace->clock, now, thread->stamp_time);
        fault_with_severity(inspector, CHECK_TIME_ORDER,
                            setback_ns <= TOLERATED_SETBACK_NS ? SEVERITY_WARNING : SEVERITY_ERROR,
                            &thread->stamp,
                            "goes back in time by %s: timestamp %" PRIu64 " follows %" PRIu64,
                            text_duration(setback_ns).text, stamp->value, thread->stamp.value);
        inspector->doubtful = true;
    }
    thread->stamp = *stamp;
    thread->stamp_time = now;
    thread->stamp_is_unused = true;
}

static void check_cpu_has_stamp(struct inspector *inspector)
{
    struct inspected_thread *thread = inspector->thread;
    if (!thread->stamp_is_unused && is_some(&inspector->flow->history[0])) {
        fault(
            inspector, CHECK_CPU_WITHOUT_TIMESTAMP, &thread->stamp,
            "has a CPU_ID marker with no timestamp of its own, so when it was on cpu %s is unknown",
            text_id(inspector->place.cpu).text);
        inspector->doubtful = true;
    }
    thread->stamp_is_unused = false;
}

static void require_marker(struct inspector *inspector, enum check check, uint64_t kind,
                           const char *name)
{
    if (!(inspector->markers_seen & kind) && !inspector->damaged)
        fault(inspector, check, NULL, "exits without ever having had %s marker", name);
}

static void check_exit(struct inspector *inspector)
{
    const struct slicer *slicer = inspector->slicer;
    /* A core sees all of a thread only if its header and its exit share a turn. */
    bool seen_whole = !shard_has(inspector->shard, FILE_CORE_SHARDED) ||
                      slicer->slice.flags & SLICE_THREAD_START ||
                      (slicer->turn_time == 0 && !(slicer->slice.flags & SLICE_TURN));
    inspector->thread->exited = true;
    if (!inspector->thread->has_instructions && seen_whole && !inspector->damaged)
        fault(inspector, CHECK_THREAD_HAS_INSTR, NULL,
              "has no instructions: it exits before it has run any, and a replay has nothing to "
              "schedule its markers by");
    require_marker(inspector, CHECK_HAS_LINE_SIZE, KIND(CACHE_LINE_SIZE), "a cache line size");
    require_marker(inspector, CHECK_HAS_PAGE_SIZE, KIND(PAGE_SIZE), "a page size");
    require_marker(inspector, CHECK_HAS_ICOUNT, KIND(INSTRUCTION_COUNT), "an instruction count");
    require_marker(inspector, CHECK_HAS_ENDPOINT, KIND(FILTER_ENDPOINT), "a filter endpoint");
}

bool structure_check_exits(struct inspector *inspector)
{
    bool lacks_exit = false;
    for (size_t i = 0; i < inspector->threads.count && !inspector->skipped[CHECK_HAS_EXIT]; i++) {
        const struct inspected_thread *thread = map_value(&inspector->threads, i);
        if (thread->exited || thread->latest.record == 0)
            continue;
        lacks_exit = true;
        inspector->place = thread->latest;
        fault(inspector, CHECK_HAS_EXIT, NULL, "has no exit record: it stops at record %s%s",
              text_count(thread->latest.record).text,
              inspector->last_entry.type == TYPE_FOOTER
                  ? ""
                  : ", with no footer either, so its file is cut short");
    }
    return lacks_exit;
}

void structure_check_ordinal(struct inspector *inspector, const struct decoder *decoder,
                             uint64_t claimed)
{
    /* Once a count is off, all later ones are off by as much, and that is no news. */
    uint64_t error = claimed - decoder->record;
    /* A core that began idle shows its chunks' copies, which the writer does not count. */
    bool is_comparable = !inspector->damaged && inspector->shard->chunk_instructions > 0;
    inspector->part_starts_amiss = error != inspector->ordinal_error && is_comparable;
    inspector->part_start = slicer_place(inspector->slicer, decoder->record, decoder->instruction);
    if (inspector->part_starts_amiss && !blame_earlier_fault(inspector)) {
        inspector->place = inspector->part_start;
        fault(inspector, CHECK_RECORD_ORDINAL, NULL,
              "has %s before chunk %" PRIu32 ", but that chunk's RECORD_ORDINAL says %s",
              text_counted(decoder->record, "record").text, inspector->part,
              text_count(claimed).text);
    }
    /* The chunk's first instruction need not follow from the last before it, either. */
    if (inspector->part_starts_amiss)
        inspector->episode.instruction = decoder->instruction;
    inspector->ordinal_error = error;
}

/* Both ends of the chunk say that it is out of place, and that explains whatever failed in it. */
static void report_stray_chunk(struct inspector *inspector, const struct record *footer)
{
    struct place end = inspector->place;
    faults_withdraw_part(inspector);
    inspector->place = inspector->part_start;
    fault(inspector, CHECK_CHUNK_ORDER, footer,
          "goes on with chunk %" PRIu64 " where chunk %" PRIu64 " should come", footer->value,
          inspector->next_chunk);
    inspector->place = end;
    inspector->doubtful = true;
}

static void check_chunk(struct inspector *inspector, const struct record *footer)
{
    uint64_t quota = inspector->shard->chunk_instructions;
    if (footer->value != inspector->next_chunk && inspector->part_starts_amiss)
        report_stray_chunk(inspector, footer);
    else if (footer->value != inspector->next_chunk && !blame_earlier_fault(inspector))
        fault(inspector, CHECK_CHUNK_ORDER, NULL,
              "ends chunk %" PRIu64 " where chunk %" PRIu64 " should end", footer->value,
              inspector->next_chunk);
    inspector->next_chunk = footer->value + 1;

    /* A core that began idle has no header of its own to give the size. */
    if (quota == 0 && !shard_has(inspector->shard, FILE_CORE_SHARDED))
        fault(inspector, CHECK_CHUNK_SIZE, NULL,
              "ends a chunk, but its header gives no chunk size");
    uint64_t error = quota > 0 ? footer->instruction % quota : 0;
    if (error != inspector->chunk_error && error != 0 && !blame_earlier_fault(inspector))
        fault(inspector, CHECK_CHUNK_SIZE, NULL,
              "ends a chunk after instruction %s, which is no multiple of the chunk size, %s",
              text_count(footer->instruction).text, text_count(quota).text);
    inspector->chunk_error = error;
}

static void check_vector_length(struct inspector *inspector, uint64_t bytes)
{
    if (!shard_has(inspector->shard, FILE_AARCH64 | FILE_REGDEPS))
        fault(inspector, CHECK_VECTOR_LENGTH, NULL,
              "has a vector length marker, which only AArch64 traces have");
    else if (bytes == 0 || bytes > 256 || bytes % 16 != 0)
        fault(inspector, CHECK_VECTOR_LENGTH, NULL,
              "has a vector length of %" PRIu64 " bytes, not a multiple of 16 up to 256", bytes);
}

static void check_marker(struct inspector *inspector, const struct record *marker)
{
    const uint64_t exclusive = FILE_WHOLE_SYSTEM | FILE_KERNEL_SYSCALLS;
    switch (marker->size) {
    case MARKER_FILETYPE:
        if ((marker->value & exclusive) == exclusive)
            fault(inspector, CHECK_FILETYPE_EXCLUSIVE, NULL,
                  "has file type 0x%" PRIx64
                  ", which says both whole-system and kernel code for each call",
                  marker->value);
        break;
    case MARKER_INSTRUCTION_COUNT:
        if (marker->value < inspector->thread->instruction_count)
            fault(inspector, CHECK_ICOUNT_ORDER, NULL,
                  "has an instruction count of %s after one of %s", text_count(marker->value).text,
                  text_count(inspector->thread->instruction_count).text);
        inspector->thread->instruction_count = marker->value;
        break;
    case MARKER_FILTER_ENDPOINT:
        if (!shard_has(inspector->shard, FILE_BIMODAL))
            fault(inspector, CHECK_ENDPOINT_FILETYPE, NULL,
                  "has a filter endpoint, but its file type promises no filtered warm-up");
        break;
    case MARKER_KERNEL_EVENT_RAW:
        fault(inspector, CHECK_NO_RAW_MARKER, NULL,
              "has a raw kernel event marker, which the converter should have replaced");
        break;
    case MARKER_VECTOR_LENGTH:
        check_vector_length(inspector, marker->value);
        break;
    case MARKER_CHUNK_FOOTER:
        check_chunk(inspector, marker);
        break;
    default:
        break;
    }
}

static void check_address_pair(struct inspector *inspector, const struct record *physical,
                               const struct record *record)
{
    if (!record_is_marker(record, MARKER_VIRTUAL_ADDRESS))
        fault(inspector, CHECK_PHYS_PAIR, physical,
              "has a physical address marker that its virtual address does not follow");
    else if ((physical->value ^ record->value) & PAGE_OFFSET_MASK)
        fault(inspector, CHECK_PHYS_OFFSET, physical,
              "maps virtual address 0x%" PRIx64 " to physical 0x%" PRIx64
              ", at another offset in its page",
              record->value, physical->value);
}

void structure_check_record(struct inspector *inspector, const struct record *record)
{
    const struct record *before = &inspector->flow->history[0];
    if (record_is_marker(before, MARKER_PHYSICAL_ADDRESS) &&
        !record_is_marker(record, MARKER_CHUNK_FOOTER))
        check_address_pair(inspector, before, record);
    if (record->class == RECORD_TIMESTAMP)
        check_time_order(inspector, record);
    else if (record->class == RECORD_CPU)
        check_cpu_has_stamp(inspector);
    else if (record->type == TYPE_THREAD_EXIT)
        check_exit(inspector);
    else if (record->type == TYPE_MARKER)
        check_marker(inspector, record);
}
