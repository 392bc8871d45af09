#include "entries.h"

#include <stdlib.h>
#include <string.h>

#include "weft/path.h"

enum {
    BATCH_BYTES = 256 * ENTRY_BYTES
};

struct reader {
    const struct container *container;
    size_t member;
    struct source *source;
    unsigned char batch[BATCH_BYTES];
    size_t size, at;
    uint64_t number; /* of the latest entry */
    enum check fault;
    struct error problem;
};

struct container *entries_adopt(struct trace *trace, const struct container *container,
                                enum sharding sharding, const char *format_name)
{
    struct container *kept = memory_zeroed(1, sizeof *kept);
    *kept = *container;
    trace->detail = kept;
    format_begin_derived(trace, kept, sharding, format_name);
    entries_report_lost_directory(kept, &trace->findings);
    return kept;
}

void entries_release(struct trace *trace)
{
    if (trace->detail)
        container_close(trace->detail);
    free(trace->detail);
}

struct stream entries_stream(const struct container *container, size_t member, int64_t id)
{
    return (struct stream){ container->path,
                            id,
                            NO_ID,
                            NO_ID,
                            NO_ID,
                            UNKNOWN,
                            container->members.items[member].packed_size,
                            1,
                            NULL };
}

struct reader *entries_open(const struct container *container, size_t member)
{
    struct reader *reader = memory_zeroed(1, sizeof *reader);
    reader->container = container;
    reader->member = member;
    reader->source = source_open(container, member);
    return reader;
}

struct reader *entries_open_stream(const struct trace *trace, uint32_t stream, uint64_t memory)
{
    (void)memory;
    return entries_open(trace->detail, stream);
}

void entries_close(struct reader *reader)
{
    if (reader)
        source_close(reader->source);
    free(reader);
}

const struct member *entries_member(const struct reader *reader)
{
    return &reader->container->members.items[reader->member];
}

static void note_problem(struct reader *reader)
{
    enum source_state state = source_state(reader->source);
    if (state == SOURCE_ENDED && reader->at == reader->size)
        return;
    reader->fault = state == SOURCE_CORRUPT ? CHECK_MEMBER_CRC : CHECK_CUT_FILE;
    if (state == SOURCE_UNREADABLE)
        reader->fault = CHECK_UNREADABLE_FILE;
    error_set(&reader->problem, "%s%s%s: %s, after entry %s", path_name(reader->container->path),
              reader->container->is_zip ? ", member " : "", entries_member(reader)->name,
              state == SOURCE_ENDED ? "the data is cut short" : source_problem(reader->source),
              text_count(reader->number).text);
}

bool entries_next(struct reader *reader, unsigned char *bytes)
{
    if (reader->at == reader->size) {
        reader->size = source_read(reader->source, reader->batch, sizeof reader->batch);
        reader->at = 0;
    }
    if (reader->size - reader->at < ENTRY_BYTES) {
        note_problem(reader);
        return false;
    }
    memcpy(bytes, reader->batch + reader->at, ENTRY_BYTES);
    reader->at += ENTRY_BYTES;
    reader->number++;
    return true;
}

/* A list's instructions belong to many threads, so only a record can be a goal. */
bool entries_seek(struct reader *reader, struct goal goal, struct onlooker onlooker)
{
    uint64_t before = goal.unit == GOAL_RECORD ? capped_difference(goal.ordinal, 1) : 0;
    if (reader->number > before) {
        source_close(reader->source);
        reader->source = source_open(reader->container, reader->member);
        reader->number = reader->size = reader->at = 0;
    }
    for (unsigned char bytes[ENTRY_BYTES];
         reader->number < before && entries_next(reader, bytes);) {
        if (reader->at == reader->size && !onlooker_agrees(onlooker, reader->number, before))
            return false;
    }
    return true;
}

uint64_t entries_tell(const struct reader *reader)
{
    return reader->number;
}

const char *entries_problem(const struct reader *reader)
{
    return *reader->problem.message ? reader->problem.message : NULL;
}

const char *entries_type(const struct record *record)
{
    (void)record;
    return "entry";
}

bool entries_report_problem(const struct reader *reader, struct findings *findings)
{
    if (entries_problem(reader))
        findings_fold(findings, 0, finding_at(reader->fault, place_nowhere()), "%s",
                      entries_problem(reader));
    return entries_problem(reader) != NULL;
}

void entries_report_lost_directory(const struct container *container, struct findings *findings)
{
    if (container->recovered)
        findings_add(findings, finding_at(CHECK_CUT_FILE, place_nowhere()), "%s: %s",
                     path_name(container->path), container_loss(container).text);
}
