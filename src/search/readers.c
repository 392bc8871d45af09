#include <stdlib.h>
#include <string.h>

#include "course.h"

enum {
    MOST_READERS = 4
};

struct readers {
    const struct trace *trace;
    uint64_t memory;
    size_t most;
    struct open_reader {
        uint32_t stream;
        struct reader *reader;
    } open[MOST_READERS]; /* the latest first */

    struct table *turns; /* the latest that were asked for, or NULL */
    int64_t turns_tid, turns_cpu;
    const struct table *turns_runs;
};

struct readers *readers_new(const struct trace *trace, uint64_t memory)
{
    struct readers *readers = memory_zeroed(1, sizeof *readers);
    /* Each holds what its file's packing asks for, and that may be much. */
    uint64_t affordable = memory / greater(trace->unpacking_bytes, 1);
    readers->trace = trace;
    readers->memory = memory;
    readers->most =
        (size_t)greater(lesser(lesser(MOST_READERS, trace->streams.count), affordable), 1);
    for (size_t i = 0; i < MOST_READERS; i++)
        readers->open[i].stream = NO_STREAM;
    return readers;
}

void readers_free(struct readers *readers)
{
    for (size_t i = 0; readers && i < MOST_READERS; i++)
        readers->trace->format->reader_close(readers->open[i].reader);
    if (readers)
        table_free(readers->turns);
    free(readers);
}

struct reader *readers_obtain(struct readers *readers, uint32_t stream)
{
    const struct format *format = readers->trace->format;
    size_t slot = 0;
    while (slot + 1 < readers->most && readers->open[slot].stream != stream)
        slot++;
    struct open_reader found = readers->open[slot];
    if (found.stream != stream) {
        format->reader_close(found.reader);
        found =
            (struct open_reader){ stream, format->reader_open(readers->trace, stream,
                                                              readers->memory / readers->most) };
        if (format->reader_allow_estimates)
            format->reader_allow_estimates(found.reader);
    }
    memmove(&readers->open[1], &readers->open[0], slot * sizeof found);
    readers->open[0] = found;
    return found.reader;
}

const struct table *readers_turns(struct readers *readers, const struct course *course,
                                  struct onlooker onlooker)
{
    const struct sieve *sieve = course->sieve;
    if (!readers->turns || readers->turns_tid != sieve->tid || readers->turns_cpu != sieve->cpu ||
        readers->turns_runs != sieve->runs) {
        table_free(readers->turns);
        readers->turns = playback_applies(course) ? playback_turns(sieve, onlooker)
                                                  : course_turns(course->survey, sieve, onlooker);
        readers->turns_runs = sieve->runs;
        readers->turns_tid = sieve->tid;
        readers->turns_cpu = sieve->cpu;
    }
    return readers->turns;
}
