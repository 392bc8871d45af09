/* All hits of a trace. Threads take *shares* of it in order, and each holds its hits back until all
 * shares before its own are done. A share's ordinals are estimates until then; if the count of the
 * earlier shares contradicts them, the share is read again. */
#include <stdlib.h>
#include <string.h>

#include "search_plan.h"
#include "weft/base/worker.h"

enum {
    MAX_HELD_RECORDS = 1024
};

struct search_worker {
    const struct parallel_search *search;
    bool is_shared;       /* else each stream is one share */
    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t advanced;
    struct location next; /* where the next share starts; its stream is NO_STREAM after the last */
    uint32_t next_part;
    uint64_t shares_taken, shares_done;

    enum search_end end;
    uint32_t damaged_stream; /* the latest that was complained of, or NO_STREAM */
};

struct search_thread {
    struct search_worker *worker;
    uint64_t number; /* of its share */
    bool is_leading;
    bool has_wrong_ordinals;
    struct reader *reader; /* of its share, or NULL */
    struct matcher *matcher;
    struct decoded_records held;
};

/* A share ends with a part, if the format can tell where that is. */
static bool take_share(struct search_thread *search_thread, struct record_range *share)
{
    struct search_worker *worker = search_thread->worker;
    const struct trace *trace = worker->search->plan.trace;
    pthread_mutex_lock(&worker->lock);
    bool is_left = worker->next.stream < trace->streams.count && worker->end == SEARCH_EXHAUSTED;
    if (is_left) {
        uint64_t end = UNKNOWN;
        while (worker->is_shared && trace->format->ordinal_before_part && end == UNKNOWN &&
               ++worker->next_part < trace->streams.items[worker->next.stream].parts) {
            end = trace->format->ordinal_before_part(trace, worker->next.stream, worker->next_part,
                                                     SEEK_RECORD);
            end = end < worker->next.record ? UNKNOWN : end;
        }
        *share =
            (struct record_range){ .stream = worker->next.stream,
                                   .records = { worker->next.record, min_u64(end, UNKNOWN - 1) } };
        search_thread->number = worker->shares_taken++;
        worker->next.record = end == UNKNOWN ? 1 : end + 1;
        if (end == UNKNOWN) {
            worker->next.stream =
                worker->search->from.stream == NO_STREAM ? worker->next.stream + 1 : NO_STREAM;
            worker->next_part = 0;
        }
    }
    pthread_mutex_unlock(&worker->lock);
    search_thread->is_leading = search_thread->has_wrong_ordinals = false;
    return is_left;
}

static void stop(struct search_worker *worker, enum search_end end)
{
    pthread_mutex_lock(&worker->lock);
    worker->end = worker->end == SEARCH_EXHAUSTED ? end : worker->end;
    pthread_cond_broadcast(&worker->advanced);
    pthread_mutex_unlock(&worker->lock);
}

/* Waits for its turn, and hands on what it holds. False if the sweep has ended, or the
 * share has to be read again. */
static bool hand_on(struct search_thread *search_thread)
{
    struct search_worker *worker = search_thread->worker;
    pthread_mutex_lock(&worker->lock);
    while (worker->shares_done < search_thread->number && worker->end == SEARCH_EXHAUSTED)
        pthread_cond_wait(&worker->advanced, &worker->lock);
    search_thread->is_leading = worker->end == SEARCH_EXHAUSTED;
    pthread_mutex_unlock(&worker->lock);
    if (search_thread->is_leading && search_thread->reader &&
        !reader_is_exact(search_thread->reader)) {
        search_thread->has_wrong_ordinals = true;
        search_thread->is_leading = false;
    }
    for (size_t i = 0; i < search_thread->held.count && search_thread->is_leading; i++) {
        search_thread->is_leading =
            worker->search->on_match(worker->search->context, &search_thread->held.items[i]);
        if (!search_thread->is_leading)
            stop(worker, SEARCH_SATISFIED);
    }
    search_thread->held.count = 0;
    return search_thread->is_leading;
}

static bool update(void *context, unsigned percent)
{
    struct search_thread *search_thread = context;
    struct search_worker *worker = search_thread->worker;
    (void)percent;
    pthread_mutex_lock(&worker->lock);
    bool goes_on = worker->end == SEARCH_EXHAUSTED;
    bool leads = worker->shares_done == search_thread->number;
    pthread_mutex_unlock(&worker->lock);
    return goes_on && (!leads || hand_on(search_thread));
}

