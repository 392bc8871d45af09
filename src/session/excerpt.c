#include "weft/excerpt.h"

#include <stdlib.h>
#include <string.h>

#include "weft/shrinkage.h"

size_t excerpt_find(const struct excerpt *excerpt, struct goal goal)
{
    size_t index = 0;
    while (index < excerpt->count &&
           record_ordinal(&excerpt->hits[index].record, goal.unit) < goal.ordinal)
        index++;
    return index;
}

void excerpt_complete_place(const struct excerpt *excerpt, size_t index, struct place *place)
{
    const struct record *record = &excerpt->hits[index].record;
    place->record = record->number;
    place->instruction = record->instruction;
    if (trace_is_capture(excerpt->trace)) {
        /* A switch is as much the thread's that comes in, and a wake-up the woken one's. */
        if (!record_concerns(excerpt->trace, record, place->tid))
            place->tid = record->tid;
        if (place->tid == 0 && record->other_tid > 0)
            place->tid = record->other_tid;
        place->cpu = record->cpu;
        place->time = record->timestamp;
        return;
    }
    place->tid = record->tid;
    for (size_t i = index + 1; i-- > 0;) {
        record = &excerpt->hits[i].record;
        if (record->timestamp != UNKNOWN && record->tid == place->tid) {
            place->time = clock_time(&excerpt->trace->clock, record->timestamp, place->time);
            break;
        }
    }
}

/* Reads from well before the goal, dropping the oldest records until it is central. */
static void read_around(struct excerpt *excerpt, struct reader *reader, struct goal goal,
                        struct onlooker onlooker)
{
    enum {
        STEP = EXCERPT_RECORDS / 4
    };
    const struct format *format = excerpt->trace->format;
    struct goal start = { goal.unit, capped_difference(goal.ordinal, EXCERPT_RECORDS / 2) };
    if (!format->reader_seek(reader, start, onlooker))
        return;
    while (excerpt->count < EXCERPT_RECORDS ||
           excerpt_find(excerpt, goal) >= EXCERPT_RECORDS - STEP) {
        if (excerpt->count == EXCERPT_RECORDS) {
            if (!onlooker_agrees(onlooker, 1, 1))
                return;
            excerpt->count -= STEP;
            memmove(excerpt->hits, excerpt->hits + STEP, excerpt->count * sizeof(struct hit));
        }
        struct hit *hit = &excerpt->hits[excerpt->count];
        hit->stream = excerpt->stream;
        excerpt->reaches_end = !format->reader_next(reader, &hit->record);
        if (excerpt->reaches_end)
            return;
        hit_describe(hit, excerpt->trace, reader);
        excerpt->count++;
    }
}

static void run(struct errand *errand, struct onlooker onlooker)
{
    struct excerpt *excerpt = (struct excerpt *)errand;
    const struct format *format = excerpt->trace->format;
    struct reader *reader = readers_obtain(excerpt->readers, excerpt->stream);
    excerpt->hits = memory_resize(NULL, EXCERPT_RECORDS, sizeof(struct hit));
    read_around(excerpt, reader, excerpt->goal, onlooker);
    /* The stream may end well before the goal. The reader then knows where. */
    if (excerpt->reaches_end && excerpt->count == 0)
        read_around(excerpt, reader, (struct goal){ GOAL_RECORD, format->reader_tell(reader) },
                    onlooker);
    excerpt->is_estimated = format->reader_is_exact && !format->reader_is_exact(reader);
    excerpt->has_lost_file =
        !stream_is_still_whole(excerpt->trace, excerpt->stream, &excerpt->loss);
}

static void clear(struct errand *errand)
{
    free(((struct excerpt *)errand)->hits);
}

struct errand *excerpt_errand(const struct trace *trace, struct readers *readers, uint32_t stream,
                              struct goal goal)
{
    struct excerpt *excerpt = memory_zeroed(1, sizeof *excerpt);
    *excerpt = (struct excerpt){ { run, clear }, trace, readers, stream, .goal = goal };
    return &excerpt->errand;
}
