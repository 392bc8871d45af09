/* All hits of one thread of a replay, in the order in which it took its turns on the cores. */
#include <stdlib.h>

#include "weft/analysis/search.h"

enum {
    BATCH_RECORDS = 256,
    READER_BYTES = 4 << 20,
};

enum search_end search_all_turns(const struct parallel_search *parallel)
{
    struct str512 problem = { "" };
    struct decoded_records decoded_records = { 0 };
    struct search search = {
        .plan = parallel->plan,
        .readers = readers_new(parallel->plan.trace, READER_BYTES),
        .from = location_nowhere(),
        .wanted = BATCH_RECORDS,
        .problem = &problem,
    };
    struct table *turns =
        search_plan_turns(parallel->plan.snapshot, parallel->plan.filter, NO_PROGRESS_CB);
    enum search_end end = SEARCH_SATISFIED;
    search.plan.turns = turns;
    for (bool wants_more = true; wants_more && end == SEARCH_SATISFIED; search.step = 1) {
        decoded_records.count = 0;
        end = search_near(&search, &decoded_records);
        for (size_t i = 0; i < decoded_records.count && wants_more; i++) {
            wants_more = parallel->take(parallel->context, &decoded_records.items[i]);
            search.from.stream = decoded_records.items[i].stream;
            search.from.record = decoded_records.items[i].record.number;
        }
    }
    if (*problem.text && parallel->complain)
        parallel->complain(parallel->context, problem.text);
    table_free(turns);
    readers_free(search.readers);
    free(decoded_records.items);
    return end;
}
