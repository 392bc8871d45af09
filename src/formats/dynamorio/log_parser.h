/* Turns the lines of a simulator's log into steps. */
#ifndef WEFT_DYNAMORIO_LOG_PARSER_H
#define WEFT_DYNAMORIO_LOG_PARSER_H

#include "weft/base/error.h"
#include "weft/formats/dynamorio/sched_log.h"

enum line_meaning {
    LINE_UNREAD,
    LINE_TORN,     /* it has a part of a step, but not all of it */
    LINE_GIVEN_UP, /* a pattern takes too many steps on it */
    LINE_KNOWN,    /* it says something of the run, but is no step */
    LINE_STEP,
    LINE_SUMMARY_STEP, /* from a table at the end, which counts only if there are no other steps */
};

struct log_parser;

/* `pattern` is the user's expression, or NULL for DynamoRIO's own logs. */
struct log_parser *log_parser_new(const char *pattern, struct error *error);
void log_parser_free(struct log_parser *parser);

/* Takes the next message of a line, which has several where threads have written at once. It moves
 * `*rest` past that, or sets it to NULL at the line's end. */
enum line_meaning log_parser_take(struct log_parser *parser, const char **rest,
                                  struct sched_log_entry *log_entry);

/* After the last line: what the log has said about its outputs and its end. */
void log_parser_finish(struct log_parser *parser, struct sched_log *sched_log);

#endif
