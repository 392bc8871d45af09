/* Draws the source around a frame's line, for the Stack pane. */
#pragma once

#include "../canvas.h"
#include "weft/session/source_job.h"

/* Draws a heading and the lines that fit, or in one row the frame's own line; or why there are
 * none. The job is NULL for a frame that has no line. */
void source_draw(const struct source_job *job, const struct canvas *canvas);
