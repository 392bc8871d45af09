/* The help screen: the table of actions, and a legend. */
#include "actions.h"
#include "frame.h"

enum {
    TEXT_COLUMN = 17
};

static const struct {
    const char *sample;
    enum role role;
    const char *meaning;
} legend[] = {
    { "AAA", ROLE_FIRST_THREAD, "a thread runs; Threads gives each label's tid" },
    { "···", ROLE_FAINT,
      "a thread is between two timestamps and runs no instruction, as in a system call; in a "
      "kernel capture, the cpu is idle" },
    { "AAA", ROLE_FAINT,
      "what cpu_schedule says of a part that has not been read yet; in a kernel capture, a thread "
      "that ran in a column that is mostly idle" },
    { "(blank)", ROLE_FAINT, "no traced thread is known to be there, which need not mean idle" },
    { "▲", ROLE_WARNING, "a finding; in diff mode, a foreign CPU_ID marker" },
    { "AAA", ROLE_DIVERGENT, "in diff mode, work that the two sides run differently" },
};

static int draw_entry(const struct canvas *canvas, int y, enum role role, const char *lead,
                      const char *text)
{
    canvas_text(canvas, 2, y, role, "%s", lead);
    return canvas_paragraph(canvas, TEXT_COLUMN, y, ROLE_TEXT, text);
}

static int draw_heading(const struct canvas *canvas, int y, const char *heading)
{
    canvas_text(canvas, 1, y + 1, ROLE_TITLE, "%s", heading);
    return y + 2;
}

static int draw_contents(const struct canvas *canvas, int top)
{
    int y = top - 1;
    for (size_t i = 0; i < action_count; i++) {
        if (actions[i].group)
            y = draw_heading(canvas, y, actions[i].group);
        y = draw_entry(canvas, y, ROLE_KEY, actions[i].keys, actions[i].help);
    }
    y = draw_entry(canvas, y, ROLE_KEY, "25j, 03k",
                   "a count repeats a move; give it two digits if it is below 7");
    y = draw_heading(canvas, y, "In the timeline");
    for (size_t i = 0; i < LENGTH(legend); i++)
        y = draw_entry(canvas, y, legend[i].role, legend[i].sample, legend[i].meaning);
    return y - top;
}

void help_draw(struct explorer *explorer, const struct canvas *canvas)
{
    struct scroll *scroll = &explorer->help_scroll;
    struct canvas nowhere = canvas_for_measuring(canvas);
    scroll->height = canvas->area.height;
    scroll->top = lesser(scroll->top, capped_difference((uint64_t)draw_contents(&nowhere, 0),
                                                        (uint64_t)scroll->height));
    draw_contents(canvas, -(int)scroll->top);
}
