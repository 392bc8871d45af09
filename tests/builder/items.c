#include "items.h"

enum {
    PID = 1
};

struct shape shape_default(void)
{
    return (struct shape){ NEWEST_VERSION, DEFAULT_FILE_TYPE, 10000000, false, "zip" };
}

void items_raw(struct items *items, unsigned type, unsigned size, uint64_t value)
{
    struct trace_entry raw = { (uint16_t)type, (uint16_t)size, value };
    bool hidden = type == TYPE_THREAD || type == TYPE_PID || type == TYPE_HEADER ||
                  type == TYPE_FOOTER || type == TYPE_ENCODING ||
                  entry_is_marker(raw, MARKER_BRANCH_TARGET) ||
                  entry_is_marker(raw, MARKER_RECORD_ORDINAL) ||
                  (type_in(type, TYPES_INSTRUCTION) && size == 0);
    VECTOR_PUSH(items, (struct item){ .raw = raw, .hidden = hidden });
}

void items_marker(struct items *items, unsigned kind, uint64_t value)
{
    items_raw(items, TYPE_MARKER, kind, value);
}

void items_stamp(struct items *items, uint64_t timestamp, int64_t cpu)
{
    items_marker(items, MARKER_TIMESTAMP, timestamp);
    items_marker(items, MARKER_CPU_ID, (uint64_t)cpu);
}

void items_turn(struct items *items, int64_t tid)
{
    items_raw(items, TYPE_THREAD, 4, (uint64_t)tid);
    items_raw(items, TYPE_PID, 4, PID);
}

void items_header(struct items *items, const struct shape *shape, int64_t tid)
{
    items_raw(items, TYPE_HEADER, 0, shape->version);
    if (shape->version >= 2) {
        items_marker(items, MARKER_VERSION, shape->version);
        items_marker(items, MARKER_FILETYPE, shape->file_type);
    }
    items_turn(items, tid);
    if (shape->version >= 3 && tid != NO_ID)
        items_marker(items, MARKER_CACHE_LINE_SIZE, 64);
    if (shape->version >= 4 && tid != NO_ID) {
        items_marker(items, MARKER_CHUNK_INSTR_COUNT, shape->chunk_instructions);
        items_marker(items, MARKER_PAGE_SIZE, 4096);
    }
}

void items_exit(struct items *items, int64_t tid)
{
    items_raw(items, TYPE_THREAD_EXIT, 4, (uint64_t)tid);
    items_raw(items, TYPE_FOOTER, 0, 0);
}
