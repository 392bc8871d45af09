/* All hits of a trace. Threads take *shares* of it in order, and each holds its hits back until all
 * shares before its own are done. A share's ordinals are estimates until then; if the count of the
 * earlier shares contradicts them, the share is read again. */
#include <stdlib.h>
#include <string.h>

#include "course.h"
#include "sift.h"
#include "weft/worker.h"

enum {
    MOST_HELD_HITS = 1024
};

struct sweeper {
    const struct sweep *sweep;
    bool is_shared;       /* else each stream is one share */
    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t advanced;
    struct place next; /* where the next share starts; its stream is NO_STREAM after the last */
    uint32_t next_part;
    uint64_t shares_taken, shares_done;

    enum search_end end;
    uint32_t damaged_stream; /* the latest that was complained of, or NO_STREAM */
};

struct labourer {
    struct sweeper *sweeper;
    uint64_t number; /* of its share */
    bool is_leading;
    bool has_wrong_ordinals;
    struct reader *reader; /* of its share, or NULL */
    struct mesh *mesh;
    struct hits held;
};

/* A share ends with a part, if the format can tell where that is. */
static bool take_share(struct labourer *labourer, struct leg *share)
{
    struct sweeper *sweeper = labourer->sweeper;
    const struct trace *trace = sweeper->sweep->course.trace;
    pthread_mutex_lock(&sweeper->lock);
    bool is_left = sweeper->next.stream < trace->streams.count && sweeper->end == SEARCH_EXHAUSTED;
    if (is_left) {
        uint64_t end = UNKNOWN;
        while (sweeper->is_shared && trace->format->records_before_part && end == UNKNOWN &&
               ++sweeper->next_part < trace->streams.items[sweeper->next.stream].parts) {
            end =
                trace->format->records_before_part(trace, sweeper->next.stream, sweeper->next_part);
            end = end < sweeper->next.record ? UNKNOWN : end;
        }
        *share = (struct leg){ .stream = sweeper->next.stream,
                               .records = { sweeper->next.record, lesser(end, UNKNOWN - 1) } };
        labourer->number = sweeper->shares_taken++;
        sweeper->next.record = end == UNKNOWN ? 1 : end + 1;
        if (end == UNKNOWN) {
            sweeper->next.stream =
                sweeper->sweep->from.stream == NO_STREAM ? sweeper->next.stream + 1 : NO_STREAM;
            sweeper->next_part = 0;
        }
    }
    pthread_mutex_unlock(&sweeper->lock);
    labourer->is_leading = labourer->has_wrong_ordinals = false;
    return is_left;
}

static void stop(struct sweeper *sweeper, enum search_end end)
{
    pthread_mutex_lock(&sweeper->lock);
    sweeper->end = sweeper->end == SEARCH_EXHAUSTED ? end : sweeper->end;
    pthread_cond_broadcast(&sweeper->advanced);
    pthread_mutex_unlock(&sweeper->lock);
}

/* Waits for its turn, and hands on what it holds. False if the sweep has ended, or the
 * share has to be read again. */
static bool hand_on(struct labourer *labourer)
{
    struct sweeper *sweeper = labourer->sweeper;
    pthread_mutex_lock(&sweeper->lock);
    while (sweeper->shares_done < labourer->number && sweeper->end == SEARCH_EXHAUSTED)
        pthread_cond_wait(&sweeper->advanced, &sweeper->lock);
    labourer->is_leading = sweeper->end == SEARCH_EXHAUSTED;
    pthread_mutex_unlock(&sweeper->lock);
    const struct format *format = sweeper->sweep->course.trace->format;
    if (labourer->is_leading && labourer->reader && format->reader_is_exact &&
        !format->reader_is_exact(labourer->reader)) {
        labourer->has_wrong_ordinals = true;
        labourer->is_leading = false;
    }
    for (size_t i = 0; i < labourer->held.count && labourer->is_leading; i++) {
        labourer->is_leading =
            sweeper->sweep->take(sweeper->sweep->context, &labourer->held.items[i]);
        if (!labourer->is_leading)
            stop(sweeper, SEARCH_SATISFIED);
    }
    labourer->held.count = 0;
    return labourer->is_leading;
}

static bool look(void *context, unsigned percent)
{
    struct labourer *labourer = context;
    struct sweeper *sweeper = labourer->sweeper;
    (void)percent;
    pthread_mutex_lock(&sweeper->lock);
    bool goes_on = sweeper->end == SEARCH_EXHAUSTED;
    bool leads = sweeper->shares_done == labourer->number;
    pthread_mutex_unlock(&sweeper->lock);
    return goes_on && (!leads || hand_on(labourer));
}

