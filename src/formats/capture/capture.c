#include "capture.h"

#include <isa-l/crc64.h>
#include <stdlib.h>
#include <string.h>

#include "tracker.h"
#include "weft/worker.h"

enum {
    PUBLISH_MS = 200,
    PUBLISH_COST_SHARE = 20,         /* partial results take at most a twentieth of the time */
    SCAN_BYTES_PER_THREAD = 64,      /* outside of tables: for its tid, and a name of its own */
    SNAPSHOT_BYTES_PER_THREAD = 300, /* in the three that the explorer may hold at once */
    STEP_BYTES = 8 << 20,
};

const struct counter capture_counters[CAPTURE_COUNTS] = {
    [COUNT_SWITCH_EVENTS] = { "switch_events", "sched_switch events and switch records" },
    [COUNT_WAKE_UPS] = { "wake_ups", "wake-up events" },
    [COUNT_SAMPLES] = { "samples", "samples" },
    [COUNT_OTHER_EVENTS] = { "other_events", "other events" },
    [COUNT_TIMESTAMPS] = { "distinct_timestamps", "distinct timestamps" },
    [COUNT_LARGEST_TIE] = { "most_events_on_one_timestamp", "events on one timestamp, at most" },
    [COUNT_CHAIN_BREAKS] = { "chain_breaks", "switches away from a thread that had not come in" },
    [COUNT_LATE_EVENTS] = { "late_events", "events out of order" },
};

struct capture *capture_adopt(struct trace *trace, const struct container *container,
                              const struct dialect *dialect, const char *format_name)
{
    struct capture *capture = memory_zeroed(1, sizeof *capture);
    capture->dialect = dialect;
    capture->name = path_name(trace->path);
    VECTOR_PUSH(&capture->files, *container);
    trace->detail = capture;
    format_begin_single(trace, container, BY_KERNEL, format_name);
    trace->clock.ns_per_tick = 1;
    return capture;
}

void capture_close(struct trace *trace)
{
    struct capture *capture = trace->detail;
    if (!capture)
        return;
    for (size_t i = 0; i < capture->files.count; i++)
        container_close(&capture->files.items[i]);
    free(capture->files.items);
    free(capture);
}

/* A capture has no annex: the cache keeps its census with the index. */
bool capture_restore(const struct trace *trace, uint32_t stream, const struct table *annex)
{
    (void)trace;
    (void)stream;
    return table_count(annex) == 0;
}

const struct container *capture_container(const struct trace *trace, uint32_t stream)
{
    return &((const struct capture *)trace->detail)->files.items[stream];
}

uint64_t capture_context(const struct trace *trace, uint32_t stream, const struct summary *summary)
{
    const struct capture *capture = trace->detail;
    uint64_t hash = format_context_of_name(trace, stream, summary);
    for (size_t i = 1; i < capture->files.count; i++)
        hash = crc64_ecma_refl(hash, (const unsigned char *)&capture->files.items[i].stamp,
                               sizeof(struct file_stamp));
    return hash;
}

static void publish(struct tracker *tracker, const struct intake *intake, struct index *index,
                    bool done)
{
    uint64_t counts[MAX_COUNTERS] = { 0 };
    struct findings findings = { 0 };
    struct census census = tracker_census(tracker, intake);
    findings_copy(&findings, &intake->findings);
    struct summary summary = {
        .records = tracker_results(tracker, &census, done, &findings, counts),
        .instructions = UNKNOWN,
        .done = done,
        .damaged = findings_with_severity(&intake->findings, SEVERITY_ERROR) > 0,
        .mixed = true,
        .counts = done ? counts : NULL,
    };
    index_publish_census(index, census);
    index_publish(index, 0, &summary, &findings);
    findings_clear(&findings);
}

static bool has_room_for_snapshots(const struct tracker *tracker, const struct index *index)
{
    return tracker_thread_count(tracker) * SNAPSHOT_BYTES_PER_THREAD <= index_worker_bytes(index);
}

static void reserve_for_threads(const struct tracker *tracker, struct index *index,
                                uint64_t *reserved_bytes)
{
    uint64_t needed = tracker_thread_count(tracker) * SCAN_BYTES_PER_THREAD;
    if (needed > *reserved_bytes)
        pager_reserve(index_pager(index), needed - *reserved_bytes);
    *reserved_bytes = needed;
}

/* False if none was due. */
static bool follow_due_events(struct tracker *tracker, struct merger *merger, struct index *index)
{
    uint64_t taken = 0;
    for (const struct kernel_event *event;
         !tracker_excess(tracker) && (event = merger_next(merger));) {
        tracker_take(tracker, event);
        if (++taken % HELD_EVENTS == 0 && !index_advance(index, 0))
            break;
    }
    return taken > 0;
}

struct reading_step {
    struct sequence *sequence;
    uint64_t events;
};

static void read_step(void *argument)
{
    const struct reading_step *step = argument;
    struct sequence *sequence = step->sequence;
    uint64_t until = sequence->intake.bytes_read + STEP_BYTES;
    while (!sequence->has_ended && merger_inbox_count(sequence->intake.merger) <= step->events &&
           sequence->intake.bytes_read < until)
        sequence_read(sequence);
}

/* In each step, a partner reads on while this thread follows what was read in the step before. */
void capture_scan(const struct trace *trace, uint32_t stream, uint32_t part, struct index *index)
{
    (void)stream;
    (void)part;
    struct sequence sequence;
    sequence_open(&sequence, trace->detail, index_pager(index), false);
    struct intake *intake = &sequence.intake;
    struct tracker *tracker = tracker_new(&trace->clock, &intake->lexicon, index);
    /* There are two inboxes, and each may have room for twice its events. */
    struct reading_step step = { &sequence,
                                 lesser(PERIOD_EVENTS, index_worker_bytes(index) / 4 /
                                                           sizeof(struct kernel_event)) };
    struct partner *partner = partner_new(read_step, &step, index_jobs(index) > 1);
    uint64_t due_ms = 0;
    uint64_t reserved_bytes = 0;
    bool is_wanted = true;
    for (bool is_last = false; is_wanted && !is_last && !tracker_excess(tracker);) {
        uint64_t bytes_before = intake->bytes_read;
        is_last = sequence.has_ended;
        merger_admit(intake->merger);
        partner_begin(partner);
        bool has_news = follow_due_events(tracker, intake->merger, index);
        partner_await(partner);
        reserve_for_threads(tracker, index, &reserved_bytes);
        is_wanted = index_advance(index, intake->bytes_read - bytes_before);
        if (has_news && !is_last && worker_monotonic_ms() >= due_ms &&
            has_room_for_snapshots(tracker, index)) {
            uint64_t start_ms = worker_monotonic_ms();
            publish(tracker, intake, index, false);
            due_ms =
                start_ms + PUBLISH_MS + (worker_monotonic_ms() - start_ms) * PUBLISH_COST_SHARE;
        }
    }
    partner_free(partner);
    if (tracker_excess(tracker))
        intake_report(intake, CHECK_PAST_LIMIT, "%s", tracker_excess(tracker));
    if (is_wanted) {
        tracker_end(tracker, intake);
        publish(tracker, intake, index, true);
    }
    tracker_free(tracker);
    sequence_close(&sequence);
    pager_release(index_pager(index), reserved_bytes);
    memory_trim();
}
