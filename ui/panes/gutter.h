/* The ▲ that stands beside a record. */
#ifndef WEFT_UI_PANES_GUTTER_H
#define WEFT_UI_PANES_GUTTER_H

#include "../state.h"

enum {
    MAX_MARKED_FINDINGS = 1000 /* a frame looks no further down the list */
};

/* The role of a finding or a foreign marker at a record, or ROLE_TEXT. */
enum role mark_at(const struct explorer *explorer, const struct location *location);

#endif
