/* Turns what `tmux capture-pane -e -N` prints into a picture of a dark terminal.
 * usage: svg COLUMNS ROWS <screen >picture.svg */
#include <stdlib.h>
#include <string.h>

#include "weft/base/text.h"

enum {
    CELL_WIDTH = 9,
    CELL_HEIGHT = 18,
    MAX_COLUMNS = 400,
    BACKGROUND = 0x101010,
    FOREGROUND = 0xd8d8d8,
};

struct style {
    unsigned foreground, background;
    bool is_bold, is_reversed;
};

struct cell {
    uint32_t character;
    char text[8];
    struct style style;
};

static const struct style plain = { FOREGROUND, BACKGROUND, false, false };

static unsigned level(unsigned step)
{
    return step ? 55 + 40 * step : 0;
}

/* xterm's palette. */
static unsigned colour_of(unsigned index)
{
    if (index >= 232)
        return 0x010101 * (8 + 10 * (index - 232));
    if (index < 16)
        return (index & 1 ? 0xcd0000U : 0) | (index & 2 ? 0xcd00U : 0) | (index & 4 ? 0xcdU : 0);
    index -= 16;
    return level(index / 36) << 16 | level(index / 6 % 6) << 8 | level(index % 6);
}

static unsigned next_number(const char **text)
{
    char *end;
    unsigned number = (unsigned)strtoul(*text, &end, 10);
    *text = end + (*end && *end != 'm');
    return number;
}

/* From after "ESC [" to after the "m". */
static const char *change_style(const char *text, struct style *style)
{
    do {
        unsigned code = next_number(&text);
        unsigned *colour = code / 10 == 4 ? &style->background : &style->foreground;
        if (code == 0)
            *style = plain;
        else if (code == 1 || code == 22)
            style->is_bold = code == 1;
        else if (code == 7 || code == 27)
            style->is_reversed = code == 7;
        else if (code == 39 || code == 49)
            *colour = code == 39 ? FOREGROUND : BACKGROUND;
        else if ((code == 38 || code == 48) && next_number(&text) == 5)
            *colour = colour_of(next_number(&text));
        else if (code >= 30 && code < 48)
            *colour = colour_of(code % 10);
    } while (*text && *text != 'm');
    return text + (*text != '\0');
}

static int read_row(const char *text, struct style *style, struct cell *cells)
{
    int count = 0;
    while (*text && *text != '\n' && count < MAX_COLUMNS) {
        const char *start = text;
        uint32_t character = text_next_character(&text);
        if (character == '\033' && *text == '[') {
            text = change_style(text + 1, style);
        } else if (character >= ' ') {
            struct cell *cell = &cells[count++];
            *cell = (struct cell){ character, "",
                                   style->is_reversed
                                       ? (struct style){ style->background, style->foreground,
                                                         style->is_bold, false }
                                       : *style };
            snprintf(cell->text, sizeof cell->text, "%.*s", (int)(text - start), start);
            if (character == '<' || character == '&')
                snprintf(cell->text, sizeof cell->text, "%s", character == '<' ? "&lt;" : "&amp;");
        }
    }
    return count;
}

static void write_backgrounds(const struct cell *cells, int count, int row)
{
    for (int first = 0, end = 0; first < count; first = end) {
        while (end < count && cells[end].style.background == cells[first].style.background)
            end++;
        if (cells[first].style.background != BACKGROUND)
            printf("<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" fill=\"#%06x\"/>",
                   first * CELL_WIDTH, row * CELL_HEIGHT, (end - first) * CELL_WIDTH, CELL_HEIGHT,
                   cells[first].style.background);
    }
}

/* Each word is placed by itself, so the columns line up in any font. */
static void write_foregrounds(const struct cell *cells, int count, int row)
{
    for (int first = 0, end = 1; first < count; first = end++) {
        const struct style *style = &cells[first].style;
        if (cells[first].character == ' ')
            continue;
        while (end < count && cells[end].character != ' ' &&
               cells[end].style.foreground == style->foreground &&
               cells[end].style.is_bold == style->is_bold)
            end++;
        printf("<text x=\"%d\" y=\"%d\" textLength=\"%d\" fill=\"#%06x\"%s>", first * CELL_WIDTH,
               row * CELL_HEIGHT + 14, (end - first) * CELL_WIDTH, style->foreground,
               style->is_bold ? " font-weight=\"bold\"" : "");
        for (int i = first; i < end; i++)
            printf("%s", cells[i].text);
        printf("</text>");
    }
}

int main(int argc, char **argv)
{
    uint64_t columns;
    uint64_t rows;
    if (argc != 3 || !text_parse_count(argv[1], &columns) || !text_parse_count(argv[2], &rows)) {
        fputs("usage: svg COLUMNS ROWS <screen >picture.svg\n", stderr);
        return 2;
    }
    printf("<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 %d %d\" font-size=\"14.95\" "
           "font-family=\"DejaVu Sans Mono,Menlo,Consolas,monospace\">\n<rect width=\"100%%\" "
           "height=\"100%%\" fill=\"#%06x\"/>\n",
           (int)columns * CELL_WIDTH, (int)rows * CELL_HEIGHT, (unsigned)BACKGROUND);
    static struct cell cells[MAX_COLUMNS];
    struct style style = plain;
    char *line = NULL;
    size_t room = 0;
    for (int row = 0; getline(&line, &room, stdin) >= 0; row++) {
        int count = read_row(line, &style, cells);
        write_backgrounds(cells, count, row);
        write_foregrounds(cells, count, row);
        putchar('\n');
    }
    free(line);
    puts("</svg>");
    return fclose(stdout) != 0;
}
