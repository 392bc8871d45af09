/* The widths, labels and highlights that panes share. */
#ifndef WEFT_UI_PANES_CELLS_H
#define WEFT_UI_PANES_CELLS_H

#include "../state.h"

enum role selection_role(const struct explorer *explorer, enum slot slot);

/* A thread's label in its colour, padded to the widest label. Returns the column after it. */
int draw_thread_label(const struct explorer *explorer, const struct canvas *row, int x,
                      const struct thread *thread);
int thread_label_width(const struct explorer *explorer);
int tid_width(const struct explorer *explorer);
int cpu_width(const struct explorer *explorer);

int time_width(const struct explorer *explorer);

/* That of the latest search, if its matches are to be highlighted; or NULL. */
struct pattern *shown_pattern(const struct explorer *explorer);

/* With or without the commas in its figures. */
bool matches_shown_text(struct pattern *pattern, const struct str512 *shown);

/* Highlights what the latest search matches in a text that has been drawn from a column on. */
void draw_matches(const struct explorer *explorer, const struct canvas *row, int x,
                  const char *text);

#endif
