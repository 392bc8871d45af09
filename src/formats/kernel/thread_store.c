#include "thread_store.h"

#include <stdlib.h>

#include "weft/base/memory.h"

enum {
    MIN_CACHED = 1 << 8,
    MAX_CACHED = 1 << 14,
};

struct thread_store thread_store_open(struct pager *pager)
{
    size_t size = MAX_CACHED;
    while (size > MIN_CACHED && size * sizeof(struct thread_state) > pager_budget(pager) / 8)
        size /= 2;
    return (struct thread_store){ .rows = table_new(pager, sizeof(struct thread_state)),
                                  .numbers.value_size = sizeof(uint32_t),
                                  .cache = memory_zeroed(size, sizeof(struct thread_state)),
                                  .cache_size = size };
}

void thread_store_close(struct thread_store *store)
{
    table_free(store->rows);
    map_clear(&store->numbers);
    free(store->cache);
}

static struct thread_state *evict(struct thread_store *store, size_t key)
{
    struct thread_state *cached = &store->cache[key & (store->cache_size - 1)];
    if (cached->tid != 0) {
        table_write(store->rows, cached->number, 1, cached);
        cached->tid = 0;
    }
    return cached;
}

struct thread_state *thread_store_add(struct thread_store *store, int32_t tid)
{
    struct thread_state *thread = evict(store, (size_t)tid);
    *thread = (struct thread_state){
        .tid = tid, .pid = NO_ID, .number = (uint32_t)table_count(store->rows), .cpu = NO_ID
    };
    table_append(store->rows, thread);
    *(uint32_t *)map_get_or_add(&store->numbers, (uint64_t)tid, NULL) = thread->number;
    return thread;
}

struct thread_state *thread_store_at(struct thread_store *store, uint32_t number, int32_t tid)
{
    struct thread_state *thread = &store->cache[(size_t)tid & (store->cache_size - 1)];
    if (thread->tid != tid || thread->number != number)
        table_read(store->rows, number, 1, evict(store, (size_t)tid));
    return thread;
}

struct thread_state *thread_store_load(struct thread_store *store, int32_t tid)
{
    const uint32_t *number = map_find(&store->numbers, (uint64_t)tid);
    return number ? thread_store_at(store, *number, tid) : NULL;
}

void thread_store_flush(struct thread_store *store)
{
    for (size_t i = 0; i < store->cache_size; i++)
        evict(store, i);
}
