#include "weft/io/lines.h"

#include <iconv.h>
#include <stdlib.h>
#include <string.h>

#include "seekable.h"
#include "weft/base/number.h"
#include "weft/io/mail.h"

enum {
    CHUNK_BYTES = SEEKABLE_READ_BYTES,
    ESCAPE = 0x1b,
    HEAD_BYTES = 64 << 20,
    MIN_ZEROED_BYTES = 64, /* fewer in a row may be padding */
};

struct lines {
    struct seekable *seekable;
    uint64_t max_bytes; /* that are read */
    bool is_utf16;
    iconv_t converter;
    char compressed[CHUNK_BYTES]; /* UTF-16 that is not converted yet */
    size_t compressed_size;
    char text[2 * CHUNK_BYTES + 1];
    size_t size, at;
    bool follows_carriage_return;
    bool has_end;   /* the latest line */
    uint64_t count; /* that have been read */
    uint64_t first_zeroed;
    VECTOR(char) line;
    bool keeps_quoting;
    struct mail_quoting quoting;
};

static void convert(struct lines *lines)
{
    char *in = lines->compressed;
    char *out = lines->text;
    size_t room = sizeof lines->text - 1;
    iconv(lines->converter, &in, &lines->compressed_size, &out, &room);
    if (in == lines->compressed && lines->compressed_size > 0) { /* half a pair: drop it */
        in += lines->compressed_size < 2 ? 1 : 2;
        lines->compressed_size -= (size_t)(in - lines->compressed);
    }
    memmove(lines->compressed, in, lines->compressed_size);
    lines->size = (size_t)(out - lines->text);
}

static bool fill(struct lines *lines)
{
    lines->at = lines->size = 0;
    if (seekable_tell(lines->seekable) >= lines->max_bytes)
        return false;
    if (!lines->is_utf16)
        return (lines->size = seekable_read(lines->seekable, lines->text, CHUNK_BYTES)) > 0;
    do {
        lines->compressed_size +=
            seekable_read(lines->seekable, lines->compressed + lines->compressed_size,
                          CHUNK_BYTES - lines->compressed_size);
        convert(lines);
    } while (lines->size == 0 && lines->compressed_size > 0);
    return lines->size > 0;
}

static void read_byte_order_mark(struct lines *lines)
{
    fill(lines);
    if (lines->size >= 3 && memcmp(lines->text, "\xef\xbb\xbf", 3) == 0)
        lines->at = 3;
    if (lines->size < 2 ||
        (memcmp(lines->text, "\xff\xfe", 2) != 0 && memcmp(lines->text, "\xfe\xff", 2) != 0))
        return;
    lines->converter = iconv_open("UTF-8", "UTF-16");
    lines->is_utf16 = (intptr_t)lines->converter != -1;
    if (lines->is_utf16) {
        memcpy(lines->compressed, lines->text, lines->size);
        lines->compressed_size = lines->size;
        convert(lines);
    }
}

struct lines *lines_open(const struct container *container)
{
    return lines_open_to_browse(container, 0);
}

struct lines *lines_open_head(const struct container *container)
{
    struct lines *lines = lines_open(container);
    lines->max_bytes = HEAD_BYTES;
    return lines;
}

struct lines *lines_open_with_quoting(const struct container *container)
{
    struct lines *lines = lines_open(container);
    lines->keeps_quoting = true;
    return lines;
}

struct lines *lines_open_to_browse(const struct container *container, uint64_t memory)
{
    struct lines *lines = memory_zeroed(1, sizeof *lines);
    lines->seekable = seekable_open(container, memory);
    lines->max_bytes = UNKNOWN;
    read_byte_order_mark(lines);
    return lines;
}

void lines_rewind(struct lines *lines)
{
    if (lines->is_utf16)
        iconv_close(lines->converter);
    lines->is_utf16 = lines->follows_carriage_return = false;
    lines->quoting = (struct mail_quoting){ 0 };
    lines->count = 0;
    seekable_approach(lines->seekable, 0);
    read_byte_order_mark(lines);
}

void lines_close(struct lines *lines)
{
    if (!lines)
        return;
    if (lines->is_utf16)
        iconv_close(lines->converter);
    seekable_close(lines->seekable);
    free(lines->line.items);
    free(lines);
}

