#include "stitcher.h"

#include <pthread.h>
#include <stdlib.h>

#include "../headcount.h"
#include "annex.h"
#include "drmemtrace.h"
#include "inspector.h"
#include "tally.h"
#include "waypoints.h"

struct part {
    struct table *backlog;
    struct ending *ending; /* once it is skimmed, until it is followed to its end */
    struct pc_set *pcs;    /* likewise */
};

/* The state machine. It exists only while its shard is being scanned. */
struct follower {
    struct decoder decoder;
    struct slicer slicer;
    struct inspector *inspector;
    struct tally tally;
    struct headcount headcount;
    uint64_t waypoint_record; /* of the latest checkpoint */
    bool is_suspect;          /* the part at hand failed its checksum */
    bool is_astray; /* and has shown it, so its threads, times and cpus are not believed */
};

struct stitcher {
    pthread_mutex_t lock;
    struct part *parts;
    uint32_t part_count;
    uint32_t current; /* the first that has not been followed to its end */
    struct follower *follower;
};

struct stitcher *stitcher_new(const struct shard *shard)
{
    struct stitcher *stitcher = memory_zeroed(1, sizeof *stitcher);
    pthread_mutex_init(&stitcher->lock, NULL);
    stitcher->part_count = (uint32_t)shard->container.members.count;
    stitcher->parts = memory_zeroed(stitcher->part_count, sizeof *stitcher->parts);

    return stitcher;
}

static struct follower *follower_new(const struct trace *trace, uint32_t stream,
                                     struct index *index)
{
    struct follower *follower = memory_zeroed(1, sizeof *follower);
    follower->decoder = decoder_start(shard_of(trace, stream));
    slicer_start(&follower->slicer, trace, stream, index);
    follower->inspector = inspector_new(trace, &follower->slicer);
    return follower;
}

static void follower_free(struct follower *follower)
{
    if (!follower)
        return;
    slicer_clear(&follower->slicer);
    inspector_free(follower->inspector);
    pc_set_clear(&follower->tally.pcs);
    headcount_clear(&follower->headcount);
    free(follower);
}

static void part_clear(struct part *part)
{
    if (part->pcs)
        pc_set_clear(part->pcs);
    table_free(part->backlog);
    free(part->pcs);
    free(part->ending);
    *part = (struct part){ 0 };
}

void stitcher_free(struct stitcher *stitcher)
{
    if (!stitcher)
        return;
    for (uint32_t i = 0; i < stitcher->part_count; i++)
        part_clear(&stitcher->parts[i]);
    follower_free(stitcher->follower);
    pthread_mutex_destroy(&stitcher->lock);
    free(stitcher->parts);
    free(stitcher);
}

static void follow_stretch(struct follower *follower, const struct stretch *stretch)
{
    struct decoder *decoder = &follower->decoder;
    uint64_t instructions = (uint64_t)stretch->fetched + stretch->non_fetched;
    uint64_t records = instructions + stretch->loads + stretch->stores + stretch->prefetches;
    tally_stretch(&follower->tally, stretch);
    if (records == 0)
        return;
    struct decoder before = *decoder;
    before.tid = follower->is_astray ? follower->slicer.slice.tid : before.tid;
    slicer_plain(&follower->slicer, &before, stretch);
    decoder->record += records;
    decoder->instruction += stretch->fetched;
    if (instructions > 0)
        decoder_note_instruction(decoder, stretch->last_instruction.raw);
    if (!follower->is_astray)
        inspector_stretch(follower->inspector, decoder, stretch);
}

/* One wild value in corrupt data would add a thread, a cpu or a century to the timeline. */
static bool is_wild(const struct follower *follower, struct raw raw)
{
    const struct slicer *slicer = &follower->slicer;
    uint64_t latest = clock_timestamp(slicer->clock, slicer->latest_time);
    if (raw.type == TYPE_THREAD || raw.type == TYPE_THREAD_EXIT)
        return (int64_t)raw.value != slicer->shard->tid;
    if (raw_is_marker(raw, MARKER_TIMESTAMP))
        return latest != UNKNOWN &&
               greater(raw.value, latest) - lesser(raw.value, latest) > UINT32_MAX;
    return raw_is_marker(raw, MARKER_CPU_ID) && id_from_value(raw.value) != NO_ID &&
           raw.value > UINT16_MAX;
}

