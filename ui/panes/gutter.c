#include "gutter.h"

static bool is_same_record(const struct location *a, const struct location *b)
{
    return a->stream == b->stream && a->record == b->record;
}

static bool is_before_location(const void *row, const void *key)
{
    const struct divergence *divergence = row;
    const struct location *location = key;
    if (divergence->location.time != location->time)
        return divergence->location.time < location->time;
    return divergence->tid < location->tid;
}

static bool is_foreign_marker(const struct diff *diff, const struct location *location)
{
    for (uint64_t i =
             table_search(diff->divergences, 0, diff->real_count, is_before_location, location);
         i < diff->real_count; i++) {
        struct divergence divergence = divergence_at(diff->divergences, i);
        if (divergence.location.time != location->time || divergence.tid != location->tid)
            break;
        if (divergence.kind == DIVERGENCE_FOREIGN_MARKER &&
            is_same_record(&divergence.location, location))
            return true;
    }
    return false;
}

enum role mark_at(const struct explorer *explorer, const struct location *location)
{
    const struct findings *findings = &explorer->analysis->results.findings;
    if (explorer->mode == MODE_DIFF)
        return explorer->diff && is_foreign_marker(explorer->diff, location) ? ROLE_ERROR
                                                                             : ROLE_TEXT;
    for (size_t i = 0; i < min_u64(findings->count, MAX_MARKED_FINDINGS); i++) {
        if (is_same_record(&findings->items[i].location, location))
            return severity_role(findings->items[i].severity);
    }
    return ROLE_TEXT;
}