const struct source *lines_source(const struct lines *lines)
{
    return seekable_source(lines->seekable);
}

bool lines_was_whole(const struct lines *lines)
{
    return lines->has_end;
}

struct str512 lines_damage(const struct lines *lines)
{
    if (lines->first_zeroed == 0)
        return (struct str512){ "" };
    return str512_printf("line %s has a block of zero bytes, so text is missing there",
                         text_count(lines->first_zeroed).text);
}

/* The line feed of a CRLF is taken only with the next line, so an offset is that of the CR. */
uint64_t lines_tell(const struct lines *lines)
{
    if (lines->is_utf16 || lines->quoting.depth > 0)
        return UNKNOWN;
    return seekable_tell(lines->seekable) - (lines->size - lines->at) - 1;
}

bool lines_approach(struct lines *lines, uint64_t offset)
{
    lines->size = lines->at = 0;
    lines->follows_carriage_return = false;
    if (!seekable_approach(lines->seekable, offset))
        return false;
    lines_next(lines); /* the end of the line before */
    lines->quoting = (struct mail_quoting){ .is_in_paragraph = true };
    return true;
}

/* Of a colour code, a choice of character set such as terminfo puts before one, or a window's title
 * or a link; else 0. */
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

void lines_clean(char *line)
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
}

static const char *unquoted(struct lines *lines, const char *line, size_t length,
                            bool next_has_mark)
{
    return lines->keeps_quoting ? line : mail_unquote(&lines->quoting, line, length, next_has_mark);
}

/* The first byte of the next line, or 0 at the end. It may refill the buffer. */
static char peek(struct lines *lines)
{
    while (lines->at < lines->size || fill(lines)) {
        if (!lines->follows_carriage_return || lines->text[lines->at] != '\n')
            return lines->text[lines->at];
        lines->follows_carriage_return = false;
        lines->at++;
    }
    return '\0';
}

/* Nearly every line is whole in the buffer, and has nothing to clean. NULL for any other. */
static const char *next_in_place(struct lines *lines)
{
    lines->text[lines->size] = '\0';
    if (lines->follows_carriage_return && lines->text[lines->at] == '\n') {
        lines->at++;
        lines->follows_carriage_return = false;
    }
    char *line = lines->text + lines->at;
    char *end = line + strcspn(line, "\n\r\033\xc2");
    if ((*end != '\n' && *end != '\r') || (*line == '>' && lines->quoting.depth == 0))
        return NULL;
    lines->follows_carriage_return = *end == '\r';
    lines->at += (size_t)(end - line) + 1;
    *end = '\0';
    return unquoted(lines, line, (size_t)(end - line), false);
}

static const char *refuse_line(struct lines *lines)
{
    source_refuse(seekable_source(lines->seekable),
                  "a line is longer than 1 MiB, which is weft's limit");
    lines->at = lines->size = lines->compressed_size = 0;
    return NULL;
}

const char *lines_next(struct lines *lines)
{
    const char *line = next_in_place(lines);
    size_t zeros = 0;
    lines->count++;
    lines->has_end = line != NULL;
    if (line)
        return line;
    lines->line.count = 0;
    while (!lines->has_end && (lines->at < lines->size || fill(lines))) {
        char byte = lines->text[lines->at++];
        bool completes_end = byte == '\n' && lines->follows_carriage_return;
        lines->follows_carriage_return = byte == '\r';
        lines->has_end = (byte == '\n' || byte == '\r') && !completes_end;
        if (!lines->has_end && !completes_end)
            VECTOR_PUSH(&lines->line, (char)(byte ? byte : ' '));
        zeros = byte ? 0 : zeros + 1;
        if (zeros == MIN_ZEROED_BYTES && lines->first_zeroed == 0)
            lines->first_zeroed = lines->count;
        if (lines->line.count > MAX_LINE_BYTES)
            return refuse_line(lines);
    }
    if (!lines->has_end && lines->line.count == 0)
        return NULL;
    VECTOR_PUSH(&lines->line, '\0');
    line = lines->line.items;
    lines_clean(lines->line.items);
    return unquoted(lines, line, strlen(line), *line == '>' && peek(lines) == '>');
}