static void follow_entry(struct follower *follower, const struct event *event)
{
    struct record record;
    if (!decoder_take(&follower->decoder, event->entry.raw, &record)) {
        if (follower->is_astray)
            return;
        slicer_hidden(&follower->slicer, event->entry.raw);
        inspector_hidden(follower->inspector, &follower->decoder, event->entry.raw);
        return;
    }
    tally_record(&follower->tally, &record, event->repeats);
    if (follower->is_astray) {
        slicer_garbled(&follower->slicer, &record);
        return;
    }
    slicer_record(&follower->slicer, &record, &event->entry);
    inspector_record(follower->inspector, &record, &event->entry);
}

static bool is_past_limit(const struct follower *follower)
{
    return *follower->headcount.excess.text;
}

static bool admit(struct follower *follower, struct raw raw)
{
    bool names_thread = raw.type == TYPE_THREAD || raw.type == TYPE_THREAD_EXIT;
    bool names_cpu = raw_is_marker(raw, MARKER_CPU_ID);
    if (follower->decoder.instruction > MAX_INSTRUCTIONS)
        follower->headcount.excess = limit_passed(MAX_INSTRUCTIONS, "instructions");
    return follower->is_astray || (!names_thread && !names_cpu)
               ? !is_past_limit(follower)
               : headcount_admit(&follower->headcount, names_thread ? (int64_t)raw.value : NO_ID,
                                 names_cpu ? id_from_value(raw.value) : NO_ID);
}

static void follow(struct follower *follower, const struct event *event)
{
    if (is_past_limit(follower))
        return;
    follow_stretch(follower, &event->before);
    if (event->kind == EVENT_OPEN_CALL)
        inspector_open_call(follower->inspector, event->entry.raw.value);
    if (event->kind != EVENT_ENTRY)
        return;
    follower->is_astray |= follower->is_suspect && (inspector_has_doubts(follower->inspector) ||
                                                    is_wild(follower, event->entry.raw));
    if (!admit(follower, event->entry.raw))
        return;
    do
        follow_entry(follower, event);
    while (decoder_has_more(&follower->decoder));
    follower->decoder.record += event->repeats - 1;
}

static void follow_backlog(struct follower *follower, struct part *part)
{
    for (uint64_t i = 0; i < table_count(part->backlog); i++) {
        struct event event = event_at(part->backlog, i);
        follow(follower, &event);
    }
}

static void publish(const struct follower *follower, bool done)
{
    const struct slicer *slicer = &follower->slicer;
    struct summary summary = {
        .records = follower->decoder.record,
        .instructions = follower->decoder.instruction,
        .done = done,
        .mixed = slicer_is_mixed(slicer),
    };
    uint64_t counts[MAX_COUNTERS] = { 0 };
    if (done) {
        tally_finish(&follower->tally, slicer->shard, counts);
        summary.counts = counts;
    }
    const struct findings *findings = inspector_results(follower->inspector, &summary);
    index_publish(slicer->index, slicer->stream, &summary, findings);
}

static void leave_waypoint(struct follower *follower, struct skim *skim,
                           const struct blocks *blocks)
{
    /* After an instruction, the entries that the skim kept to itself no longer matter. */
    struct raw last = blocks_last_entry(blocks);
    if (follower->decoder.record - follower->waypoint_record < WAYPOINT_SPACING_RECORDS ||
        !type_in(last.type, TYPES_INSTRUCTION) || last.size == 0 || skim->branch_target != 0)
        return;
    struct checkpoint checkpoint = { .decoder = follower->decoder,
                                     .invalid_entries = blocks->invalid_entries,
                                     .bookmark = source_bookmark(blocks->source),
                                     .offset = blocks->offset + blocks->size };
    if (checkpoint.bookmark)
        waypoints_add_checkpoint(skim->shard->waypoints, &checkpoint, skim->passed.items,
                                 skim->passed.count, index_pager(follower->slicer.index));
    skim->passed.count = 0;
    free(checkpoint.bookmark);
    follower->waypoint_record = follower->decoder.record;
}

