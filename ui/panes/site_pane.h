/* What the panes share whose rows have sites: Gaps, Findings and Divergences. */
#pragma once

#include "table.h"

/* Returns a view with the sites that are known. Reading it asks for the others. */
static inline struct view site_pane_view(const struct pane *pane, struct view view)
{
    view.sites = pane->results->sites;
    return view;
}

/* Returns true if the filter or the order of the rows depends on their sites. */
static inline bool site_pane_arranges_by_sites(const struct pane *pane)
{
    const struct sort_choice *chosen = &pane->sort_filter.chosen;
    return chosen->pattern || (chosen->column && strcmp(chosen->column->name, "function") == 0);
}

/* Returns true while such a filter or order lacks some sites. */
static inline bool site_pane_is_partial(const struct pane *pane)
{
    return site_pane_arranges_by_sites(pane) && awaits_sites(pane->results);
}

/* Arranges the rows again once the sites have come. */
static inline void site_pane_refresh(struct pane *pane)
{
    if (pane->results->has_new_sites && site_pane_arranges_by_sites(pane))
        sort_filter_invalidate(&pane->sort_filter);
}
