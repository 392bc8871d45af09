#include "weft/search.h"

#include <ctype.h>

enum {
    RECORDS_PER_LOOK = 4096,
    FIRST_STRETCH = 16384,
};

struct pattern *search_pattern(const char *expression, struct error *error)
{
    bool has_capital = false;
    for (const char *at = expression; *at; at += 1 + (*at == '\\' && at[1]))
        has_capital |= isupper((unsigned char)*at) != 0;
    return pattern_new(expression, has_capital ? 0 : PATTERN_ANY_CASE, error);
}

struct sentence reader_text_of(const struct trace *trace, uint32_t stream,
                               const struct reader *reader, const struct record *record)
{
    const struct format *format = trace->format;
    return format->reader_text ? format->reader_text(reader)
                               : format->record_text(trace, stream, record);
}

enum quest_end search_on(const struct quest *quest, uint64_t last, struct record *record)
{
    const struct format *format = quest->trace->format;
    while (format->reader_tell(quest->reader) < last &&
           format->reader_next(quest->reader, record)) {
        if (pattern_match(quest->pattern,
                          reader_text_of(quest->trace, quest->stream, quest->reader, record).text))
            return QUEST_FOUND;
        if (pattern_ran_away(quest->pattern))
            return QUEST_RUNAWAY;
        if (record->number % RECORDS_PER_LOOK == 0 &&
            !onlooker_agrees(quest->onlooker, record->number, quest->records))
            return QUEST_CALLED_OFF;
    }
    return QUEST_MISSED;
}

static bool seek(const struct quest *quest, uint64_t record)
{
    return quest->trace->format->reader_seek(quest->reader, (struct goal){ GOAL_RECORD, record },
                                             quest->onlooker);
}

/* Records can only be read forwards, so it reads ever longer stretches, ever further back. */
static enum quest_end search_back(const struct quest *quest, uint64_t last, struct record *record)
{
    enum quest_end outcome = QUEST_MISSED;
    for (uint64_t stretch = FIRST_STRETCH; last > 0 && outcome == QUEST_MISSED; stretch *= 2) {
        uint64_t before = capped_difference(last, stretch);
        struct record hit;
        enum quest_end end = seek(quest, before + 1) ? QUEST_FOUND : QUEST_CALLED_OFF;
        while (end == QUEST_FOUND && (end = search_on(quest, last, &hit)) != QUEST_MISSED) {
            outcome = end;
            *record = hit;
        }
        outcome = end == QUEST_MISSED ? outcome : end;
        last = before;
    }
    return outcome;
}

enum quest_end search_from(const struct quest *quest, uint64_t from, bool is_backwards,
                           struct record *record)
{
    if (is_backwards)
        return search_back(quest, capped_difference(from, 1), record);
    return seek(quest, from + 1) ? search_on(quest, UNKNOWN, record) : QUEST_CALLED_OFF;
}
