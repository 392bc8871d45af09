/* Stepping along a course. Private to src/search. */
#ifndef WEFT_SEARCH_COURSE_H
#define WEFT_SEARCH_COURSE_H

#include "weft/search.h"

/* Records of one stream that follow each other. */
struct leg {
    uint32_t stream;
    struct interval records;
    uint64_t turn;
    bool is_called_off; /* so that there is none */
};

/* The leg that starts at a record, or going backwards ends before it; else the nearest that way.
 * False if there is none. */
bool course_first_leg(const struct course *course, const struct place *from, bool is_backwards,
                      struct leg *leg);
bool course_next_leg(const struct course *course, bool is_backwards, struct leg *leg);

/* Finds the slice that holds a record, if the stream has any. Returns its last record. */
uint64_t course_slice_around(const struct survey *survey, uint32_t stream, uint64_t record,
                             struct slice *slice);

/* Trims a leg to its first and its last wanted slice. False if it has none. */
bool course_trim(const struct course *course, struct leg *leg);

/* The same steps through the runs that a sieve brings. */
bool playback_applies(const struct course *course);
struct table *playback_turns(const struct sieve *sieve, struct onlooker onlooker);
bool playback_first_leg(const struct course *course, const struct place *from, bool is_backwards,
                        struct leg *leg);
bool playback_take_turn(const struct course *course, bool is_backwards, struct leg *leg);

/* course_turns or playback_turns, kept from one search to the next. */
const struct table *readers_turns(struct readers *readers, const struct course *course,
                                  struct onlooker onlooker);

#endif
