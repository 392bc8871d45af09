#include "prompt.h"

#include <stdlib.h>
#include <string.h>

#include "keepsake.h"

enum {
    MOST_KEPT_LINES = 500
};

static const struct keepsake history = { "history", "history" };

static void add_line(struct names *lines, const char *line)
{
    size_t kept = 0;
    for (size_t i = 0; i < lines->count; i++) {
        if (strcmp(lines->items[i], line) == 0 || lines->count - i > MOST_KEPT_LINES)
            free(lines->items[i]);
        else
            lines->items[kept++] = lines->items[i];
    }
    lines->count = kept;
    VECTOR_PUSH(lines, memory_string(line));
}

/* A history that cannot be kept is not worth a message. */
void prompt_open(struct explorer *explorer, char lead)
{
    struct error ignored;
    if (explorer->history.count == 0) {
        names_clear(&explorer->history);
        keepsake_read(history, &explorer->history, &ignored);
    }
    explorer->prompt = (struct prompt){ .lead = lead, .recalled = explorer->history.count };
}

static void remember(struct explorer *explorer)
{
    struct error ignored;
    char *line = memory_printf("%c%s", explorer->prompt.lead, explorer->prompt.text.text);
    add_line(&explorer->history, line);
    keepsake_update(history, add_line, line, &ignored);
    free(line);
}

static void recall(struct explorer *explorer, int step)
{
    struct prompt *prompt = &explorer->prompt;
    const struct names *lines = &explorer->history;
    size_t at = prompt->recalled + (size_t)step;
    while (at < lines->count && lines->items[at][0] != prompt->lead)
        at += (size_t)step;
    if (at > lines->count)
        return;
    if (prompt->recalled == lines->count)
        prompt->draft = prompt->text;
    prompt->recalled = at;
    prompt->text = at < lines->count ? text_sentence("%s", lines->items[at] + 1) : prompt->draft;
}

static void erase_character(struct prompt *prompt)
{
    size_t length = strlen(prompt->text.text);
    while (length > 0 && (prompt->text.text[--length] & 0xc0) == 0x80)
        continue;
    prompt->text.text[length] = '\0';
}

bool prompt_press(struct explorer *explorer, const char *key)
{
    struct prompt *prompt = &explorer->prompt;
    const char *rest = key;
    bool is_erasing = strcmp(key, "Backspace") == 0;
    bool is_entered = strcmp(key, "Enter") == 0;
    text_next_character(&rest);
    if (is_entered && *prompt->text.text)
        remember(explorer);
    if (is_entered || strcmp(key, "Esc") == 0 || (is_erasing && !*prompt->text.text))
        prompt->lead = '\0';
    else if (is_erasing)
        erase_character(prompt);
    else if (strcmp(key, "Up") == 0 || strcmp(key, "Down") == 0)
        recall(explorer, *key == 'U' ? -1 : 1);
    else if (strcmp(key, "^U") == 0)
        *prompt->text.text = '\0';
    else if (!*rest || strcmp(key, "Space") == 0)
        text_append(&prompt->text, "%s", *rest ? " " : key);
    return is_entered;
}

void prompt_draw(const struct prompt *prompt, const struct canvas *row)
{
    const char *shown = prompt->text.text;
    while (*shown && canvas_measure(shown) > row->area.width - 4)
        text_next_character(&shown);
    int x = canvas_text(row, 1, 0, ROLE_KEY, "%c", prompt->lead);
    x = canvas_text(row, x, 0, ROLE_TEXT, "%s", shown);
    canvas_text(row, x, 0, ROLE_SELECTION, " ");
}
