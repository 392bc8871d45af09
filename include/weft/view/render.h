/* Writes any view as aligned text, JSON or CSV. Each renderer stops at a write error. */
#ifndef WEFT_VIEW_RENDER_H
#define WEFT_VIEW_RENDER_H

#include "weft/base/json.h"
#include "weft/view/view.h"

/* Writes the view's `text_columns`, with whatever is not printable escaped. A cell that is wider
 * than its column pushes the rest of its row aside, and an absent one ends the row. */
void render_text(const struct view *view, FILE *file, bool has_bold_heading);

/* Writes an array under the view's name, with an object for each row. A nested object whose cells
 * are absent is null. */
void render_json(const struct view *view, struct json *json);

/* Writes only the rows' objects, into an array that the caller has begun. */
void render_json_rows(const struct view *view, struct json *json);

/* Writes the columns with these keys, up to a NULL, by RFC 4180. They are integers or texts. */
void render_csv(const struct view *view, const char *const *keys, FILE *file);

#endif
