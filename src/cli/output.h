/* Text and JSON on standard output, and messages on standard error. Private to src/cli.
 *
 * All text goes through here, so nothing from a trace or a file name can reach a terminal as a
 * control sequence. */
#ifndef WEFT_CLI_OUTPUT_H
#define WEFT_CLI_OUTPUT_H

#include "cli.h"
#include "weft/base/text_block.h"
#include "weft/view/render.h"
#include "weft/view/views.h"

enum style {
    STYLE_PLAIN,
    STYLE_HEADING,
    STYLE_ERROR,
    STYLE_WARNING,
    STYLE_NOTE,
    STYLE_GOOD,
};

/* These print a part of a line, a line, a line as a heading, and the end of a line. */
void output_text(const struct invocation *invocation, enum style style, const char *format, ...)
    PRINTF_LIKE(3, 4);
void output_line(const char *format, ...) PRINTF_LIKE(1, 2);
void output_heading(const struct invocation *invocation, const char *format, ...) PRINTF_LIKE(2, 3);
void output_newline(void);

/* Prints a view as aligned text. */
void output_table(const struct invocation *invocation, struct view view);

/* Prints a text block, and clears it. */
void output_text_block(const struct invocation *invocation, struct text_block *text_block);

/* Prints "weft: ..." on standard error. */
void output_warning(const char *format, ...) PRINTF_LIKE(1, 2);

/* Says which parts of a trace could not be read, so that partial figures never pass for whole. */
void output_damage(const struct findings *findings);

/* Draws a progress bar on standard error if that is a terminal. It is a workspace's `on_progress`.
 */
bool output_progress(void *context, const struct trace *trace, unsigned percent);

/* Begins a JSON document in which each item of a list has a line. */
struct json output_json(void);

#endif
