#include "prompt.h"

#include <string.h>

static void erase_character(struct prompt *prompt)
{
    size_t length = strlen(prompt->text.text);
    while (length > 0 && (prompt->text.text[--length] & 0xc0) == 0x80)
        continue;
    prompt->text.text[length] = '\0';
}

bool prompt_press(struct prompt *prompt, const char *key)
{
    const char *rest = key;
    bool is_erasing = strcmp(key, "Backspace") == 0;
    bool is_entered = strcmp(key, "Enter") == 0;
    text_next_character(&rest);
    if (is_entered || strcmp(key, "Esc") == 0 || (is_erasing && !*prompt->text.text))
        prompt->lead = '\0';
    else if (is_erasing)
        erase_character(prompt);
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
