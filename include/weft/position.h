/* Positions as people type them: T165:i1855, cpu3@+1.2s, 50%, or a line from DynamoRIO's checker.
 */
#ifndef WEFT_POSITION_H
#define WEFT_POSITION_H

#include "weft/record.h"
#include "weft/survey.h"

struct position {
    enum position_scope {
        SCOPE_TRACE,
        SCOPE_THREAD,
        SCOPE_CORE,
        SCOPE_CPU,
    } scope;
    int64_t id;
    enum position_unit {
        AT_RECORD,
        AT_INSTRUCTION,
        AT_OFFSET_NS,
        AT_TIMESTAMP,
        AT_MILLIONTHS, /* of the time span */
    } unit;
    uint64_t value;
    bool is_in_seconds; /* of a timestamp that was not given raw */
};

/* The text after a prefix such as "window.0001:". It sets `window` only if there is one. */
const char *position_split_window(const char *text, struct word *window);

bool position_parse(const char *text, struct position *position, struct error *error);

enum resolution {
    POSITION_FOUND,
    POSITION_NEEDS_SCAN, /* ask again with a complete survey */
    POSITION_ABSENT,     /* the error says why */
};

/* An ordinal within a stream resolves at once, and is checked only if that stream is scanned. */
enum resolution position_resolve(const struct position *position, const struct survey *survey,
                                 struct place *place, struct error *error);

/* On a complete survey: the time that it names, or else that of its place. */
bool position_time(const struct position *position, const struct survey *survey, uint64_t *time,
                   struct error *error);

/* The text that leads back to a place; empty if there is none. */
struct word position_text(const struct trace *trace, const struct place *place);

/* What a reader should seek to reach a place. */
struct goal position_goal(const struct place *place);

#endif
