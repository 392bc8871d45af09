/* Turns the lines of ftrace, `trace-cmd report` and `perf script` into events. A line that carries
 * data is read, or a finding names it. */
#ifndef WEFT_KERNEL_FTRACE_PARSER_H
#define WEFT_KERNEL_FTRACE_PARSER_H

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
};

/* What a text is, by its first lines. */
struct text_head parser_recognise(struct pasted_text *input);

/* The same for the start of a text in memory, which it changes. */
struct text_head parser_recognise_text(char *text);

struct parser *parser_new(struct event_sink *sink);
void parser_free(struct parser *parser);

/* Before the first line, learns from the start of a `perf script` text how it was recorded. */
void parser_look_ahead(struct parser *parser, struct pasted_text *input);

/* `has_end` is false for a last line that lacks its line feed. */
void parser_take_line(struct parser *parser, const char *line, bool has_end);
uint64_t parser_line_count(const struct parser *parser);

/* After the last line. Passes on what is pending, and reports what the text lacks. */
void parser_finish(struct parser *parser);

#endif
