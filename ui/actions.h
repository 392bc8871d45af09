/* Keys become actions through one table, from which the help and the key bar are made too. */
#ifndef WEFT_UI_ACTIONS_H
#define WEFT_UI_ACTIONS_H

#include "state.h"

/* What a key asks for, and the count typed before it, or 0. */
struct request {
    const char *key;
    int argument;
    uint64_t count;
};

struct action {
    const char *group; /* a heading in the help; NULL continues the one before */
    const char *keys;  /* names, with blanks between */
    const char *help;
    const char *hints[MODE_COUNT]; /* for the key bar, or NULL */
    void (*run)(struct explorer *explorer, const struct request *request);
    int argument;
    bool takes_count;
    bool only_in_timeline;
    bool needs_schedule;
    bool works_in_help;
};

extern const struct action actions[];
extern const size_t action_count;

void actions_press(struct explorer *explorer, const char *key);

/* What the key bar says of an action just now, or NULL. */
const char *action_hint(const struct explorer *explorer, const struct action *action);

/* Goes into diff mode, and starts the comparison if this is the first time. */
void actions_enter_diff_mode(struct explorer *explorer);

#endif
