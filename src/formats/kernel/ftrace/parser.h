/* Turns the lines of ftrace, `trace-cmd report` and `perf script` into events. A line that carries
 * data is read, or a finding names it. */
#pragma once

#include "../capture.h"
#include "weft/io/pasted_text.h"

enum text_kind {
    TEXT_UNKNOWN,
    TEXT_FTRACE,
    TEXT_PERF_SCRIPT,
};

struct text_head {
    enum text_kind kind;
    bool counts_ticks; /* its clock is a counter */
    bool has_stacks;   /* its first event has one */
};

/* Tells what a text is by its lines around the first event. They come from `input`, or if that is
 * NULL from `text`, which is changed. */
struct text_head parser_recognise(struct pasted_text *input, char *text);

struct parser *parser_new(struct event_sink *sink);
void parser_free(struct parser *parser);

/* Finds out from the start of a `perf script` text how it was recorded. Call it before the first
 * line. */
void parser_look_ahead(struct parser *parser, struct pasted_text *input);

/* Parses a line. `has_end` is false for a last line that lacks its line feed. */
void parser_take_line(struct parser *parser, const char *line, bool has_end);

/* Ends the text: passes on what is pending, and reports what is missing. */
void parser_finish(struct parser *parser);
