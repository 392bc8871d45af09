/* Loads a report's lines in memory, since wrapped ones can be joined only by looking ahead. */
#include <stdlib.h>
#include <string.h>

#include "../importer.h"
#include "report_builder.h"
#include "weft/io/lines.h"
#include "weft/io/pasted_text.h"

enum {
    LINE_COST_BYTES = 48
};

static void decode_quoted_printable(struct report_builder *builder)
{
    struct report_line *lines = builder->lines.items;
    struct mail_part part = { 0 };
    size_t kept = 0;
    size_t length = 0; /* of the latest line that is kept */
    bool is_continued = false;
    for (size_t i = 0; i < builder->lines.count; i++) {
        bool is_encoded = mail_is_encoded(&part, lines[i].text);
        bool continues = is_continued && is_encoded && length < MAX_LINE_BYTES;
        is_continued = is_encoded && mail_decode(lines[i].text);
        size_t more = strlen(lines[i].text);
        if (continues) {
            lines[kept - 1].text = memory_resize(lines[kept - 1].text, length + more + 1, 1);
            memcpy(lines[kept - 1].text + length, lines[i].text, more + 1);
            free(lines[i].text);
        } else {
            lines[kept++] = lines[i];
        }
        length = continues ? length + more : more;
        if (is_encoded && !is_continued)
            pasted_clean(lines[kept - 1].text);
    }
    builder->lines.count = kept;
}

static void remove_quoting(struct report_builder *builder)
{
    struct mail_quoting quoting = { 0 };
    for (size_t i = 0; i < builder->lines.count; i++) {
        char *text = builder_text(builder, i);
        bool next_has_mark = *builder_text(builder, i + 1) == '>';
        const char *rest = mail_unquote(&quoting, text, strlen(text), next_has_mark);
        text_remove_start(text, (size_t)(rest - text));
        text_trim_end(text);
    }
}

void report_builder_load(struct report_builder *builder, const struct container *container)
{
    struct lines *lines = lines_open(container);
    uint64_t bytes = 0;
    uint32_t number = 0;
    bool was_progress = false;
    for (char *text; !builder->is_too_long && (text = lines_read(lines, LINE_ENDS).text);) {
        pasted_clean(text);
        /* VTune redraws its progress after a bare carriage return, where an editor shows one line.
         */
        bool is_progress = strstr(text, ": Executing actions");
        number += !is_progress || !was_progress;
        was_progress = is_progress;
        VECTOR_PUSH(&builder->lines, (struct report_line){ memory_string(text), number, false });
        builder->ends_inside_line = !lines_was_whole(lines);
        bytes += max_u64(strlen(text), LINE_COST_BYTES);
        builder->is_too_long = bytes > MAX_REPORT_BYTES;
    }
    builder->has_zeros = *lines_damage(lines).text;
    builder->is_stopped =
        format_report_text(builder->trace, lines, number, &builder->trace->findings);
    lines_close(lines);
    decode_quoted_printable(builder);
    VECTOR_PUSH(&builder->lines, (struct report_line){ .text = memory_string("") });
    builder->lines.count--;
    remove_quoting(builder);
}

size_t builder_next_line(const struct report_builder *builder, size_t index)
{
    while (++index < builder->lines.count && !*builder_text(builder, index))
        continue;
    return (size_t)min_u64(index, builder->lines.count);
}
