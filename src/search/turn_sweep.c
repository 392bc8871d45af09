/* All hits of one thread of a replay, in the order in which it took its turns on the cores. */
#include <stdlib.h>

#include "weft/search.h"

enum {
    BATCH_HITS = 256,
    READER_BYTES = 4 << 20,
};

enum search_end search_all_turns(const struct sweep *sweep)
{
    struct sentence problem = { "" };
    struct hits hits = { 0 };
    struct search search = {
        .course = sweep->course,
        .readers = readers_new(sweep->course.trace, READER_BYTES),
        .from = place_nowhere(),
        .wanted = BATCH_HITS,
        .problem = &problem,
    };
    struct table *turns = course_turns(sweep->course.survey, sweep->course.sieve, NO_ONLOOKER);
    enum search_end end = SEARCH_SATISFIED;
    search.course.turns = turns;
    for (bool wants_more = true; wants_more && end == SEARCH_SATISFIED; search.step = 1) {
        hits.count = 0;
        end = search_near(&search, &hits);
        for (size_t i = 0; i < hits.count && wants_more; i++) {
            wants_more = sweep->take(sweep->context, &hits.items[i]);
            search.from.stream = hits.items[i].stream;
            search.from.record = hits.items[i].record.number;
        }
    }
    if (*problem.text && sweep->complain)
        sweep->complain(sweep->context, problem.text);
    table_free(turns);
    readers_free(search.readers);
    free(hits.items);
    return end;
}
