#include "pin.h"

enum {
    MAX_SEEK_POINTS = 65536
};

void pin_seek_points_offer(struct pin_seek_points *seek_points, struct pin_seek_point point)
{
    pthread_mutex_lock(&seek_points->lock);
    if (point.records == (seek_points->offsets.count + 1) * seek_points->spacing &&
        point.offset != UNKNOWN)
        VECTOR_PUSH(&seek_points->offsets, point.offset);
    if (seek_points->offsets.count == MAX_SEEK_POINTS) {
        seek_points->offsets.count /= 2;
        seek_points->spacing *= 2;
        for (size_t i = 0; i < seek_points->offsets.count; i++)
            seek_points->offsets.items[i] = seek_points->offsets.items[2 * i + 1];
    }
    pthread_mutex_unlock(&seek_points->lock);
}

struct pin_seek_point pin_seek_points_before(struct pin_seek_points *seek_points, uint64_t records)
{
    struct pin_seek_point found = { 0 };
    pthread_mutex_lock(&seek_points->lock);
    uint64_t number = min_u64(records / seek_points->spacing, seek_points->offsets.count);
    if (number > 0)
        found = (struct pin_seek_point){ number * seek_points->spacing,
                                         seek_points->offsets.items[number - 1] };
    pthread_mutex_unlock(&seek_points->lock);
    return found;
}

/* A cache extra is the spacing, and then the offsets. */
void pin_seek_points_write(struct pin_seek_points *seek_points, struct table *cache_extra)
{
    pthread_mutex_lock(&seek_points->lock);
    table_append(cache_extra, &seek_points->spacing);
    table_write(cache_extra, 1, seek_points->offsets.count, seek_points->offsets.items);
    pthread_mutex_unlock(&seek_points->lock);
}

bool pin_seek_points_read(struct pin_seek_points *seek_points, const struct table *cache_extra)
{
    uint64_t spacing = 0;
    if (table_count(cache_extra) > 0 && table_count(cache_extra) <= MAX_SEEK_POINTS)
        table_read(cache_extra, 0, 1, &spacing);
    if (spacing < MIN_SPACING)
        return false;
    pthread_mutex_lock(&seek_points->lock);
    size_t count = (size_t)table_count(cache_extra) - 1;
    seek_points->spacing = spacing;
    seek_points->offsets.items = memory_resize(seek_points->offsets.items, count, sizeof(uint64_t));
    seek_points->offsets.count = seek_points->offsets.capacity = count;
    table_read(cache_extra, 1, count, seek_points->offsets.items);
    pthread_mutex_unlock(&seek_points->lock);
    return true;
}
