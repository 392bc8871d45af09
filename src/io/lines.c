#include "weft/lines.h"

#include <iconv.h>
#include <stdlib.h>
#include <string.h>

enum {
    CHUNK_BYTES = 32768,
    ESCAPE = 0x1b,
};

struct lines {
    struct source *source;
    bool is_utf16;
    iconv_t converter;
    char packed[CHUNK_BYTES]; /* UTF-16 that is not converted yet */
    size_t packed_size;
    char text[2 * CHUNK_BYTES];
    size_t size, at;
    bool follows_carriage_return;
    VECTOR(char) line;
};

static void convert(struct lines *lines)
{
    char *in = lines->packed;
    char *out = lines->text;
    size_t room = sizeof lines->text;
    iconv(lines->converter, &in, &lines->packed_size, &out, &room);
    if (in == lines->packed && lines->packed_size > 0) { /* half a pair: drop it */
        in += lines->packed_size < 2 ? 1 : 2;
        lines->packed_size -= (size_t)(in - lines->packed);
    }
    memmove(lines->packed, in, lines->packed_size);
    lines->size = (size_t)(out - lines->text);
}

static bool fill(struct lines *lines)
{
    lines->at = 0;
    if (!lines->is_utf16)
        return (lines->size = source_read(lines->source, lines->text, CHUNK_BYTES)) > 0;
    do {
        lines->packed_size += source_read(lines->source, lines->packed + lines->packed_size,
                                          CHUNK_BYTES - lines->packed_size);
        convert(lines);
    } while (lines->size == 0 && lines->packed_size > 0);
    return lines->size > 0;
}

struct lines *lines_open(const struct container *container)
{
    struct lines *lines = memory_zeroed(1, sizeof *lines);
    lines->source = source_open(container, 0);
    fill(lines);
    if (lines->size >= 3 && memcmp(lines->text, "\xef\xbb\xbf", 3) == 0)
        lines->at = 3;
    if (lines->size < 2 ||
        (memcmp(lines->text, "\xff\xfe", 2) != 0 && memcmp(lines->text, "\xfe\xff", 2) != 0))
        return lines;
    lines->converter = iconv_open("UTF-8", "UTF-16");
    lines->is_utf16 = (intptr_t)lines->converter != -1;
    if (lines->is_utf16) {
        memcpy(lines->packed, lines->text, lines->size);
        lines->packed_size = lines->size;
        convert(lines);
    }
    return lines;
}

void lines_close(struct lines *lines)
{
    if (lines->is_utf16)
        iconv_close(lines->converter);
    source_close(lines->source);
    free(lines->line.items);
    free(lines);
}

const struct source *lines_source(const struct lines *lines)
{
    return lines->source;
}

static const char *cleaned(char *line)
{
    char *out = line;
    for (const char *in = line; *in; in++) {
        if (in[0] == ESCAPE && in[1] == '[') {
            in += 2 + strspn(in + 2, "0123456789;:?");
            in -= *in == '\0';
        } else if (in[0] == '\xc2' && in[1] == '\xa0') {
            *out++ = ' '; /* mail and web pages make no-break spaces of blanks */
            in++;
        } else {
            *out++ = *in;
        }
    }
    *out = '\0';
    for (const char *mark; *(mark = line + strspn(line, " ")) == '>';)
        line += mark - line + (mark[1] == ' ' ? 2 : 1);
    return line;
}

const char *lines_next(struct lines *lines)
{
    bool has_end = false;
    lines->line.count = 0;
    while (!has_end && (lines->at < lines->size || fill(lines))) {
        char byte = lines->text[lines->at++];
        bool completes_end = byte == '\n' && lines->follows_carriage_return;
        lines->follows_carriage_return = byte == '\r';
        has_end = (byte == '\n' || byte == '\r') && !completes_end;
        if (!has_end && !completes_end && lines->line.count < MAX_LINE_BYTES)
            VECTOR_PUSH(&lines->line, (char)(byte ? byte : ' '));
    }
    if (!has_end && lines->line.count == 0)
        return NULL;
    VECTOR_PUSH(&lines->line, '\0');
    return cleaned(lines->line.items);
}
