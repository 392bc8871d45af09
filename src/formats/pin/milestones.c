#include "pin.h"

enum {
    MOST_MILESTONES = 65536
};

void milestones_offer(struct milestones *milestones, struct milestone milestone)
{
    pthread_mutex_lock(&milestones->lock);
    if (milestone.records == (milestones->offsets.count + 1) * milestones->spacing &&
        milestone.offset != UNKNOWN)
        VECTOR_PUSH(&milestones->offsets, milestone.offset);
    if (milestones->offsets.count == MOST_MILESTONES) {
        milestones->offsets.count /= 2;
        milestones->spacing *= 2;
        for (size_t i = 0; i < milestones->offsets.count; i++)
            milestones->offsets.items[i] = milestones->offsets.items[2 * i + 1];
    }
    pthread_mutex_unlock(&milestones->lock);
}

struct milestone milestones_before(struct milestones *milestones, uint64_t records)
{
    struct milestone found = { 0 };
    pthread_mutex_lock(&milestones->lock);
    uint64_t number = lesser(records / milestones->spacing, milestones->offsets.count);
    if (number > 0)
        found = (struct milestone){ number * milestones->spacing,
                                    milestones->offsets.items[number - 1] };
    pthread_mutex_unlock(&milestones->lock);
    return found;
}

/* An annex is the spacing, and then the offsets. */
void milestones_write(struct milestones *milestones, struct table *annex)
{
    pthread_mutex_lock(&milestones->lock);
    table_append(annex, &milestones->spacing);
    table_write(annex, 1, milestones->offsets.count, milestones->offsets.items);
    pthread_mutex_unlock(&milestones->lock);
}

bool milestones_read(struct milestones *milestones, const struct table *annex)
{
    uint64_t spacing = 0;
    if (table_count(annex) > 0 && table_count(annex) <= MOST_MILESTONES)
        table_read(annex, 0, 1, &spacing);
    if (spacing < LEAST_SPACING)
        return false;
    pthread_mutex_lock(&milestones->lock);
    size_t count = (size_t)table_count(annex) - 1;
    milestones->spacing = spacing;
    milestones->offsets.items = memory_resize(milestones->offsets.items, count, sizeof(uint64_t));
    milestones->offsets.count = milestones->offsets.capacity = count;
    table_read(annex, 1, count, milestones->offsets.items);
    pthread_mutex_unlock(&milestones->lock);
    return true;
}
