#include "weft/browser.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "weft/format.h"
#include "weft/worker.h"

enum {
    PROGRESS_MS = 100,
    READERS = 4, /* kept open with their checkpoints, for the streams visited last */
};

struct open_reader {
    uint32_t stream;
    struct reader *reader;
};

struct browser {
    const struct trace *trace;
    uint64_t memory;
    int wake_fd;
    pthread_t thread;
    struct open_reader readers[READERS]; /* the latest first */
    atomic_bool superseded;
    _Atomic unsigned percent;
    uint64_t told_ms; /* when the request came, or its progress was last told */

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t requested;
    uint32_t stream; /* of the request that waits, or NO_STREAM */
    struct goal goal;
    struct search_request search; /* its expression is empty unless that is one */
    struct excerpt *answer;
    bool closing;
};

/* Each reader holds what its file's packing asks for, and that may be much. */
static size_t readers_to_keep(const struct browser *browser)
{
    uint64_t affordable = browser->memory / greater(browser->trace->unpacking_bytes, 1);
    return (size_t)greater(lesser(lesser(READERS, browser->trace->streams.count), affordable), 1);
}

static struct reader *reader_for(struct browser *browser, uint32_t stream)
{
    const struct format *format = browser->trace->format;
    size_t slot = 0;
    while (slot + 1 < readers_to_keep(browser) && browser->readers[slot].stream != stream)
        slot++;
    struct open_reader found = browser->readers[slot];
    if (found.stream != stream) {
        format->reader_close(found.reader);
        found.stream = stream;
        found.reader =
            format->reader_open(browser->trace, stream, browser->memory / readers_to_keep(browser));
    }
    memmove(&browser->readers[1], &browser->readers[0], slot * sizeof found);
    browser->readers[0] = found;
    return found.reader;
}

size_t excerpt_find(const struct excerpt *excerpt, struct goal goal)
{
    size_t index = 0;
    while (index < excerpt->count &&
           record_ordinal(&excerpt->records[index], goal.unit) < goal.ordinal)
        index++;
    return index;
}

struct sentence excerpt_text(const struct excerpt *excerpt, const struct trace *trace, size_t index)
{
    return trace->format->reader_text
               ? excerpt->texts[index]
               : trace->format->record_text(trace, excerpt->stream, &excerpt->records[index]);
}

static bool note_progress(void *context, unsigned percent)
{
    struct browser *browser = context;
    if (worker_monotonic_ms() - browser->told_ms >= PROGRESS_MS) {
        browser->told_ms = worker_monotonic_ms();
        browser->percent = percent;
        worker_wake(browser->wake_fd);
    }
    return !browser->superseded;
}

unsigned browser_progress(const struct browser *browser)
{
    return browser->superseded ? NOT_SEEKING : browser->percent;
}

/* Reads from `lead` ordinals before the goal, dropping the oldest records until it is central. */
static bool read_around(struct browser *browser, struct excerpt *excerpt, uint64_t lead)
{
    enum {
        STEP = EXCERPT_RECORDS / 4
    };
    const struct format *format = browser->trace->format;
    struct reader *reader = reader_for(browser, excerpt->stream);
    struct goal start = { excerpt->goal.unit, capped_difference(excerpt->goal.ordinal, lead) };
    if (!format->reader_seek(reader, start, (struct onlooker){ note_progress, browser }))
        return false;
    while (!browser->superseded) {
        if (excerpt->count == EXCERPT_RECORDS) {
            if (excerpt_find(excerpt, excerpt->goal) < EXCERPT_RECORDS - STEP)
                return true;
            excerpt->count -= STEP;
            memmove(excerpt->records, excerpt->records + STEP,
                    excerpt->count * sizeof(struct record));
            if (format->reader_text)
                memmove(excerpt->texts, excerpt->texts + STEP,
                        excerpt->count * sizeof(struct sentence));
        }
        excerpt->reaches_end = !format->reader_next(reader, &excerpt->records[excerpt->count]);
        if (excerpt->reaches_end)
            return true;
        if (format->reader_text)
            excerpt->texts[excerpt->count] = format->reader_text(reader);
        excerpt->count++;
    }
    return false;
}

