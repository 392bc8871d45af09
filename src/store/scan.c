/* The largest streams go first, so that no worker is left alone with a long one at the end. A
 * stream's parts are handed out in order, which keeps few of them waiting to be joined. */
#include "weft/scan.h"

#include <stdlib.h>

#include "weft/format.h"
#include "weft/worker.h"

struct queued {
    uint64_t bytes;
    uint32_t stream;
};

struct scan {
    const struct trace *trace;
    struct index *index;
    VECTOR(pthread_t) workers;

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t finished;
    unsigned running;
    struct queued *queue;
    size_t queue_head;
    uint32_t *parts_taken; /* by stream */
    uint32_t preferred;
};

static int by_size(const void *left, const void *right)
{
    const struct queued *a = left;
    const struct queued *b = right;
    ORDER_BY(b->bytes, a->bytes);
    ORDER_BY(a->stream, b->stream);
    return 0;
}

struct scan *scan_new(const struct trace *trace, struct pager *pager)
{
    size_t count = trace->streams.count;
    struct scan *scan = memory_zeroed(1, sizeof *scan);
    scan->trace = trace;
    scan->preferred = NO_STREAM;
    scan->parts_taken = memory_zeroed(count, sizeof *scan->parts_taken);
    scan->queue = memory_zeroed(count, sizeof *scan->queue);
    uint64_t total_bytes = 0;
    for (uint32_t i = 0; i < count; i++) {
        scan->queue[i] = (struct queued){ trace->streams.items[i].bytes, i };
        total_bytes += trace->streams.items[i].bytes;
    }
    memory_sort(scan->queue, count, sizeof *scan->queue, by_size);
    scan->index = index_new(pager, count, total_bytes);
    pthread_mutex_init(&scan->lock, NULL);
    pthread_cond_init(&scan->finished, NULL);
    return scan;
}

void scan_free(struct scan *scan)
{
    if (!scan)
        return;
    index_cancel(scan->index);
    for (size_t i = 0; i < scan->workers.count; i++)
        pthread_join(scan->workers.items[i], NULL);
    pthread_cond_destroy(&scan->finished);
    pthread_mutex_destroy(&scan->lock);
    index_free(scan->index);
    free(scan->workers.items);
    free(scan->parts_taken);
    free(scan->queue);
    free(scan);
}

static bool has_parts_left(const struct scan *scan, uint32_t stream)
{
    return stream != NO_STREAM &&
           scan->parts_taken[stream] < scan->trace->streams.items[stream].parts;
}

static uint32_t next_stream(struct scan *scan)
{
    if (has_parts_left(scan, scan->preferred))
        return scan->preferred;
    for (; scan->queue_head < scan->trace->streams.count; scan->queue_head++) {
        if (has_parts_left(scan, scan->queue[scan->queue_head].stream))
            return scan->queue[scan->queue_head].stream;
    }
    return NO_STREAM;
}

static void *work(void *argument)
{
    struct scan *scan = argument;
    pthread_mutex_lock(&scan->lock);
    for (uint32_t stream;
         index_advance(scan->index, 0) && (stream = next_stream(scan)) != NO_STREAM;) {
        uint32_t part = scan->parts_taken[stream]++;
        pthread_mutex_unlock(&scan->lock);
        scan->trace->format->scan(scan->trace, stream, part, scan->index);
        pthread_mutex_lock(&scan->lock);
    }
    scan->running--;
    pthread_cond_broadcast(&scan->finished);
    pthread_mutex_unlock(&scan->lock);
    return NULL;
}

void scan_start(struct scan *scan, unsigned jobs)
{
    uint64_t parts = 0;
    for (size_t i = 0; i < scan->trace->streams.count; i++)
        parts += scan->trace->streams.items[i].parts;
    pthread_mutex_lock(&scan->lock);
    for (; scan->running < lesser(jobs, parts); scan->running++)
        VECTOR_PUSH(&scan->workers, worker_start(work, scan));
    pthread_mutex_unlock(&scan->lock);
}

bool scan_wait(struct scan *scan, unsigned timeout_ms)
{
    struct timespec deadline = worker_deadline(timeout_ms);
    pthread_mutex_lock(&scan->lock);
    while (scan->running > 0 &&
           pthread_cond_timedwait(&scan->finished, &scan->lock, &deadline) == 0)
        continue;
    bool done = scan->running == 0;
    pthread_mutex_unlock(&scan->lock);
    return done;
}

void scan_prefer(struct scan *scan, uint32_t stream)
{
    pthread_mutex_lock(&scan->lock);
    scan->preferred = stream;
    pthread_mutex_unlock(&scan->lock);
}

struct index *scan_index(const struct scan *scan)
{
    return scan->index;
}
