#include "gutter.h"

static bool is_same_record(const struct place *a, const struct place *b)
{
    return a->stream == b->stream && a->record == b->record;
}

static bool is_before_place(const void *row, const void *key)
{
    const struct divergence *divergence = row;
    const struct place *place = key;
    if (divergence->place.time != place->time)
        return divergence->place.time < place->time;
    return divergence->tid < place->tid;
}

static bool is_foreign_marker(const struct diff *diff, const struct place *place)
{
    for (uint64_t i = table_search(diff->divergences, 0, diff->real_count, is_before_place, place);
         i < diff->real_count; i++) {
        struct divergence divergence = divergence_at(diff->divergences, i);
        if (divergence.place.time != place->time || divergence.tid != place->tid)
            break;
        if (divergence.kind == DIVERGENCE_FOREIGN_MARKER &&
            is_same_record(&divergence.place, place))
            return true;
    }
    return false;
}

enum role mark_at(const struct explorer *explorer, const struct place *place)
{
    const struct findings *findings = &explorer->analysis->report.findings;
    if (explorer->mode == MODE_DIFF)
        return explorer->diff && is_foreign_marker(explorer->diff, place) ? ROLE_ERROR : ROLE_TEXT;
    for (size_t i = 0; i < lesser(findings->count, MOST_MARKED_FINDINGS); i++) {
        if (is_same_record(&findings->items[i].place, place))
            return severity_role(findings->items[i].severity);
    }
    return ROLE_TEXT;
}
