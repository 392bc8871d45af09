/* The widths, labels, marks and highlights that panes share. */
#ifndef WEFT_UI_PANES_DRAW_H
#define WEFT_UI_PANES_DRAW_H

#include "pane.h"

enum {
    MAX_MARKED_FINDINGS = 1000 /* a frame looks no further down the list */
};

/* These return the cells that the trace's widest such value takes. */
int thread_label_width(const struct results *results);
int tid_width(const struct results *results);
int cpu_width(const struct results *results);
int time_width(const struct results *results);

/* Draws a thread's label in its colour, padded to the widest. Returns the column after it. */
int draw_thread_label(const struct results *results, const struct canvas *row, int x,
                      const struct thread_ref *thread);

/* Returns the role of the ▲ beside a record with a finding or a foreign marker; else ROLE_TEXT. */
enum role mark_at(const struct results *results, const struct location *location);

enum role selection_role(const struct pane *pane);

/* Returns the pattern whose matches the pane should highlight, or NULL. */
struct pattern *shown_pattern(const struct pane *pane);

/* Matches text with or without the commas in its figures. */
bool matches_shown_text(struct pattern *pattern, const struct str512 *shown);

/* Highlights the search's matches in a text that has been drawn from column `x` on. */
void draw_matches(const struct pane *pane, const struct canvas *row, int x, const char *text);

#endif
