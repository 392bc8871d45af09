/* A report's lines in memory, since wrapped ones can be joined only by looking ahead. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "draft.h"
#include "weft/format.h"
#include "weft/lines.h"

enum {
    LINE_COST_BYTES = 48
};

static bool is_quoted_printable(const struct draft *draft)
{
    struct pattern *sign =
        pattern_of_ours("^Content-Transfer-Encoding: *quoted-printable|=3D|=20$|^.{70,75}(?<!=)=$",
                        PATTERN_ANY_CASE);
    struct pattern *bare = pattern_of_ours("=(?![[:xdigit:]]{2}|$)", 0);
    bool has_sign = false;
    bool has_bare = false;
    bool has_header = false;
    for (size_t i = 0; i < draft->lines.count; i++) {
        const char *text = draft->lines.items[i].text;
        bool is_sign = (strchr(text, '=') || *text == 'C') && pattern_match(sign, text);
        has_sign |= is_sign;
        has_header |= is_sign && !strchr(text, '=');
        has_bare |= strchr(text, '=') && pattern_match(bare, text);
    }
    pattern_free(sign);
    pattern_free(bare);
    return has_header || (has_sign && !has_bare);
}

static void decode(char *text)
{
    char *out = text;
    for (const char *in = text; *in; out++) {
        bool is_code =
            in[0] == '=' && isxdigit((unsigned char)in[1]) && isxdigit((unsigned char)in[2]);
        *out = (char)(is_code ? strtol((char[]){ in[1], in[2], '\0' }, NULL, 16) : *in);
        in += is_code ? 3 : 1;
    }
    *out = '\0';
}

static void undo_quoted_printable(struct draft *draft)
{
    struct report_line *lines = draft->lines.items;
    size_t kept = 0;
    for (size_t i = 0; i < draft->lines.count; i++) {
        struct report_line line = lines[i];
        for (size_t length = strlen(line.text); length > 0 && length < MAX_LINE_BYTES &&
                                                line.text[length - 1] == '=' &&
                                                i + 1 < draft->lines.count;) {
            size_t more = strlen(lines[++i].text);
            line.text = memory_resize(line.text, length + more, 1);
            memcpy(line.text + length - 1, lines[i].text, more + 1);
            length += more - 1;
            free(lines[i].text);
        }
        decode(line.text);
        const char *clean = lines_clean(line.text);
        memmove(line.text, clean, strlen(clean) + 1);
        lines[kept++] = line;
    }
    draft->lines.count = kept;
}

void draft_load(struct draft *draft, const struct container *container)
{
    struct lines *lines = lines_open(container);
    uint64_t bytes = 0;
    uint32_t number = 0;
    bool was_progress = false;
    for (const char *text; !draft->is_too_long && (text = lines_next(lines));) {
        /* VTune redraws its progress after a bare carriage return, where an editor shows one line.
         */
        bool is_progress = strstr(text, ": Executing actions");
        number += !is_progress || !was_progress;
        was_progress = is_progress;
        VECTOR_PUSH(&draft->lines, (struct report_line){ memory_string(text), number });
        bytes += greater(strlen(text), LINE_COST_BYTES);
        draft->is_too_long = bytes > MOST_REPORT_BYTES;
    }
    format_report_source(draft->trace, lines_source(lines), number, &draft->trace->findings);
    lines_close(lines);
    if (is_quoted_printable(draft))
        undo_quoted_printable(draft);
    for (size_t i = 0; i < draft->lines.count; i++)
        text_trim_end(draft->lines.items[i].text);
}

size_t draft_next_line(const struct draft *draft, size_t index)
{
    while (++index < draft->lines.count && !*draft->lines.items[index].text)
        continue;
    return (size_t)lesser(index, draft->lines.count);
}