static enum search_end search_share(struct search_thread *search_thread,
                                    const struct record_range *share, bool may_estimate)
{
    struct reader **reader = &search_thread->reader;
    struct search_plan plan = search_thread->worker->search->plan;
    struct progress_cb progress = { update, search_thread };
    struct location from = location_nowhere();
    struct decoded_record decoded = { .stream = share->stream };
    struct record_range range;
    enum search_end end = SEARCH_EXHAUSTED;
    plan.crosses_streams = false;
    from.stream = share->stream;
    from.record = share->records.first;
    for (bool has_range = search_plan_first_range(&plan, &from, false, &range);
         has_range && range.records.first <= share->records.last;
         has_range = end == SEARCH_EXHAUSTED && search_plan_next_range(&plan, false, &range)) {
        *reader = *reader ? *reader : reader_open(plan.trace, share->stream, 0);
        if (may_estimate)
            reader_allow_estimates(*reader);
        bool is_there = reader_tell(*reader) + 1 == range.records.first;
        if (!update(search_thread, 0) ||
            (!is_there &&
             !reader_seek(*reader, (struct seek_target){ SEEK_RECORD, range.records.first },
                          progress)))
            return SEARCH_CANCELLED;
        while ((end = find_until(*reader, search_thread->matcher,
                                 min_u64(range.records.last, share->records.last), progress,
                                 &decoded)) == SEARCH_SATISFIED) {
            VECTOR_PUSH(&search_thread->held, decoded);
            if ((search_thread->is_leading || search_thread->held.count == MAX_HELD_RECORDS) &&
                !hand_on(search_thread))
                return SEARCH_CANCELLED;
        }
    }
    return end;
}

/* Returns once it is the share's turn, and its hits are handed on. */
static enum search_end read_share(struct search_thread *search_thread,
                                  const struct record_range *share)
{
    const struct parallel_search *search = search_thread->worker->search;
    search_thread->reader = search_thread->number == 0 ? search->reader : NULL;
    enum search_end end =
        search_share(search_thread, share, search_thread->number > 0 && !search->plan.snapshot);
    hand_on(search_thread);
    if (search_thread->has_wrong_ordinals) {
        reader_close(search_thread->reader);
        search_thread->reader = NULL;
        end = search_share(search_thread, share, false);
        hand_on(search_thread);
    }
    /* One record more ends the part: that tests its checksum, and confirms the next one's start. */
    struct record next;
    if (search_thread->is_leading && search_thread->reader &&
        reader_tell(search_thread->reader) == share->records.last)
        reader_next(search_thread->reader, &next);
    return end;
}

static void labour(size_t number, void *context)
{
    struct search_worker *worker = context;
    const struct parallel_search *search = worker->search;
    struct search_thread search_thread = {
        .worker = worker, .matcher = matcher_new(search->plan.filter, search->plan.trace)
    };
    (void)number;
    for (struct record_range share; take_share(&search_thread, &share);) {
        enum search_end end = read_share(&search_thread, &share);
        struct reader *reader = search_thread.reader;
        const char *problem = reader ? reader_problem(reader) : NULL;
        if ((search_thread.is_leading || !worker->is_shared) && problem && search->on_problem &&
            share.stream != worker->damaged_stream) {
            worker->damaged_stream = share.stream;
            search->on_problem(search->context, problem);
        }
        if (end != SEARCH_EXHAUSTED)
            stop(worker, end);
        if (reader != search->reader)
            reader_close(reader);
        pthread_mutex_lock(&worker->lock);
        worker->shares_done++;
        pthread_cond_broadcast(&worker->advanced);
        pthread_mutex_unlock(&worker->lock);
    }
    matcher_free(search_thread.matcher);
    free(search_thread.held.items);
}

enum search_end search_all(const struct parallel_search *search)
{
    const struct trace *trace = search->plan.trace;
    struct search_worker worker = {
        .search = search, .next = search->from, .end = SEARCH_EXHAUSTED, .damaged_stream = NO_STREAM
    };
    if (search->from.stream == NO_STREAM) {
        worker.next.stream = 0;
        worker.next.record = 1;
    }
    uint64_t parts = 0;
    for (uint32_t i = 0; i < trace->streams.count; i++)
        parts += search->from.stream == NO_STREAM || search->from.stream == i
                     ? trace->streams.items[i].parts
                     : 0;
    pthread_mutex_init(&worker.lock, NULL);
    pthread_cond_init(&worker.advanced, NULL);
    unsigned threads = (unsigned)max_u64(min_u64(search->jobs, parts), 1);
    worker.is_shared = threads > 1;
    parallel_for(threads, threads, labour, &worker);
    pthread_cond_destroy(&worker.advanced);
    pthread_mutex_destroy(&worker.lock);
    return worker.end;
}
