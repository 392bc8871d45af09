/* The names at the cursor, for the status line: its function, its source line and its variable.
 * Also the one note about binaries that are missing. */
#pragma once

#include "cursor.h"
#include "weft/session/record_lines.h"

struct cursor_names {
    struct cursor *cursor;
    struct record_lines *lines; /* or NULL */
    bool has_shown_note;
};

void cursor_names_clear(struct cursor_names *names);

/* Takes the lines that have been found, and asks for more. Call it before each frame. */
void cursor_names_refresh(struct cursor_names *names);

/* Returns such as "post+0x1a in ledger · ledger.c:41 · write balance"; empty if none is known. */
struct str512 cursor_names_text(const struct cursor_names *names);

/* Returns true if a binary that has been needed is missing, or is not the one that ran. */
bool cursor_names_have_note(const struct results *results);

/* Says in the status line which binaries are missing, and where weft looked. */
void cursor_names_show_note(struct cursor_names *names);
