#include "diff_mode.h"

#include "timeline.h"

void diff_mode_enter(struct explorer *explorer)
{
    struct error error;
    if (!explorer->inputs) {
        if (!explorer->options->inputs &&
            !diff_inputs_within(&explorer->own_diff_inputs, explorer->trace, &error)) {
            status_show(explorer, ROLE_WARNING, "no diff", str512_printf("%.500s", error.message));
            return;
        }
        explorer->inputs =
            explorer->options->inputs ? explorer->options->inputs : &explorer->own_diff_inputs;
        explorer->pending_jump = PENDING_FIRST_DIVERGENCE;
        session_compare(explorer->session, explorer->inputs);
    }
    explorer->mode = MODE_DIFF;
    focus_on(explorer, SLOT_EVENTS);
}

void diff_mode_toggle(struct explorer *explorer)
{
    explorer->message = (struct message){ 0 };
    explorer->pending_jump = PENDING_NONE;
    if (explorer->mode == MODE_DIFF)
        explorer->mode = MODE_EXPLORE;
    else
        diff_mode_enter(explorer);
    timeline_follow(explorer);
}

bool diff_mode_take_diff_result(struct explorer *explorer, const struct diff_result *diff_result,
                                struct error *error)
{
    if (diff_result->comparison && !explorer->diff_result) {
        explorer->generation++;
        explorer->diff_result = diff_result;
        explorer->diff = diff_result->comparison->diff;
        timeline_follow(explorer);
        if (shows_pairs(explorer)) {
            focus_on(explorer, SLOT_VERDICTS);
            explorer->maximised = true;
        }
    } else if (!diff_result->comparison &&
               (explorer->mode == MODE_DIFF || explorer->options->driver)) {
        *error = diff_result->error;
        explorer->mode = MODE_EXPLORE;
        status_show(explorer, ROLE_WARNING, "no diff", str512_printf("%.500s", error->message));
        return !explorer->options->inputs && !explorer->options->driver;
    }
    return true;
}
