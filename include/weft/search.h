/* Finding the records that pass a sieve: near a place, or all of them. */
#ifndef WEFT_SEARCH_H
#define WEFT_SEARCH_H

#include "weft/format.h"
#include "weft/sieve.h"
#include "weft/survey.h"

/* Readers of the streams that were visited last, with their checkpoints. For one thread at a time.
 * They estimate the ordinals of what the scan has not reached; see `reader_allow_estimates`. */
struct readers;

struct readers *readers_new(const struct trace *trace, uint64_t memory);
void readers_free(struct readers *readers);
struct reader *readers_obtain(struct readers *readers, uint32_t stream);

/* A record with all that only its reader can tell. */
struct hit {
    uint32_t stream;
    struct record record;
    struct sentence text;
    struct origin origin;
};

/* Completes a hit whose record a reader has just delivered. */
void hit_describe(struct hit *hit, const struct trace *trace, const struct reader *reader);

struct hits {
    struct hit *items;
    size_t count, capacity;
};

/* The order in which records are visited, and which are left out by where they are. */
struct course {
    const struct trace *trace;
    const struct sieve *sieve;
    const struct survey *survey; /* complete; NULL will do if the sieve needs none */
    bool crosses_streams;        /* else it keeps to the one that it starts in */
    const struct table *turns;   /* or NULL. It visits only these slices, in this order */

    /* Only if the sieve has runs, which are then the turns: to find where each starts and ends. */
    struct readers *readers;
    struct onlooker onlooker;
};

/* True if the sieve names a cpu or a thread whose records lie in several streams. */
bool course_has_turns(const struct sieve *sieve, const struct trace *trace);

/* Its slices in the order in which they ran. NULL if that was called off. The caller frees it. */
struct table *course_turns(const struct survey *survey, const struct sieve *sieve,
                           struct onlooker onlooker);

enum search_end {
    SEARCH_SATISFIED,
    SEARCH_EXHAUSTED,
    SEARCH_CALLED_OFF,
    SEARCH_RUNAWAY, /* a pattern takes too many steps */
};

struct search {
    struct course course;
    struct readers *readers;
    struct onlooker onlooker;
    struct place from; /* a record; or nowhere, for an end */
    int step;          /* -1: back from before it. 0: from it on. 1: on from after it */
    size_t wanted;
    struct sentence *problem; /* gets the first damage that it meets; may be NULL */
};

/* Adds the nearest hits, the nearest first. Those that it has added hold even if it is called off.
 */
enum search_end search_near(const struct search *search, struct hits *hits);

struct sweep {
    struct course course;  /* without turns */
    struct place from;     /* to the end of its stream; if it has none, all streams */
    struct reader *reader; /* that stands there already, or NULL */
    unsigned jobs;

    /* Both are called in the order of the records, by one thread at a time. False ends the sweep.
     */
    bool (*take)(void *context, const struct hit *hit);
    void (*complain)(void *context, const char *problem); /* may be NULL */
    void *context;
};

/* All hits, with the streams' parts shared out among threads. */
enum search_end search_all(const struct sweep *sweep);

/* The same from the start and on one thread, for a course that has turns and a survey. */
enum search_end search_all_turns(const struct sweep *sweep);

/* Hands `take` each slice that has a hit. A record with a time of its own stands for one. The
 * survey is complete. */
enum search_end search_slices(const struct survey *survey, const struct sieve *sieve,
                              struct onlooker onlooker,
                              void (*take)(void *context, const struct slice *slice),
                              void *context);

#endif
