/* Decodes the payloads of tracepoints by the layouts that the capture itself gives. */
#pragma once

#include <event-parse.h>

#include "capture.h"

/* Returns an empty set of formats, which tep_free releases. */
struct tep_handle *tracepoint_formats_new(int long_size, bool is_big_endian);

/* Adds the text of a tracefs "format" file, unless it is damaged. */
void tracepoint_formats_add(struct tep_handle *formats, const char *format, size_t size,
                            const char *system);

enum field_role {
    FIELD_COMM,
    FIELD_TID,
    FIELD_PRIO,
    FIELD_VALUE,
    FIELD_NEXT_COMM,
    FIELD_OPERAND,
    FIELD_NEXT_PRIO,
    FIELD_ROLES,
};

struct field {
    unsigned offset, size; /* the size is 0 if there is no such field */
    bool is_signed;
    bool is_indirect, is_relative;
};

struct tracepoint {
    const struct tep_event *format; /* NULL for one that is guessed */
    enum event_kind kind;
    enum wake_stage stages; /* if it is a wake-up */
    uint32_t name;
    bool is_big_endian;
    bool has_own_text; /* its parser writes the text of an EVENT_OTHER */
    enum handler_edge handler;
    enum track_event track_event;
    struct field message; /* of a print event */
    struct field fields[FIELD_ROLES];
    struct field common_flags, common_pid;
    struct known_state {
        uint64_t state;
        uint32_t name;
        bool is_runnable;
    } states[11]; /* a cache; no two powers of two up to 512 share a remainder */
};

struct tracepoint tracepoint_of(struct tep_event *format, struct strings *strings);

/* Guesses a missing format from the first payload, by the layouts of 64-bit kernels. */
struct tracepoint tracepoint_guess(const unsigned char *payload, size_t size, uint64_t id,
                                   struct strings *strings);

/* Fills in all of an event but `time`, `cpu`, `tid` and `pid`. Returns the payload's common_pid, or
 * NO_ID. */
int32_t tracepoint_decode(struct tracepoint *tracepoint, const unsigned char *bytes, size_t size,
                          struct event_sink *sink, struct kernel_event *event);
