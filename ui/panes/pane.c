/* Which pane is in which slot, and how it is called. */
#include "pane.h"

#include "prose.h"

static const struct pane *const panes[MODE_COUNT][SLOT_COUNT] = {
    [MODE_EXPLORE] = { &pane_threads, &pane_cores, &pane_gaps, &pane_markers, &pane_records,
                       &pane_findings },
    [MODE_DIFF] = { &pane_summary, &pane_cores, &pane_divergences, &pane_diff_runs, &pane_records,
                    &pane_accounts },
};

const struct pane *pane_in(const struct explorer *explorer, enum slot slot)
{
    if (slot == SLOT_RECORDS && explorer->traits.has_tables)
        return &pane_tables;
    if (slot == SLOT_THREADS && explorer->traits.has_tasks)
        return &pane_tasks;
    if (slot == SLOT_MARKERS && explorer->traits.has_timed_runs)
        return &pane_runs;
    if (shows_pairs(explorer))
        return slot == SLOT_VERDICTS ? &pane_thread_pairs : panes[MODE_EXPLORE][slot];
    return panes[explorer->mode][slot];
}

const struct column *pane_columns(const struct explorer *explorer, enum slot slot)
{
    static const struct column none[] = { { 0 } };
    const struct list *list = pane_in(explorer, slot)->list;
    if (list && list->own_columns)
        return list->own_columns(explorer);
    return list && list->columns ? list->columns : none;
}

void pane_draw(struct explorer *explorer, enum slot slot, const struct canvas *canvas)
{
    const struct pane *pane = pane_in(explorer, slot);
    if (pane->list)
        list_draw(explorer, slot, canvas);
    else if (pane->write)
        prose_draw(explorer, (struct prose){ pane->write, scroll_of(explorer, slot) }, canvas);
    else
        pane->draw(explorer, canvas);
}

void pane_move(struct explorer *explorer, enum slot slot, struct motion motion)
{
    const struct pane *pane = pane_in(explorer, slot);
    struct scroll *scroll = scroll_of(explorer, slot);
    if (pane->list)
        list_move(explorer, slot, motion);
    else if (pane->write)
        scroll->top = motion_target(motion, scroll->top, UNKNOWN);
    else
        pane->move(explorer, motion);
}

void pane_point(struct explorer *explorer, enum slot slot, struct pointer pointer)
{
    const struct pane *pane = pane_in(explorer, slot);
    if (pane->list)
        list_point(explorer, slot, pointer);
    else if (pane->point)
        pane->point(explorer, pointer);
}

uint64_t motion_target(struct motion motion, uint64_t from, uint64_t count)
{
    uint64_t amount = (uint64_t)(motion.amount < 0 ? -motion.amount : motion.amount);
    if (motion.kind == MOTION_TO_PERCENT)
        return scale_u64(count - 1, amount, 100);
    if (motion.kind == MOTION_TO)
        return min_u64(amount, count - 1);
    return min_u64(motion.amount < 0 ? sat_sub(from, amount) : sat_add(from, amount), count - 1);
}
