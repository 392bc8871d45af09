/* Parses the lines of a simulator's log into entries. */
#pragma once

#include "weft/formats/dynamorio/sched_log.h"

enum line_meaning {
    LINE_UNREAD,
    LINE_TORN,     /* it has only a part of an entry */
    LINE_GIVEN_UP, /* a pattern hit its match limit on it */
    LINE_KNOWN,    /* understood, but not an entry */
    LINE_ENTRY,
    LINE_SUMMARY_ENTRY, /* from the final table, which counts only without other entries */
};

struct log_parser;

/* Makes a parser for the user's expression, or with NULL for DynamoRIO's own logs. */
struct log_parser *log_parser_new(const char *pattern, struct error *error);
void log_parser_free(struct log_parser *parser);

/* Parses the next message of a line, which has several where threads have written at once. Moves
 * `*rest` past it, or sets it to NULL at the line's end. */
enum line_meaning log_parser_next(struct log_parser *parser, const char **rest,
                                  struct sched_log_entry *entry);

/* Stores what the whole log has said about its outputs and its end. */
void log_parser_finish(struct log_parser *parser, struct sched_log *log);
