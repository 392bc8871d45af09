/* What others ask of the timeline's pane and of its legend. */
#pragma once

#include "../pane.h"

struct settings;

/* Moves the cursor among the heat map's cpus. Returns false unless the pane shows that. */
bool timeline_pane_step_tiles(struct pane *pane, int64_t count);

/* Gives the legend the pane that it explains, and the settings for their keys. */
void legend_pane_connect(struct pane *pane, struct pane *timeline, const struct settings *settings);
