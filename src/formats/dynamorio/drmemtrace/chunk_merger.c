#include "chunk_merger.h"

#include <pthread.h>
#include <stdlib.h>

#include "../../id_limits.h"
#include "basic_counts.h"
#include "cache_extra.h"
#include "checker.h"
#include "drmemtrace.h"
#include "scan_seek_points.h"
#include "weft/model/limits.h"

struct part {
    struct table *backlog;
    struct ending *ending; /* once it is skimmed, until it is followed to its end */
    struct pc_set *pcs;    /* likewise */
};

/* The state machine. It exists only while its shard is being scanned. */
struct shard_state {
    struct decoder decoder;
    struct indexer indexer;
    struct checker *checker;
    struct basic_counts basic_counts;
    struct id_limits id_limits;
    uint64_t scan_point_record; /* of the latest seek point */
    bool is_suspect;            /* the part at hand failed its checksum */
    bool is_astray; /* and has shown it, so its threads, times and cpus are not believed */
};

struct chunk_merger {
    pthread_mutex_t lock;
    struct part *parts;
    uint32_t part_count;
    uint32_t current; /* the first that has not been followed to its end */
    struct shard_state *shard_state;
};

struct chunk_merger *chunk_merger_new(const struct shard *shard)
{
    struct chunk_merger *chunk_merger = memory_zeroed(1, sizeof *chunk_merger);
    pthread_mutex_init(&chunk_merger->lock, NULL);
    chunk_merger->part_count = (uint32_t)shard->container.members.count;
    chunk_merger->parts = memory_zeroed(chunk_merger->part_count, sizeof *chunk_merger->parts);

    return chunk_merger;
}

static struct shard_state *shard_state_new(const struct trace *trace, uint32_t stream,
                                           struct index *index)
{
    struct shard_state *shard_state = memory_zeroed(1, sizeof *shard_state);
    shard_state->decoder = decoder_start(shard_of(trace, stream));
    indexer_start(&shard_state->indexer, trace, stream, index);
    shard_state->checker = checker_new(trace, &shard_state->indexer);
    return shard_state;
}

