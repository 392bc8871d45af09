/* Data may start with ">" too, as a thread's name can. So a mark counts as quoting only at the
 * margin, and only if a blank follows it or the lines around it are quoted as well. */
#include "weft/io/pasted_text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "weft/base/number.h"

enum {
    ESCAPE = 0x1b,
    MAX_MARK_INDENT = 4,
};

/* Returns the length of a colour code, of a choice of character set such as terminfo puts before
 * one, or of a window's title or a link. Returns 0 for any other text. */
static size_t escape_length(const char *text)
{
    size_t length = 2;
    if (text[0] != ESCAPE || !text[1] || !strchr("[()]", text[1]))
        return 0;
    if (text[1] == '[')
        length += strspn(text + length, "0123456789;:?");
    if (text[1] == ']') {
        length += strcspn(text + length, "\a\033");
        length += text[length] == ESCAPE;
    }
    return length + (text[length] != '\0');
}

size_t pasted_clean(char *line)
{
    char *out = line;
    for (const char *in = line; *in; in++) {
        if (escape_length(in) > 0) {
            in += escape_length(in) - 1;
        } else if (in[0] == '\xc2' && in[1] == '\xa0') {
            *out++ = ' '; /* mail and web pages make no-break spaces of blanks */
            in++;
        } else {
            *out++ = *in;
        }
    }
    *out = '\0';
    return (size_t)(out - line);
}

/* Moves past the marks that a blank or the line's end follows, and counts them. */
static const char *skip_spaced_marks(const char *line, size_t *depth)
{
    for (;;) {
        size_t indent = 0;
        while (indent < MAX_MARK_INDENT && line[indent] == ' ')
            indent++;
        if (line[indent] != '>')
            return line;
        size_t marks = strspn(line + indent, ">");
        const char *rest = line + indent + marks;
        if (*rest && *rest != ' ' && *rest != '\t')
            return line;
        *depth += marks;
        line = rest + (*rest == ' ');
    }
}

const char *mail_unquote(struct mail_quoting *quoting, const char *line, size_t length,
                         bool next_has_mark)
{
    const char *end = line + length;
    size_t depth = 0;
    line = skip_spaced_marks(line, &depth);
    if (*line == '>') {
        bool opens_block =
            depth + quoting->depth == 0 && !quoting->is_in_paragraph && next_has_mark;
        size_t marks = strspn(line, ">");
        if (!opens_block)
            marks = (size_t)min_u64(marks, sat_sub(quoting->depth, depth));
        depth += marks;
        line += marks;
    }
    quoting->depth = depth;
    quoting->is_in_paragraph = line < end && end[-1] != ':';
    return line;
}

const char *pasted_next_line(struct pasted_text *text)
{
    struct line line = lines_read(text->lines, LINE_ENDS "\033\xc2");
    if (!line.text)
        return NULL;
    if (!line.is_plain)
        line.length = pasted_clean(line.text);
    bool next_has_mark =
        *line.text == '>' && text->quoting.depth == 0 && lines_peek(text->lines, &line) == '>';
    return mail_unquote(&text->quoting, line.text, line.length, next_has_mark);
}

uint64_t pasted_tell(const struct pasted_text *text)
{
    return text->quoting.depth > 0 ? UNKNOWN : lines_tell(text->lines);
}

bool pasted_seek_step(struct pasted_text *text, uint64_t offset)
{
    text->quoting = (struct mail_quoting){ .is_in_paragraph = true };
    return lines_seek_step(text->lines, offset);
}

void pasted_rewind(struct pasted_text *text)
{
    text->quoting = (struct mail_quoting){ 0 };
    lines_rewind(text->lines);
}

/* Returns true for the line that begins a message in an mbox file: "From someone Mon Jan  1 ...".
 */
static bool begins_message(const char *line)
{
    int length = 0;
    return strncmp(line, "From ", 5) == 0 &&
           sscanf(line, "From %*s %*3[A-Za-z] %*3[A-Za-z] %*[0-9]%n", &length) == 0 && length > 0;
}

bool mail_is_encoded(struct mail_part *part, const char *line)
{
    static const char header[] = "Content-Transfer-Encoding:";
    static const char encoding[] = "quoted-printable";
    const char *boundary = part->boundary.text;
    if (begins_message(line) || (*boundary && strncmp(line, boundary, strlen(boundary)) == 0))
        part->is_quoted_printable = false;
    if (strncmp(line, "--", 2) == 0 && line[strspn(line, "- ")])
        part->candidate = str512_printf("%.*s", (int)sizeof part->candidate.text - 1, line);
    else if (!*line)
        *part->candidate.text = '\0';
    if (strncasecmp(line, header, strlen(header)) != 0)
        return part->is_quoted_printable;
    line += strlen(header);
    part->is_quoted_printable =
        strncasecmp(line + strspn(line, " \t"), encoding, strlen(encoding)) == 0;
    part->boundary = part->candidate;
    return false;
}

bool mail_decode(char *line)
{
    text_trim_end(line); /* blanks that belong to the text are encoded there */
    size_t length = strlen(line);
    bool is_continued = length > 0 && line[length - 1] == '=';
    line[length - is_continued] = '\0';
    char *out = line;
    for (const char *in = line; *in; out++) {
        bool is_code =
            in[0] == '=' && isxdigit((unsigned char)in[1]) && isxdigit((unsigned char)in[2]);
        *out = (char)(is_code ? strtol((char[]){ in[1], in[2], '\0' }, NULL, 16) : *in);
        in += is_code ? 3 : 1;
    }
    *out = '\0';
    return is_continued;
}
