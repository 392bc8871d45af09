/* Decodes the payloads of tracepoints by the layouts that the capture itself gives. */
#ifndef WEFT_KERNEL_TRACEPOINTS_H
#define WEFT_KERNEL_TRACEPOINTS_H

#include <event-parse.h>

#include "capture.h"

/* libtraceevent's parser has global state, so hold this around whatever parses formats. */
void tracepoints_lock(void);
void tracepoints_unlock(void);

enum role_of_field {
    FIELD_NAME,
    FIELD_TID,
    FIELD_PRIORITY,
    FIELD_VALUE,
    FIELD_OTHER_NAME,
    FIELD_OTHER,
    FIELD_OTHER_PRIORITY,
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
    uint32_t name;
    bool is_big_endian;
    enum handler_edge handler;
    struct field fields[FIELD_ROLES];
    struct field common_flags, common_pid;
    struct known_state {
        uint64_t state;
        uint32_t name;
    } states[11]; /* that were spelled last; no two powers of two up to 512 share a remainder */
};

struct tracepoint tracepoint_of(struct tep_event *format, struct strings *strings);

/* For a capture that has lost its formats: by what a first payload looks like on 64-bit kernels. */
struct tracepoint tracepoint_guess(const unsigned char *payload, size_t size, uint64_t id,
                                   struct strings *strings);

/* Fills in all of an event but its time, its cpu and on whose time it happened. */
void tracepoint_decode(struct tracepoint *tracepoint, const unsigned char *bytes, size_t size,
                       struct event_sink *sink, struct kernel_event *event);

/* The kernel's tid of the thread on whose time a payload was written, or NO_ID. */
int32_t tracepoint_own_tid(const struct tracepoint *tracepoint, const unsigned char *bytes,
                           size_t size);

#endif