static enum search_end sift_share(struct labourer *labourer, const struct leg *share,
                                  bool may_estimate)
{
    struct reader **reader = &labourer->reader;
    struct course course = labourer->sweeper->sweep->course;
    const struct format *format = course.trace->format;
    struct onlooker onlooker = { look, labourer };
    struct place from = place_nowhere();
    struct hit hit = { .stream = share->stream };
    struct leg leg;
    enum search_end end = SEARCH_EXHAUSTED;
    course.crosses_streams = false;
    from.stream = share->stream;
    from.record = share->records.first;
    for (bool has_leg = course_first_leg(&course, &from, false, &leg);
         has_leg && leg.records.first <= share->records.last;
         has_leg = end == SEARCH_EXHAUSTED && course_next_leg(&course, false, &leg)) {
        *reader = *reader ? *reader : format->reader_open(course.trace, share->stream, 0);
        if (may_estimate && format->reader_allow_estimates)
            format->reader_allow_estimates(*reader);
        bool is_there = format->reader_tell(*reader) + 1 == leg.records.first;
        if (!look(labourer, 0) ||
            (!is_there && !format->reader_seek(
                              *reader, (struct goal){ GOAL_RECORD, leg.records.first }, onlooker)))
            return SEARCH_CALLED_OFF;
        while ((end = sift_until(course.trace, *reader, labourer->mesh,
                                 lesser(leg.records.last, share->records.last), onlooker, &hit)) ==
               SEARCH_SATISFIED) {
            VECTOR_PUSH(&labourer->held, hit);
            if ((labourer->is_leading || labourer->held.count == MOST_HELD_HITS) &&
                !hand_on(labourer))
                return SEARCH_CALLED_OFF;
        }
    }
    return end;
}

/* Returns once it is the share's turn, and its hits are handed on. */
static enum search_end read_share(struct labourer *labourer, const struct leg *share)
{
    const struct sweep *sweep = labourer->sweeper->sweep;
    const struct format *format = sweep->course.trace->format;
    labourer->reader = labourer->number == 0 ? sweep->reader : NULL;
    enum search_end end =
        sift_share(labourer, share, labourer->number > 0 && !sweep->course.survey);
    hand_on(labourer);
    if (labourer->has_wrong_ordinals) {
        format->reader_close(labourer->reader);
        labourer->reader = NULL;
        end = sift_share(labourer, share, false);
        hand_on(labourer);
    }
    /* One record more ends the part: that tests its checksum, and confirms the next one's start. */
    struct record next;
    if (labourer->is_leading && labourer->reader &&
        format->reader_tell(labourer->reader) == share->records.last)
        format->reader_next(labourer->reader, &next);
    return end;
}

static void labour(size_t number, void *context)
{
    struct sweeper *sweeper = context;
    const struct sweep *sweep = sweeper->sweep;
    const struct format *format = sweep->course.trace->format;
    struct labourer labourer = { .sweeper = sweeper,
                                 .mesh = mesh_new(sweep->course.sieve, sweep->course.trace) };
    (void)number;
    for (struct leg share; take_share(&labourer, &share);) {
        enum search_end end = read_share(&labourer, &share);
        struct reader *reader = labourer.reader;
        const char *problem = reader ? format->reader_problem(reader) : NULL;
        if ((labourer.is_leading || !sweeper->is_shared) && problem && sweep->complain &&
            share.stream != sweeper->damaged_stream) {
            sweeper->damaged_stream = share.stream;
            sweep->complain(sweep->context, problem);
        }
        if (end != SEARCH_EXHAUSTED)
            stop(sweeper, end);
        if (reader != sweep->reader)
            format->reader_close(reader);
        pthread_mutex_lock(&sweeper->lock);
        sweeper->shares_done++;
        pthread_cond_broadcast(&sweeper->advanced);
        pthread_mutex_unlock(&sweeper->lock);
    }
    mesh_free(labourer.mesh);
    free(labourer.held.items);
}

enum search_end search_all(const struct sweep *sweep)
{
    const struct trace *trace = sweep->course.trace;
    struct sweeper sweeper = {
        .sweep = sweep, .next = sweep->from, .end = SEARCH_EXHAUSTED, .damaged_stream = NO_STREAM
    };
    if (sweep->from.stream == NO_STREAM) {
        sweeper.next.stream = 0;
        sweeper.next.record = 1;
    }
    uint64_t parts = 0;
    for (uint32_t i = 0; i < trace->streams.count; i++)
        parts += sweep->from.stream == NO_STREAM || sweep->from.stream == i
                     ? trace->streams.items[i].parts
                     : 0;
    pthread_mutex_init(&sweeper.lock, NULL);
    pthread_cond_init(&sweeper.advanced, NULL);
    unsigned threads = (unsigned)greater(lesser(sweep->jobs, parts), 1);
    sweeper.is_shared = threads > 1;
    worker_share_out(threads, threads, labour, &sweeper);
    pthread_cond_destroy(&sweeper.advanced);
    pthread_mutex_destroy(&sweeper.lock);
    return sweeper.end;
}
