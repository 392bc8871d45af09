/* Runs and completes what is typed after a colon. */
#include <ctype.h>
#include <string.h>

#include "explorer_private.h"
#include "jumps.h"
#include "terminal.h"
#include "weft/model/thread_text.h"

static void change_theme(struct explorer *explorer, const char *name)
{
    struct theme theme;
    struct error error;
    if (!theme_load(&theme, name, terminal_colours(), &error)) {
        status_error(&explorer->status, &error);
        return;
    }
    explorer->theme = theme;
    canvas_use_theme(&explorer->theme);
    terminal_forget_screen();
}

static void go_to(struct explorer *explorer, const char *line)
{
    struct error error;
    marks_add_jump(&explorer->marks);
    if (jump_to_position(&explorer->timeline, line, &error))
        return;
    if (islower((unsigned char)*line) && !strpbrk(line, "0123456789"))
        status_info(&explorer->status, "There is no command \"%s\"; Tab lists them.", line);
    else
        status_error(&explorer->status, &error);
}

void command_run(struct explorer *explorer, const char *line)
{
    line += strspn(line, " ");
    struct str64 name = str64_printf("%.*s", (int)strcspn(line, " "), line);
    const char *rest = line + strcspn(line, " ");
    rest += strspn(rest, " ");
    struct str512 operand = str512_printf("%s", rest);
    text_trim_end(operand.text);
    const struct action *action =
        *rest ? NULL : action_named(strcmp(name.text, "q") == 0 ? "quit" : name.text);
    if (strcmp(name.text, "theme") == 0)
        change_theme(explorer, operand.text);
    else if (strcmp(name.text, "sort") == 0)
        sort_filter_sort_by_name(panes_focused(&explorer->panes), operand.text);
    else if (action && action_is_available(explorer, action))
        action_run(explorer, action, 0);
    else if (action)
        status_info(&explorer->status, "%s does not apply here.", action->name);
    else if (*line)
        go_to(explorer, line);
}

struct completion {
    const char *typed;
    struct str512 common; /* what all that fit start with */
    struct str512 choices;
    size_t count;
};

static void add_choice(struct completion *completion, const char *lead, const char *word)
{
    struct str512 line = str512_printf("%s%s", lead, word);
    if (strncmp(line.text, completion->typed, strlen(completion->typed)) != 0)
        return;
    if (completion->count++ == 0)
        completion->common = line;
    size_t shared = 0;
    while (line.text[shared] && line.text[shared] == completion->common.text[shared])
        shared++;
    completion->common.text[shared] = '\0';
    str512_append(&completion->choices, "%s  ", word);
}

static void add_operands(const struct explorer *explorer, struct completion *completion)
{
    struct names themes = theme_names();
    for (size_t i = 0; i < themes.count; i++)
        add_choice(completion, "theme ", themes.items[i]);
    names_clear(&themes);
    for (const struct sort_column *column = panes_focused(&explorer->panes)->sort_filter.columns;
         column && column->name; column++)
        add_choice(completion, "sort ", column->name);
}

static void add_first_words(const struct explorer *explorer, struct completion *completion)
{
    const struct snapshot *snapshot = explorer->results.snapshot;
    add_choice(completion, "", "theme ");
    add_choice(completion, "", "sort ");
    for (size_t i = 0; i < action_count; i++) {
        if (action_is_available(explorer, &actions[i]))
            add_choice(completion, "", actions[i].name);
    }
    for (size_t i = 0; i < snapshot->threads.count && *completion->typed; i++)
        add_choice(completion, "", text_thread(snapshot->threads.items[i].tid).text);
}

void command_complete(struct explorer *explorer)
{
    struct completion completion = { .typed = explorer->prompt.text.text };
    if (strchr(completion.typed, ' '))
        add_operands(explorer, &completion);
    else
        add_first_words(explorer, &completion);
    if (completion.count > 0) {
        explorer->prompt.text = completion.common;
        explorer->prompt.after_caret = 0;
    }
    status_info(&explorer->status, "%s", completion.count > 1 ? completion.choices.text : "");
}