static void deliver(struct stitcher *stitcher, uint32_t number, struct skim *skim,
                    const struct blocks *blocks)
{
    struct follower *follower = stitcher->follower;
    struct part *part = &stitcher->parts[number];
    /* A zip member is short enough to wait for its checksum. */
    if (number != stitcher->current || follower->slicer.shard->container.is_zip) {
        if (!part->backlog)
            part->backlog = table_new(index_pager(follower->slicer.index), sizeof(struct event));
        table_write(part->backlog, table_count(part->backlog), skim->events.count,
                    skim->events.items);
        return;
    }
    for (size_t i = 0; i < skim->events.count; i++)
        follow(follower, &skim->events.items[i]);
    leave_waypoint(follower, skim, blocks);
    publish(follower, false);
}

static void finish_shard(struct stitcher *stitcher, const struct trace *trace)
{
    struct follower *follower = stitcher->follower;
    inspector_end_shard(follower->inspector, &follower->decoder);
    slicer_close(&follower->slicer);
    publish(follower, true);
    annex_write(index_annex(follower->slicer.index, follower->slicer.stream),
                follower->slicer.shard, &follower->tally.pcs);
    drmemtrace_add_pcs(trace, &follower->tally.pcs);
    follower_free(follower);
    stitcher->follower = NULL;
}

/* Follows every part that is skimmed and has no unfinished part before it. */
static void catch_up(struct stitcher *stitcher, const struct trace *trace)
{
    struct follower *follower = stitcher->follower;
    for (struct part *part; (part = &stitcher->parts[stitcher->current])->ending;) {
        uint32_t next = stitcher->current + 1;
        /* How much of a part after a limit was skimmed depends on the workers' timing. */
        if (!is_past_limit(follower))
            pc_set_move(&follower->tally.pcs, part->pcs);
        follower->is_suspect = part->ending->fault == CHECK_MEMBER_CRC;
        follow_backlog(follower, part);
        follower->is_suspect = follower->is_astray = false;
        if (is_past_limit(follower))
            *part->ending = (struct ending){ CHECK_PAST_LIMIT, follower->headcount.excess };
        inspector_end_part(follower->inspector, &follower->decoder, part->ending);
        bool damaged = !ending_is_whole(part->ending);
        part_clear(part);
        if (next == stitcher->part_count) {
            finish_shard(stitcher, trace);
            return;
        }
        if (damaged) {
            slicer_close(&follower->slicer);
            decoder_lose_track(&follower->decoder, follower->slicer.shard, next);
        }
        waypoints_add_part(follower->slicer.shard->waypoints, next, follower->decoder);
        stitcher->current = next;
        publish(follower, false);
    }
}

void stitcher_scan(const struct trace *trace, uint32_t stream, uint32_t part, struct index *index)
{
    const struct shard *shard = shard_of(trace, stream);
    struct stitcher *stitcher = shard->stitcher;
    pthread_mutex_lock(&stitcher->lock);
    if (!stitcher->follower)
        stitcher->follower = follower_new(trace, stream, index);
    pthread_mutex_unlock(&stitcher->lock);

    struct skim skim;
    /* A short part is done before many phrases would pay. */
    skim_start(&skim, shard,
               lesser(capped_product(shard->container.members.items[part].packed_size, 16),
                      index_worker_bytes(index) / 2));
    struct blocks blocks;
    blocks_open(&blocks, shard, source_open(&shard->container, part), 0);
    bool wanted = true;
    bool is_in_vain = false;
    for (uint64_t reported = 0; wanted && !is_in_vain && blocks_next(&blocks);) {
        skim_block(&skim, &blocks);
        pthread_mutex_lock(&stitcher->lock);
        deliver(stitcher, part, &skim, &blocks);
        is_in_vain = is_past_limit(stitcher->follower);
        pthread_mutex_unlock(&stitcher->lock);
        index_report_need(index, skim_bytes(&skim) + BLOCK_BYTES + source_bytes(blocks.source));
        wanted = index_advance(index, source_progress(blocks.source) - reported);
        reported = source_progress(blocks.source);
    }
    if (wanted) {
        struct ending *ending = memory_zeroed(1, sizeof *ending);
        *ending = blocks_ending(&blocks);
        struct pc_set *pcs = memory_zeroed(1, sizeof *pcs);
        pc_set_move(pcs, &skim.pcs);
        pthread_mutex_lock(&stitcher->lock);
        stitcher->parts[part].pcs = pcs;
        stitcher->parts[part].ending = ending;
        catch_up(stitcher, trace);
        pthread_mutex_unlock(&stitcher->lock);
    }
    blocks_close(&blocks);
    skim_clear(&skim);
}
