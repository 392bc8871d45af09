#include "keys.h"

#include <string.h>

#include "actions.h"
#include "command.h"
#include "filter.h"
#include "jump_list.h"
#include "marks.h"
#include "panes/sort_filter.h"
#include "prompt.h"
#include "search.h"
#include "weft/base/worker.h"

enum {
    COUNT_PAUSE_MS = 1000 /* after this long, a digit starts afresh */
};

static void note_digit(struct explorer *explorer, unsigned digit)
{
    struct digits *digits = &explorer->digits;
    uint64_t now_ms = worker_monotonic_ms();
    if (digits->length == 0 || now_ms - digits->typed_ms > COUNT_PAUSE_MS)
        *digits = (struct digits){ .focus_before = explorer->focus,
                                   .tab_before = explorer->tab,
                                   .zoom_before = explorer->zoom };
    digits->value = min_u64(digits->value * 10 + digit, UINT64_C(1) << 48);
    digits->length++;
    digits->typed_ms = now_ms;
}

/* A lone digit that is a key of its own, from 0 to 6, is that key. Anything longer is a count. */
static uint64_t take_count(struct explorer *explorer)
{
    const struct digits *digits = &explorer->digits;
    if (digits->length == 0 || (digits->length == 1 && digits->value <= SLOT_COUNT))
        return 0;
    explorer->focus = digits->focus_before;
    explorer->tab = digits->tab_before;
    explorer->zoom = digits->zoom_before;
    return digits->value;
}

static void enter_line(struct explorer *explorer, char lead, const char *text)
{
    explorer->message = (struct message){ 0 };
    if (lead == ':') {
        command_run(explorer, text);
    } else if (lead == '/') {
        if (explorer->overlay == OVERLAY_NONE)
            jump_list_note(explorer);
        search_begin(explorer, text);
    } else if (pane_in(explorer, explorer->focus)->list) {
        sort_filter_filter(explorer, explorer->focus, text);
    } else {
        filter_set(explorer, text);
    }
}

static void press_at_prompt(struct explorer *explorer, const char *key)
{
    char lead = explorer->prompt.lead;
    if (lead == 'm' || lead == '\'') {
        explorer->prompt.lead = '\0';
        if (strcmp(key, "Esc") != 0)
            (lead == 'm' ? marks_set : marks_go)(explorer, key);
    } else if (lead == ':' && strcmp(key, "Tab") == 0) {
        command_complete(explorer);
    } else if (prompt_press(explorer, key)) {
        struct str512 line = explorer->prompt.text; /* a command may open the prompt anew */
        enter_line(explorer, lead, line.text);
    }
}

void keys_press(struct explorer *explorer, const char *key)
{
    if (explorer->prompt.lead) {
        press_at_prompt(explorer, key);
        return;
    }
    const struct action *action = NULL;
    struct request request = { 0 };
    for (size_t i = 0; i < action_count && !action; i++) {
        if (settings_binds(&explorer->settings, i, key) &&
            action_is_available(explorer, &actions[i]))
            action = &actions[i];
    }
    if (key[0] >= '0' && key[0] <= '9') {
        note_digit(explorer, (unsigned)(key[0] - '0'));
    } else {
        if (action && action->takes_count)
            request.count = take_count(explorer);
        explorer->digits.length = 0;
    }
    if (action)
        action_run(explorer, action, request);
}
