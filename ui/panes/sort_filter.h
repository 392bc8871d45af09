/* Which rows of a list are shown, and in what order.
 *
 * An *index* is a row as its pane numbers it. A *row* is a place in what is shown. */
#ifndef WEFT_UI_PANES_SORT_FILTER_H
#define WEFT_UI_PANES_SORT_FILTER_H

#include "pane.h"

/* Works on it for a moment. False while it is not ready; the others may then not be called. */
bool sort_filter_refresh(struct explorer *explorer, enum slot slot);

uint64_t sort_filter_count(const struct explorer *explorer, enum slot slot);
uint64_t sort_filter_index(const struct explorer *explorer, enum slot slot, uint64_t row);

/* The row of the selected index or, if that is not shown, one near it. There must be one. */
uint64_t sort_filter_selection(struct explorer *explorer, enum slot slot);

/* An empty expression removes the filter. */
void sort_filter_filter(struct explorer *explorer, enum slot slot, const char *expression);

/* By a column, or by it the other way round if it is sorted so already. NULL is the pane's own
 * order. */
void sort_filter_sort(struct explorer *explorer, enum slot slot, const struct column *column);

/* These two are for the pane that has the focus. */
void sort_filter_sort_by_neighbour(struct explorer *explorer, int step);
void sort_filter_reverse(struct explorer *explorer);

/* For the pane's title; empty if it is as the pane has it. */
struct str512 sort_filter_detail(const struct explorer *explorer, enum slot slot);

void sort_filter_clear(struct sort_filter *sort_filter);

#endif
