/* What the formats of kernel captures share. Each is only a *dialect*, which turns a file into
 * events:
 *
 *     dialect ─> merger ─┬─> tracker ─> slices, census, findings
 *                        └─> reader ─> records
 *
 * A capture is one stream: the events of all cpus, in order of time. */
#ifndef WEFT_CAPTURE_CAPTURE_H
#define WEFT_CAPTURE_CAPTURE_H

#include <pthread.h>

#include "lexicon.h"
#include "merger.h"
#include "weft/format.h"
#include "weft/source.h"

/* A trace's `detail`. */
struct capture {
    const struct dialect *dialect;
    const char *name; /* for messages */
    VECTOR(struct container) files;
};

/* Where a dialect puts what it reads. */
struct intake {
    const struct capture *capture;
    struct merger *merger;
    struct lexicon lexicon;
    struct table *texts; /* of EVENT_OTHER; NULL unless someone is to read them */
    struct findings findings;
    uint64_t bytes_read;              /* of the files; progress and the size of a step go by it */
    uint64_t sample_period_ns;        /* that the file declares, or 0 */
    uint64_t newest, newest_at_round; /* times */
    uint64_t flushed;                 /* the time up to which perf's own reader would have let go */
    bool tells_loss;                  /* so that no word of it means that there was none */
    bool counts_ticks;                /* times are ticks of a counter whose rate is not known */
    bool omits_cpus;                  /* the file says that only some cpus were recorded */
};

/* It is opened anew for the scan and for each reader. It cannot fail: it reports, and has no
 * events. */
struct dialect {
    void *(*open)(struct intake *intake);

    /* Passes on a few thousand events at most, and updates `bytes_read`. Events are held back until
     * it has called merger_end_round, which a file in order of time does every so often. False at
     * the end. */
    bool (*advance)(void *state);
    void (*close)(void *state);
};

/* Makes a trace a capture with times in ns, whose first file is this open container. */
struct capture *capture_adopt(struct trace *trace, const struct container *container,
                              const struct dialect *dialect, const char *format_name);

/* Passes an event on. It is late if it is older than `deadline`: `newest`, `flushed`, or 0. */
static inline void intake_add(struct intake *intake, struct kernel_event *event, uint64_t deadline)
{
    if (event->time > 0 && event->time < deadline)
        event->flags |= EVENT_LATE;
    if (event->kind == EVENT_WAKE)
        event->value = event_wake_stages(lexicon_name(&intake->lexicon, event->type_name));
    intake->newest = greater(intake->newest, event->time);
    if (event->kind != EVENT_NONE || event->flags & EVENT_LATE)
        merger_add(intake->merger, event);
}

/* At the end of one of its rounds, perf lets go of what was there at the end of the one before. */
void intake_pass_round(struct intake *intake);

/* The `value` for an EVENT_OTHER with this text. */
uint64_t intake_keep_text(struct intake *intake, const char *text);
struct sentence intake_text(const struct intake *intake, uint64_t value);

/* A finding about the file, whose message starts with its name. Repeats are counted. */
void intake_report(struct intake *intake, enum check check, const char *format, ...)
    PRINTF_LIKE(3, 4);

/* The same for whatever has stopped a source before its end. False if nothing has. */
bool intake_report_source(struct intake *intake, const struct source *source);

/* The events of a capture, in order. */
struct sequence {
    struct intake intake;
    void *state;
    bool has_ended;
};

void sequence_open(struct sequence *sequence, const struct capture *capture, struct pager *pager,
                   bool keeps_texts);
void sequence_close(struct sequence *sequence);

/* Reads a little into the merger's inbox. It must not have ended. */
void sequence_read(struct sequence *sequence);

/* The same, and admits that, after merger_next has run dry. False once there is nothing more to
 * come of that. */
bool sequence_advance(struct sequence *sequence);

/* All of `struct format` but its `open`. */
void capture_close(struct trace *trace);
void capture_scan(const struct trace *trace, uint32_t stream, uint32_t part, struct index *index);

const struct container *capture_container(const struct trace *trace, uint32_t stream);
uint64_t capture_context(const struct trace *trace, uint32_t stream, const struct summary *summary);
bool capture_restore(const struct trace *trace, uint32_t stream, const struct table *annex);
struct reader *capture_reader_open(const struct trace *trace, uint32_t stream, uint64_t memory);
void capture_reader_close(struct reader *reader);
bool capture_reader_seek(struct reader *reader, struct goal goal, struct onlooker onlooker);
bool capture_reader_next(struct reader *reader, struct record *record);
uint64_t capture_reader_tell(const struct reader *reader);
const char *capture_reader_problem(const struct reader *reader);
struct sentence capture_reader_text(const struct reader *reader);
const char *capture_record_type(const struct record *record);

enum capture_count {
    COUNT_SWITCH_EVENTS,
    COUNT_WAKE_UPS,
    COUNT_SAMPLES,
    COUNT_OTHER_EVENTS,
    COUNT_TIMESTAMPS,
    COUNT_LARGEST_TIE,
    COUNT_CHAIN_BREAKS,
    COUNT_LATE_EVENTS,
    CAPTURE_COUNTS,
};

extern const struct counter capture_counters[CAPTURE_COUNTS];

#define CAPTURE_FORMAT(opener)                                                        \
    {                                                                                 \
        .open = (opener), .close = capture_close, .scan = capture_scan,               \
        .counters = capture_counters, .counter_count = CAPTURE_COUNTS,                \
        .container_of = capture_container, .context_of = capture_context,             \
        .restore = capture_restore, .reader_open = capture_reader_open,               \
        .reader_close = capture_reader_close, .reader_seek = capture_reader_seek,     \
        .reader_next = capture_reader_next, .reader_tell = capture_reader_tell,       \
        .reader_problem = capture_reader_problem, .reader_text = capture_reader_text, \
        .record_type = capture_record_type                                            \
    }

#endif
