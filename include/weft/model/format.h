/* What a format provides. Adding one means a folder under src/formats and a row in its registry. */
#ifndef WEFT_MODEL_FORMAT_H
#define WEFT_MODEL_FORMAT_H

#include <stdbool.h>

#include "weft/io/container.h"
#include "weft/io/lines.h"
#include "weft/io/source.h"
#include "weft/model/index.h"
#include "weft/model/record.h"
#include "weft/model/snapshot.h"
#include "weft/model/trace.h"

enum opening {
    OPENING_DONE,
    OPENING_NOT_MINE, /* the trace is untouched, and the next format is asked */
    OPENING_FAILED,   /* the error says why */
};

/* A line of the counts that `weft info` prints. */
struct count_label {
    const char *key;
    const char *label;
};

/* Is told now and then how far a seek has come, and returns false to cancel it. */
struct progress_cb {
    bool (*update)(void *context, unsigned percent);
    void *context;
};

#define NO_PROGRESS_CB ((struct progress_cb){ 0 })

static inline bool progress_report(struct progress_cb progress, uint64_t done, uint64_t whole)
{
    return !progress.update ||
           progress.update(progress.context, (unsigned)min_u64(scale_u64(100, done, whole), 99));
}

/* Where a record is stored, and as what. */
struct raw_record {
    uint64_t offset; /* in the decompressed part; UNKNOWN if the format does not keep it */
    uint32_t part;
    uint8_t size, code_size;
    uint8_t bytes[12];
    uint8_t code[16]; /* of its instruction */
};

struct cut_plan;
struct matcher;

/* Reads the records of one stream, on one thread. */
struct reader;

struct format {
    enum opening (*open)(struct trace *trace, const char *path, struct error *error);
    void (*close)(struct trace *trace);

    /* Called once for each part, on any worker, in any order, while other parts are under way. */
    void (*scan)(const struct trace *trace, uint32_t stream, uint32_t part, struct index *index);

    /* Sets `reasons[check]` for each check of the scan that does not apply to this trace. May be
     * NULL. */
    void (*list_skipped)(const struct trace *trace, const char **reasons);

    const struct count_label *counters;
    size_t counter_count;

    /* Fills a snapshot's tables from what the scan has published; see snapshot_build.h. `tables` is
     * a set of enum snapshot_table. NULL if the format has no threads and no cpus. */
    void (*build)(struct snapshot *snapshot, struct index *index, unsigned tables);

    unsigned check_inputs; /* which checks are for it: FOR_RECORDS and the like */

    /* For the cache; all NULL if it is not to keep this format. The context is a hash of whatever
     * else than its file a stream's results have depended on. `restore` stands in for the scan,
     * with the cache extra that the scan wrote, and changes nothing if it fails. */
    const struct container *(*stream_file)(const struct trace *trace, uint32_t stream);
    uint64_t (*cache_key)(const struct trace *trace, uint32_t stream,
                          const struct summary *summary);
    bool (*restore)(const struct trace *trace, uint32_t stream, const struct table *cache_extra);

    struct reader *(*reader_open)(const struct trace *trace, uint32_t stream, uint64_t memory);
    void (*reader_close)(struct reader *reader);

    /* Makes the goal the next record. False if that was cancelled. */
    bool (*reader_seek)(struct reader *reader, struct seek_target target,
                        struct progress_cb progress);
    bool (*reader_next)(struct reader *reader, struct record *record);

    /* The number of the latest record that the reader has delivered or skipped. */
    uint64_t (*reader_tell)(const struct reader *reader);

    /* The bytes of its file that it has passed. Only where streams are BY_ADDRESS. */
    uint64_t (*reader_progress)(const struct reader *reader);

    /* The first damage that the reader has met, or NULL. */
    const char *(*reader_problem)(const struct reader *reader);

    /* Both may be NULL. A reader counts its way to a goal. Once it is allowed to estimate, it may
     * jump there by what the file says of its own ordinals. Those that it delivers are then right
     * only if `reader_is_exact`, which takes someone's count of all that comes before. After a
     * count has shown them wrong, its next seek corrects them. */
    void (*reader_allow_estimates)(struct reader *reader);
    bool (*reader_is_exact)(struct reader *reader);

    const char *(*record_type)(const struct record *record);

    /* At least one: from a record alone, or better from the reader that has just delivered it. */
    struct str512 (*record_text)(const struct trace *trace, uint32_t stream,
                                 const struct record *record);
    struct str512 (*reader_text)(const struct reader *reader);

    /* These three may be NULL. `reader_find_next` delivers the next record that passes a matcher,
     * and gives up after record `last`. `ordinal_before_part` needs no scan, and may be an estimate
     * or UNKNOWN. */
    struct raw_record (*reader_raw_record)(const struct reader *reader);
    bool (*reader_find_next)(struct reader *reader, struct matcher *matcher, uint64_t last,
                             struct record *record);
    uint64_t (*ordinal_before_part)(const struct trace *trace, uint32_t stream, uint32_t part,
                                    enum seek_unit unit);

    /* May be NULL. */
    struct str64 (*syscall_name)(const struct trace *trace, uint32_t stream, uint32_t number);

    /* Fills an empty directory. On failure it gives the cause. May be NULL. */
    bool (*write_cut)(const struct cut_plan *cut_plan, const char *directory, struct str512 *cause);
};

static inline bool record_concerns(const struct trace *trace, const struct record *record,
                                   int64_t tid)
{
    return record->tid == tid ||
           (trace_has(trace, CAP_RECORD_TIMES) && record->other_tid == tid && tid != NO_ID);
}

/* Says what a file that no format wants is, as far as that can be told. */
void format_explain_refusal(const char *path, struct error *error);

/* Opens a file of one member that starts like text. If it is none, there is nothing to close. */
bool format_open_text(struct container *container, const char *path);

/* Makes a trace that of one file, with no streams yet. The container stays the caller's. */
void format_begin(struct trace *trace, const struct container *container, const char *name);

/* Does the same, and makes the whole file its one stream. */
void format_begin_single(struct trace *trace, const struct container *container, const char *name);

/* The check that a source has failed, or CHECK_COUNT. */
enum check format_check_of(const struct source *source);

/* Adds a finding for damage in a text, and for whatever has stopped its source after a line. False
 * if nothing has stopped it. */
bool format_report_text(const struct trace *trace, const struct lines *lines, uint64_t line,
                        struct findings *findings);

/* A `cache_key` for a stream whose findings name its file. */
uint64_t format_cache_key_of_name(const struct trace *trace, uint32_t stream,
                                  const struct summary *summary);

extern const struct format format_drmemtrace, format_record_file, format_schedule_file, format_log,
    format_perf, format_capture_text, format_trace_dat, format_pin_trace, format_report;

#endif
