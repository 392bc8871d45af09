/* Finding records by their text. */
#ifndef WEFT_SEARCH_H
#define WEFT_SEARCH_H

#include "weft/format.h"
#include "weft/pattern.h"

/* It ignores case unless the expression has a capital letter. */
struct pattern *search_pattern(const char *expression, struct error *error);

/* The text of the record that a reader has just delivered. */
struct sentence reader_text_of(const struct trace *trace, uint32_t stream,
                               const struct reader *reader, const struct record *record);

struct quest {
    const struct trace *trace;
    uint32_t stream;
    struct reader *reader;
    struct pattern *pattern;
    struct onlooker onlooker;
    uint64_t records; /* in the stream, for the progress; or UNKNOWN */
};

enum quest_end {
    QUEST_FOUND,
    QUEST_MISSED,
    QUEST_CALLED_OFF,
    QUEST_RUNAWAY, /* the pattern takes too long on `record` */
};

/* The next match from where the reader is, up to record `last`. */
enum quest_end search_on(const struct quest *quest, uint64_t last, struct record *record);

/* The nearest match after a record, or before it. */
enum quest_end search_from(const struct quest *quest, uint64_t from, bool is_backwards,
                           struct record *record);

#endif
