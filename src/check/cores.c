/* record_filter writes a serial_schedule beside its core files, whose every entry has the tid of
 * its core's first thread. A tid there that is no file's first thread is that of a missing core. */
#include "cores.h"

#include "weft/claim.h"
#include "weft/map.h"

/* A recording's own schedule file, if someone has copied it here, names every thread. */
static bool names_every_thread(const struct survey *survey, const struct map *named)
{
    for (size_t i = 0; i < survey->threads.count; i++) {
        const struct thread *thread = &survey->threads.items[i];
        if (thread->markers > 0 && !map_find(named, (uint64_t)thread->tid))
            return false;
    }
    return true;
}

/* NO_ID if the schedule file shows no missing core. */
static int64_t first_thread_of_missing_core(const struct survey *survey, const struct claim *claim)
{
    struct map named = { .value_size = sizeof(bool) }; /* whether it is a file's first thread */
    for (uint64_t row = 0; row < table_count(claim->entries); row++)
        map_obtain(&named, (uint64_t)entry_at(claim->entries, row).tid, NULL);
    for (size_t i = 0; i < survey->trace->streams.count; i++) {
        bool *is_first = map_find(&named, (uint64_t)survey->trace->streams.items[i].tid);
        if (is_first)
            *is_first = true;
    }
    bool may_be_recordings = names_every_thread(survey, &named);
    int64_t missing = NO_ID;
    for (size_t i = 0; i < named.count && missing == NO_ID; i++) {
        int64_t tid = (int64_t)named.keys[i];
        if (!*(bool *)map_value(&named, i) && !(may_be_recordings && survey_thread(survey, tid)))
            missing = tid;
    }
    map_clear(&named);
    return missing;
}

void check_last_cores(const struct survey *survey, struct findings *findings)
{
    const struct trace *trace = survey->trace;
    if (!trace->core_schedule_path || survey->damaged)
        return;
    struct claim *claim =
        claim_read(trace, CLAIM_SERIAL, trace->core_schedule_path, table_pager(survey->slices));
    struct place place = place_nowhere();
    place.tid = claim->damage.count == 0 ? first_thread_of_missing_core(survey, claim) : NO_ID;
    if (place.tid != NO_ID)
        findings_add(findings, finding_at(CHECK_MISSING_SHARD, place),
                     "%s lacks a core's file: by its %s a core starts with %s, but no file does",
                     trace->path, claim->name, text_thread(place.tid).text);
    claim_free(claim);
}
