#include "diff_mode.h"

#include "timeline.h"

void diff_mode_enter(struct explorer *explorer)
{
    struct error error;
    if (!explorer->pairing) {
        if (!explorer->options->pairing &&
            !pairing_within(&explorer->own_pairing, explorer->trace, &error)) {
            tell(explorer, ROLE_WARNING, "no diff", text_sentence("%.500s", error.message));
            return;
        }
        explorer->pairing =
            explorer->options->pairing ? explorer->options->pairing : &explorer->own_pairing;
        explorer->wish = WISH_FIRST_DIVERGENCE;
        session_compare(explorer->session, explorer->pairing);
    }
    explorer->mode = MODE_DIFF;
    focus_on(explorer, SLOT_EVENTS);
}

void diff_mode_toggle(struct explorer *explorer)
{
    explorer->message = (struct message){ 0 };
    explorer->wish = WISH_NONE;
    if (explorer->mode == MODE_DIFF)
        explorer->mode = MODE_EXPLORE;
    else
        diff_mode_enter(explorer);
    timeline_follow(explorer);
}

bool diff_mode_take_contrast(struct explorer *explorer, const struct contrast *contrast,
                             struct error *error)
{
    if (contrast->comparison && !explorer->contrast) {
        explorer->news++;
        explorer->contrast = contrast;
        explorer->diff = contrast->comparison->diff;
        timeline_follow(explorer);
        if (shows_pairs(explorer)) {
            focus_on(explorer, SLOT_VERDICTS);
            explorer->maximised = true;
        }
    } else if (!contrast->comparison &&
               (explorer->mode == MODE_DIFF || explorer->options->driver)) {
        *error = contrast->error;
        explorer->mode = MODE_EXPLORE;
        tell(explorer, ROLE_WARNING, "no diff", text_sentence("%.500s", error->message));
        return !explorer->options->pairing && !explorer->options->driver;
    }
    return true;
}