static void shard_state_free(struct shard_state *shard_state)
{
    if (!shard_state)
        return;
    indexer_clear(&shard_state->indexer);
    checker_free(shard_state->checker);
    pc_set_clear(&shard_state->basic_counts.pcs);
    id_limits_clear(&shard_state->id_limits);
    free(shard_state);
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

void chunk_merger_free(struct chunk_merger *chunk_merger)
{
    if (!chunk_merger)
        return;
    for (uint32_t i = 0; i < chunk_merger->part_count; i++)
        part_clear(&chunk_merger->parts[i]);
    shard_state_free(chunk_merger->shard_state);
    pthread_mutex_destroy(&chunk_merger->lock);
    free(chunk_merger->parts);
    free(chunk_merger);
}

static void follow_stretch(struct shard_state *shard_state, const struct stretch *stretch)
{
    struct decoder *decoder = &shard_state->decoder;
    uint64_t instructions = (uint64_t)stretch->fetched + stretch->non_fetched;
    uint64_t records = instructions + stretch->loads + stretch->stores + stretch->prefetches;
    basic_counts_stretch(&shard_state->basic_counts, stretch);
    if (records == 0)
        return;
    struct decoder before = *decoder;
    before.tid = shard_state->is_astray ? shard_state->indexer.entry.tid : before.tid;
    indexer_plain(&shard_state->indexer, &before, stretch);
    decoder->record += records;
    decoder->instruction += stretch->fetched;
    if (instructions > 0)
        decoder_note_instruction(decoder, stretch->last_instruction.raw);
    if (!shard_state->is_astray)
        checker_stretch(shard_state->checker, decoder, stretch);
}

/* One wild value in corrupt data would add a thread, a cpu or a century to the timeline. */
static bool is_wild(const struct shard_state *shard_state, struct raw raw)
{
    const struct indexer *indexer = &shard_state->indexer;
    uint64_t latest = clock_timestamp(indexer->clock, indexer->latest_time);
    if (raw.type == TYPE_THREAD || raw.type == TYPE_THREAD_EXIT)
        return (int64_t)raw.value != indexer->shard->tid;
    if (raw_is_marker(raw, MARKER_TIMESTAMP))
        return latest != UNKNOWN &&
               max_u64(raw.value, latest) - min_u64(raw.value, latest) > UINT32_MAX;
    return raw_is_marker(raw, MARKER_CPU_ID) && id_from_value(raw.value) != NO_ID &&
           raw.value > UINT16_MAX;
}

static void follow_entry(struct shard_state *shard_state, const struct event *event)
{
    struct record record;
    if (!decoder_take(&shard_state->decoder, event->entry.raw, &record)) {
        if (shard_state->is_astray)
            return;
        indexer_hidden(&shard_state->indexer, event->entry.raw);
        checker_hidden(shard_state->checker, &shard_state->decoder, event->entry.raw);
        return;
    }
    basic_counts_record(&shard_state->basic_counts, &record, event->repeats);
    if (shard_state->is_astray) {
        indexer_garbled(&shard_state->indexer, &record);
        return;
    }
    indexer_record(&shard_state->indexer, &record, &event->entry);
    checker_record(shard_state->checker, &record, &event->entry);
}

static bool is_past_limit(const struct shard_state *shard_state)
{
    return *shard_state->id_limits.excess.text;
}

static bool admit(struct shard_state *shard_state, struct raw raw)
{
    bool names_thread = raw.type == TYPE_THREAD || raw.type == TYPE_THREAD_EXIT;
    bool names_cpu = raw_is_marker(raw, MARKER_CPU_ID);
    if (shard_state->decoder.instruction > MAX_INSTRUCTIONS)
        shard_state->id_limits.excess = limit_message(MAX_INSTRUCTIONS, "instructions");
    return shard_state->is_astray || (!names_thread && !names_cpu)
               ? !is_past_limit(shard_state)
               : id_limits_admit(&shard_state->id_limits, names_thread ? (int64_t)raw.value : NO_ID,
                                 names_cpu ? id_from_value(raw.value) : NO_ID);
}

static void follow(struct shard_state *shard_state, const struct event *event)
{
    if (is_past_limit(shard_state))
        return;
    follow_stretch(shard_state, &event->before);
    if (event->kind == EVENT_OPEN_CALL)
        checker_open_call(shard_state->checker, event->entry.raw.value);
    if (event->kind != EVENT_ENTRY)
        return;
    shard_state->is_astray |=
        shard_state->is_suspect &&
        (checker_has_doubts(shard_state->checker) || is_wild(shard_state, event->entry.raw));
    if (!admit(shard_state, event->entry.raw))
        return;
    do
        follow_entry(shard_state, event);
    while (decoder_has_more(&shard_state->decoder));
    shard_state->decoder.record += event->repeats - 1;
}

static void follow_backlog(struct shard_state *shard_state, struct part *part)
{
    for (uint64_t i = 0; i < table_count(part->backlog); i++) {
        struct event event = event_at(part->backlog, i);
        follow(shard_state, &event);
    }
}

static void publish(const struct shard_state *shard_state, bool done)
{
    const struct indexer *indexer = &shard_state->indexer;
    struct summary summary = {
        .records = shard_state->decoder.record,
        .instructions = shard_state->decoder.instruction,
        .done = done,
        .mixed = indexer_is_mixed(indexer),
    };
    uint64_t counts[MAX_COUNTERS] = { 0 };
    if (done) {
        basic_counts_finish(&shard_state->basic_counts, indexer->shard, counts);
        summary.counts = counts;
    }
    const struct findings *findings = checker_results(shard_state->checker, &summary);
    index_publish(indexer->index, indexer->stream, &summary, findings);
}

static void add_scan_point(struct shard_state *shard_state, struct prescan *prescan,
                           const struct blocks *blocks)
{
    /* After an instruction, the entries that the prescan kept to itself no longer matter. */
    struct raw last = blocks_last_entry(blocks);
    if (shard_state->decoder.record - shard_state->scan_point_record < SCAN_POINT_SPACING_RECORDS ||
        !type_in(last.type, TYPES_INSTRUCTION) || last.size == 0 || prescan->branch_target != 0)
        return;
    struct seek_point seek_point = { .decoder = shard_state->decoder,
                                     .invalid_entries = blocks->invalid_entries,
                                     .codec_state = source_codec_state(blocks->source),
                                     .offset = blocks->offset + blocks->size };
    if (seek_point.codec_state)
        scan_seek_points_add(prescan->shard->scan_points, &seek_point, prescan->passed.items,
                             prescan->passed.count, index_pager(shard_state->indexer.index));
    prescan->passed.count = 0;
    free(seek_point.codec_state);
    shard_state->scan_point_record = shard_state->decoder.record;
}

static void deliver(struct chunk_merger *chunk_merger, uint32_t number, struct prescan *prescan,
                    const struct blocks *blocks)
{
    struct shard_state *shard_state = chunk_merger->shard_state;
    struct part *part = &chunk_merger->parts[number];
    /* A zip member is short enough to wait for its checksum. */
    if (number != chunk_merger->current || shard_state->indexer.shard->container.is_zip) {
        if (!part->backlog)
            part->backlog =
                table_new(index_pager(shard_state->indexer.index), sizeof(struct event));
        table_write(part->backlog, table_count(part->backlog), prescan->events.count,
                    prescan->events.items);
        return;
    }
    for (size_t i = 0; i < prescan->events.count; i++)
        follow(shard_state, &prescan->events.items[i]);
    add_scan_point(shard_state, prescan, blocks);
    publish(shard_state, false);
}

static void finish_shard(struct chunk_merger *chunk_merger, const struct trace *trace)
{
    struct shard_state *shard_state = chunk_merger->shard_state;
    checker_end_shard(shard_state->checker, &shard_state->decoder);
    indexer_close(&shard_state->indexer);
    publish(shard_state, true);
    cache_extra_write(index_cache_extra(shard_state->indexer.index, shard_state->indexer.stream),
                      shard_state->indexer.shard, &shard_state->basic_counts.pcs);
    drmemtrace_add_pcs(trace, &shard_state->basic_counts.pcs);
    shard_state_free(shard_state);
    chunk_merger->shard_state = NULL;
}

/* Follows every part that is skimmed and has no unfinished part before it. */
static void catch_up(struct chunk_merger *chunk_merger, const struct trace *trace)
{
    struct shard_state *shard_state = chunk_merger->shard_state;
    for (struct part *part; (part = &chunk_merger->parts[chunk_merger->current])->ending;) {
        uint32_t next = chunk_merger->current + 1;
        /* How much of a part after a limit was skimmed depends on the workers' timing. */
        if (!is_past_limit(shard_state))
            pc_set_move(&shard_state->basic_counts.pcs, part->pcs);
        shard_state->is_suspect = part->ending->fault == CHECK_MEMBER_CRC;
        follow_backlog(shard_state, part);
        shard_state->is_suspect = shard_state->is_astray = false;
        if (is_past_limit(shard_state))
            *part->ending = (struct ending){ CHECK_PAST_LIMIT, shard_state->id_limits.excess };
        checker_end_part(shard_state->checker, &shard_state->decoder, part->ending);
        bool damaged = !ending_is_whole(part->ending);
        part_clear(part);
        if (next == chunk_merger->part_count) {
            finish_shard(chunk_merger, trace);
            return;
        }
        if (damaged) {
            indexer_close(&shard_state->indexer);
            decoder_lose_track(&shard_state->decoder, shard_state->indexer.shard, next);
        }
        scan_seek_points_add_part(shard_state->indexer.shard->scan_points, next,
                                  shard_state->decoder);
        chunk_merger->current = next;
        publish(shard_state, false);
    }
}

void chunk_merger_scan(const struct trace *trace, uint32_t stream, uint32_t part,
                       struct index *index)
{
    const struct shard *shard = shard_of(trace, stream);
    struct chunk_merger *chunk_merger = shard->chunk_merger;
    pthread_mutex_lock(&chunk_merger->lock);
    if (!chunk_merger->shard_state)
        chunk_merger->shard_state = shard_state_new(trace, stream, index);
    pthread_mutex_unlock(&chunk_merger->lock);

    struct prescan prescan;
    /* A short part is done before many cached blocks would pay. */
    prescan_start(&prescan, shard,
                  min_u64(sat_mul(shard->container.members.items[part].compressed_size, 16),
                          index_worker_bytes(index) / 2));
    struct blocks blocks;
    blocks_open(&blocks, shard, source_open(&shard->container, part), 0);
    bool wanted = true;
    bool is_in_vain = false;
    for (uint64_t reported = 0; wanted && !is_in_vain && blocks_next(&blocks);) {
        prescan_block(&prescan, &blocks);
        pthread_mutex_lock(&chunk_merger->lock);
        deliver(chunk_merger, part, &prescan, &blocks);
        is_in_vain = is_past_limit(chunk_merger->shard_state);
        pthread_mutex_unlock(&chunk_merger->lock);
        index_report_need(index,
                          prescan_bytes(&prescan) + BLOCK_BYTES + source_bytes(blocks.source));
        wanted = index_advance(index, source_progress(blocks.source) - reported);
        reported = source_progress(blocks.source);
    }
    if (wanted) {
        struct ending *ending = memory_zeroed(1, sizeof *ending);
        *ending = blocks_ending(&blocks);
        struct pc_set *pcs = memory_zeroed(1, sizeof *pcs);
        pc_set_move(pcs, &prescan.pcs);
        pthread_mutex_lock(&chunk_merger->lock);
        chunk_merger->parts[part].pcs = pcs;
        chunk_merger->parts[part].ending = ending;
        catch_up(chunk_merger, trace);
        pthread_mutex_unlock(&chunk_merger->lock);
    }
    blocks_close(&blocks);
    prescan_clear(&prescan);
}
