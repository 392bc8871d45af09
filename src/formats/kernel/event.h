/* One event of a kernel capture, whichever file it came from.
 *
 * A run lasts from a switch that lets its thread in to one that lets it out. So an EVENT_SWITCH_IN
 * needs its EVENT_SWITCH_OUT, or the run's end counts as lost. A thread that goes out without
 * EVENT_RUNNABLE has blocked. Thread 0 is the idle task. A record needs a `type_name`, and a switch
 * or a wake-up its threads' names and priorities, to be shown in full. */
#ifndef WEFT_KERNEL_EVENT_H
#define WEFT_KERNEL_EVENT_H

#include <stdbool.h>
#include <stdint.h>

#include "weft/base/number.h"
#include "weft/base/text.h"

enum event_kind {
    /* These are records.       subject      other             value */
    EVENT_SWITCH,     /*        goes out     comes in          the name of its state */
    EVENT_SWITCH_OUT, /*        goes out */
    EVENT_SWITCH_IN,  /*        comes in */
    EVENT_WAKE,       /*        is woken     its target cpu    its stages, by event_sink_add */
    EVENT_MIGRATE,    /*        is moved     its new cpu       its old cpu */
    EVENT_RUNTIME,    /*        has run                        nanoseconds */
    EVENT_SAMPLE,     /*        was running  the period        the address */
    EVENT_OTHER,      /*                                       its text's place, if that is kept */

    /* These only say something of the records around them. */
    EVENT_NAME, /*              is named */
    EVENT_FORK, /*              is born      its parent */
    EVENT_EXIT, /*              ends */
    EVENT_LOSS, /*                                             how many, in a hole that ends here */
    EVENT_ALIAS, /*             is the kernel's tid for `tid`, which is a pid namespace's */
    EVENT_NONE,  /* some other record of perf's, which is passed on only if it is late */
};

enum event_flag {
    EVENT_RUNNABLE = 1 << 0, /* the thread that goes out */
    EVENT_LATE = 1 << 1,     /* it is in the file after newer ones were flushed */
    EVENT_EXEC = 1 << 2,     /* the name is that of a new program */
    EVENT_ONE_MODE = 1 << 3, /* a sample of a counter that leaves out user or kernel mode */
    EVENT_THINNED = 1 << 4,  /* a tracepoint that was sampled, so others of its type are missing */
};

/* A wake-up is told by sched_waking, by sched_wakeup, or by one and then the other. */
enum wake_stage {
    STAGE_WAKING = 1 << 0,
    STAGE_WAKEUP = 1 << 1,
    STAGE_BIRTH = STAGE_WAKING | STAGE_WAKEUP, /* sched_wakeup_new is a whole wake-up */
};

/* What the cpu was executing when it wrote an event, by the event's own flags. */
enum event_context {
    CONTEXT_UNKNOWN,
    CONTEXT_TASK,
    CONTEXT_SOFTIRQ,
    CONTEXT_HARDIRQ,
    CONTEXT_NMI,
};

/* For an EVENT_OTHER at the start or the end of an interrupt handler. An entry's `subject_name` is
 * the interrupt's name. */
enum handler_edge {
    HANDLER_NONE,
    HANDLER_SOFTIRQ_ENTRY,
    HANDLER_SOFTIRQ_EXIT,
    HANDLER_HARDIRQ_ENTRY,
    HANDLER_HARDIRQ_EXIT,
};

/* A sample's period is in ns; 0 if it is not known, and NO_ID if it has nothing to do with time.
 * A loss's count is UNKNOWN if the kernel gave none, and 0 where a ring buffer was overwritten.
 * Names are numbers in the capture's string pool, and 0 is none. Unknown ids are NO_ID. */
struct kernel_event {
    uint64_t time;
    uint64_t arrival; /* its rank in the file, which orders ties; 0 until the sorter sets it */
    uint64_t value;
    int32_t cpu;
    int32_t tid, pid; /* on whose time it happened */
    int32_t subject, other;
    uint32_t subject_name, other_name;
    uint32_t type_name; /* "sched_waking" */
    int16_t subject_priority, other_priority;
    uint8_t kind;    /* enum event_kind */
    uint8_t flags;   /* enum event_flag */
    uint8_t context; /* enum event_context */
    uint8_t handler; /* enum handler_edge */
};

static inline struct kernel_event event_blank(enum event_kind kind)
{
    return (struct kernel_event){ .kind = (uint8_t)kind,
                                  .cpu = NO_ID,
                                  .tid = NO_ID,
                                  .pid = NO_ID,
                                  .subject = NO_ID,
                                  .other = NO_ID };
}

static inline bool event_is_record(const struct kernel_event *event)
{
    return event->kind <= EVENT_OTHER;
}

/* What a tracepoint of this name, without its system, is. */
enum event_kind event_kind_named(const char *name);

/* Which stages a wake-up's tracepoint tells of, by its name. */
enum wake_stage event_wake_stages(const char *name);

/* A thread's state where the kernel's table of letters is not at hand: "R", "R+", "S", "D" or the
 * number. */
struct str64 event_state_name(uint64_t state);

#endif
