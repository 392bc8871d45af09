/* The tracker's state, which tracker.c keeps and doubts.c judges. */
#ifndef WEFT_CAPTURE_TRACKING_H
#define WEFT_CAPTURE_TRACKING_H

#include "tracker.h"

struct followed {
    struct task task;
    uint32_t name;
    uint32_t wake_type; /* of the event that made it ready */
    bool is_listed;     /* it did something; perf also names every thread that is alive */
    enum {
        STATE_UNKNOWN,
        STATE_RUNNING,
        STATE_READY,
        STATE_ASLEEP,
    } state;
    uint64_t since;
    int64_t cpu;        /* its latest */
    struct delay delay; /* that it is in, while it is ready */
};

struct processor {
    struct cpu_totals totals;
    int64_t current; /* by the latest switch; NO_ID if that does not tell */
    uint64_t since;
    struct slice run; /* to be drawn; its record is 0 if there is none */
    int64_t holder;   /* that went out last, and for how long it had run, or UNKNOWN */
    uint64_t held_ns;
    uint64_t holder_left;
    uint64_t latest_time;
    uint64_t lost, holes;
    struct place first_hole;
    bool has_new_hole; /* since the latest switch */
    uint64_t breaks_after_holes;
    struct place rival; /* where `current` came in on another cpu, or nowhere */
};

enum {
    RECENT = 256
};

struct tracker {
    const struct lexicon *lexicon;
    struct index *index;
    struct map threads;    /* struct followed */
    struct map processors; /* by cpu; where events have none, one for each thread */
    struct map visits;     /* of threads to cpus */
    VECTOR(struct delay) delays;
    uint64_t least_delay_ns; /* that is still worth keeping */
    struct findings findings;
    /* Short cuts into the maps, by the low bits of an id. An addition may move their values. */
    struct followed *recent_threads[RECENT];
    struct processor *recent_processors[RECENT];

    uint64_t records;
    uint64_t counts[CAPTURE_COUNTS];
    struct census_totals totals;
    bool has_tracepoint_switches;
    bool has_kernel_tids; /* in a container, an event's own tid is another */
    bool has_seen_idle;
    uint64_t tie; /* the events on the latest timestamp */
    struct place first_tie;
    uint64_t latest_hole_time;
    bool samples_follow_time;
    uint64_t cpu_count;
    struct sentence excess;
};

/* Of a record, or of the one after an event that is none. */
static inline struct place tracker_place(const struct tracker *tracker,
                                         const struct kernel_event *event, int64_t tid)
{
    return (struct place){ 0,          tid,
                           event->cpu, tracker->records + !event_is_record(event),
                           UNKNOWN,    event->time };
}

void doubt_late_event(struct tracker *tracker, const struct kernel_event *event);

/* A switch away from another thread than the cpu's current one. */
void doubt_chain(struct tracker *tracker, struct processor *processor,
                 const struct kernel_event *event);

/* Judges a cpu's rival by the next switch there; NULL at the end of the capture. */
void doubt_rival(struct tracker *tracker, struct processor *processor,
                 const struct kernel_event *event);

#endif