static struct excerpt *read_excerpt(struct browser *browser, uint32_t stream, struct goal goal)
{
    size_t texts = browser->trace->format->reader_text ? EXCERPT_RECORDS : 0;
    struct excerpt *excerpt = memory_zeroed(1, sizeof *excerpt + texts * sizeof(struct sentence));
    excerpt->stream = stream;
    excerpt->goal = goal;
    bool wanted = read_around(browser, excerpt, EXCERPT_RECORDS / 2);
    if (wanted && excerpt->count == 0) {
        /* The stream ends well before the goal. The reader now knows where. */
        const struct format *format = browser->trace->format;
        excerpt->goal =
            (struct goal){ GOAL_RECORD, format->reader_tell(reader_for(browser, stream)) };
        wanted = read_around(browser, excerpt, EXCERPT_RECORDS / 2);
        excerpt->goal = goal;
    }
    if (wanted)
        return excerpt;
    free(excerpt);
    return NULL;
}

static struct excerpt *read_match(struct browser *browser, uint32_t stream,
                                  const struct search_request *request)
{
    struct error ignored;
    struct record record = { 0 };
    struct quest quest = { browser->trace,
                           stream,
                           reader_for(browser, stream),
                           search_pattern(request->expression.text, &ignored),
                           { note_progress, browser },
                           request->records };
    enum quest_end outcome = search_from(&quest, request->from, request->is_backwards, &record);
    pattern_free(quest.pattern);
    struct goal goal = { GOAL_RECORD, outcome == QUEST_FOUND ? record.number : request->from };
    struct excerpt *excerpt =
        outcome == QUEST_CALLED_OFF ? NULL : read_excerpt(browser, stream, goal);
    if (excerpt)
        excerpt->outcome = outcome;
    return excerpt;
}

static void *serve(void *argument)
{
    struct browser *browser = argument;
    pthread_mutex_lock(&browser->lock);
    while (!browser->closing) {
        uint32_t stream = browser->stream;
        struct goal goal = browser->goal;
        struct search_request search = browser->search;
        if (stream == NO_STREAM) {
            pthread_cond_wait(&browser->requested, &browser->lock);
            continue;
        }
        browser->stream = NO_STREAM;
        browser->superseded = false;
        browser->told_ms = worker_monotonic_ms();
        pthread_mutex_unlock(&browser->lock);
        struct excerpt *excerpt = *search.expression.text ? read_match(browser, stream, &search)
                                                          : read_excerpt(browser, stream, goal);
        pthread_mutex_lock(&browser->lock);
        browser->percent = NOT_SEEKING;
        if (browser->superseded) {
            free(excerpt);
        } else {
            browser->answer = excerpt;
            worker_wake(browser->wake_fd);
        }
    }
    pthread_mutex_unlock(&browser->lock);
    return NULL;
}

struct browser *browser_new(const struct trace *trace, uint64_t memory, int wake_fd)
{
    struct browser *browser = memory_zeroed(1, sizeof *browser);
    browser->trace = trace;
    browser->memory = memory;
    browser->wake_fd = wake_fd;
    browser->stream = NO_STREAM;
    browser->percent = NOT_SEEKING;
    for (size_t i = 0; i < READERS; i++)
        browser->readers[i].stream = NO_STREAM;
    pthread_mutex_init(&browser->lock, NULL);
    pthread_cond_init(&browser->requested, NULL);
    browser->thread = worker_start(serve, browser);
    return browser;
}

static void post(struct browser *browser, uint32_t stream, struct goal goal,
                 const struct search_request *search)
{
    pthread_mutex_lock(&browser->lock);
    browser->search = *search;
    browser->stream = stream;
    browser->goal = goal;
    browser->superseded = true;
    free(browser->answer);
    browser->answer = NULL;
    pthread_cond_signal(&browser->requested);
    pthread_mutex_unlock(&browser->lock);
}

void browser_request(struct browser *browser, uint32_t stream, struct goal goal)
{
    post(browser, stream, goal, &(struct search_request){ 0 });
}

void browser_search(struct browser *browser, uint32_t stream, const struct search_request *request)
{
    post(browser, stream, (struct goal){ 0 }, request);
}

struct excerpt *browser_take(struct browser *browser)
{
    pthread_mutex_lock(&browser->lock);
    struct excerpt *answer = browser->answer;
    browser->answer = NULL;
    pthread_mutex_unlock(&browser->lock);
    return answer;
}

void browser_free(struct browser *browser)
{
    if (!browser)
        return;
    pthread_mutex_lock(&browser->lock);
    browser->closing = true;
    pthread_mutex_unlock(&browser->lock);
    browser_request(browser, NO_STREAM, (struct goal){ 0 });
    pthread_join(browser->thread, NULL);
    for (size_t i = 0; i < READERS; i++)
        browser->trace->format->reader_close(browser->readers[i].reader);
    pthread_cond_destroy(&browser->requested);
    pthread_mutex_destroy(&browser->lock);
    free(browser);
}
