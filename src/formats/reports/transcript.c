/* A report's lines in memory, since wrapped ones can be joined only by looking ahead. */
#include <stdlib.h>
#include <string.h>

#include "draft.h"
#include "weft/format.h"
#include "weft/lines.h"
#include "weft/mail.h"

enum {
    LINE_COST_BYTES = 48
};

static void decode_quoted_printable(struct draft *draft)
{
    struct report_line *lines = draft->lines.items;
    struct mail_part part = { 0 };
    size_t kept = 0;
    size_t length = 0; /* of the latest line that is kept */
    bool is_continued = false;
    for (size_t i = 0; i < draft->lines.count; i++) {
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
            lines_clean(lines[kept - 1].text);
    }
    draft->lines.count = kept;
}

static void remove_quoting(struct draft *draft)
{
    struct mail_quoting quoting = { 0 };
    for (size_t i = 0; i < draft->lines.count; i++) {
        char *text = draft->lines.items[i].text;
        bool next_has_mark = i + 1 < draft->lines.count && *draft->lines.items[i + 1].text == '>';
        const char *rest = mail_unquote(&quoting, text, strlen(text), next_has_mark);
        memmove(text, rest, strlen(rest) + 1);
        text_trim_end(text);
    }
}

void draft_load(struct draft *draft, const struct container *container)
{
    struct lines *lines = lines_open_with_quoting(container);
    uint64_t bytes = 0;
    uint32_t number = 0;
    bool was_progress = false;
    for (const char *text; !draft->is_too_long && (text = lines_next(lines));) {
        /* VTune redraws its progress after a bare carriage return, where an editor shows one line.
         */
        bool is_progress = strstr(text, ": Executing actions");
        number += !is_progress || !was_progress;
        was_progress = is_progress;
        VECTOR_PUSH(&draft->lines, (struct report_line){ memory_string(text), number, false });
        draft->ends_inside_line = !lines_was_whole(lines);
        bytes += greater(strlen(text), LINE_COST_BYTES);
        draft->is_too_long = bytes > MOST_REPORT_BYTES;
    }
    draft->has_zeros = *lines_damage(lines).text;
    draft->is_stopped = format_report_text(draft->trace, lines, number, &draft->trace->findings);
    lines_close(lines);
    decode_quoted_printable(draft);
    remove_quoting(draft);
}

size_t draft_next_line(const struct draft *draft, size_t index)
{
    while (++index < draft->lines.count && !*draft->lines.items[index].text)
        continue;
    return (size_t)lesser(index, draft->lines.count);
}
