/* One table of actions serves the keys, the commands, the settings, the help and the key bar. */
#ifndef WEFT_UI_ACTIONS_H
#define WEFT_UI_ACTIONS_H

#include "state.h"

/* What a key asks for, and the count typed before it, or 0. */
struct request {
    int argument;
    uint64_t count;
};

struct action {
    const char *group; /* a heading in the help; NULL continues the one before */
    const char *name;  /* that users' settings rely on */
    const char *keys;  /* unless the settings have others */
    const char *help;
    const char *hints[MODE_COUNT]; /* for the key bar, or NULL */
    const char *overlay_hint;      /* in their place while the panes are covered, or NULL */
    bool (*is_of_use)(const struct traits *traits); /* else it gets no hint; may be NULL */

    /* One of the two. */
    void (*call)(struct explorer *explorer);
    void (*run)(struct explorer *explorer, const struct request *request);
    int argument;
    bool takes_count;
    bool only_in_timeline;
    bool needs_schedule;
    bool works_on_overlay;
    bool is_jump; /* from which one may want to go back */
};

extern const struct action actions[];
extern const size_t action_count;

/* NULL if there is none. */
const struct action *action_named(const char *name);

bool action_is_available(const struct explorer *explorer, const struct action *action);
void action_run(struct explorer *explorer, const struct action *action, struct request request);

/* What the key bar says of an action just now, or NULL. */
const char *action_hint(const struct explorer *explorer, const struct action *action);

#endif
