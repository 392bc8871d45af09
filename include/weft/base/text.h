/* Formats and parses numbers as people write them, and measures and escapes UTF-8 text. Nothing
 * here depends on the user's locale. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include "weft/base/memory.h"

#define ELLIPSIS "…"
#define NS_PER_SECOND UINT64_C(1000000000)

/* Formats like vsnprintf. Text that does not fit is shortened visibly and between characters: "…"
 * replaces the middle of its longest words, such as paths, or else the middle of the whole. So a
 * message keeps its cause. `size` is at least 8. */
void text_vformat(char *buffer, size_t size, const char *format, va_list arguments)
    PRINTF_LIKE(3, 0);
void text_format(char *buffer, size_t size, const char *format, ...) PRINTF_LIKE(3, 4);

/* Short strings are returned by value, for use in place: printf("%s", text_count(n).text). They are
 * filled by text_vformat, so a format needs no precision to fit. */
struct str64 {
    char text[64];
};

struct str512 {
    char text[512];
};

struct str64 str64_printf(const char *format, ...) PRINTF_LIKE(1, 2);
struct str512 str512_printf(const char *format, ...) PRINTF_LIKE(1, 2);
void str512_append(struct str512 *string, const char *format, ...) PRINTF_LIKE(2, 3);

/* Removes the blanks at the end of text, in place. */
void text_trim_end(char *text);

/* Removes the first `length` bytes of text, in place. */
static inline void text_remove_start(char *text, size_t length)
{
    memmove(text, text + length, strlen(text + length) + 1);
}

/* Returns true if `word` is in a list of words that blanks separate. */
bool text_is_one_of(const char *word, const char *list);

/* Returns true if `text` starts with a word of such a list. */
bool text_starts_with_one_of(const char *text, const char *list);

static inline const char *text_skip_blanks(const char *text)
{
    return text + strspn(text, " ");
}

static inline bool text_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* These functions format a value, and an unknown one as "?". */
struct str64 text_count(uint64_t count);                     /* 216,801 */
struct str64 text_counted(uint64_t count, const char *noun); /* 1 thread, 11 threads */
struct str64 text_short_count(uint64_t count, int width);    /* 39.4M, when the digits do not fit */
struct str64 text_decimal(double value, int decimals);       /* 1,000.25; NAN is unknown */
struct str64 text_id(int64_t id);
struct str64 text_duration(uint64_t ns);             /* three digits: 412 ms */
struct str64 text_offset(uint64_t ns, int decimals); /* +2.164000 s */

/* Parse "1.5ms" or "2 s", and "64M", "1GiB" or "4096". They fail unless that is the whole text. */
bool text_parse_duration(const char *text, uint64_t *ns);
bool text_parse_size(const char *text, uint64_t *bytes);

/* Parses digits, which commas may group. */
bool text_parse_count(const char *text, uint64_t *count);

/* Parses a count after a prefix such as "T", which may be left out. */
bool text_parse_id(const char *text, const char *prefix, int64_t *id);

#define TEXT_INVALID UINT32_MAX

/* Decodes one UTF-8 character and steps over it. A byte that starts none is TEXT_INVALID. */
uint32_t text_next_character(const char **cursor);

/* Returns false for a character that could move a terminal's cursor or reorder its text. */
bool text_is_printable(uint32_t character);

/* Returns the terminal cells that a character takes, whatever the user's locale: 0, 1 or 2, or -1
 * if it is unassigned or a control. */
int text_character_cells(uint32_t character);

/* Returns the terminal cells that text takes as text_write_escaped writes it. */
size_t text_cells(const char *text);

/* Returns text up to its first blank. */
struct str512 text_first_word(const char *text);

/* Returns the start of a line for a message: without its indent, and in at most `cells`. It ends
 * in "…" if it was cut. */
struct str512 text_excerpt(const char *line, size_t cells);

/* Writes text with each byte of what is not printable as \xNN. */
void text_write_escaped(FILE *file, const char *text);

/* Returns text quoted as one shell word. The caller frees it. */
char *text_shell_word(const char *text);
