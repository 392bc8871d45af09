/* Reads records in the background, so that a screen never waits for a file.
 *
 * Only the latest request counts: a new one cancels the one before. */
#ifndef WEFT_BROWSER_H
#define WEFT_BROWSER_H

#include "weft/search.h"

enum {
    EXCERPT_RECORDS = 2048,
    NOT_SEEKING = 100,
};

/* The records around a goal, or the last of a stream that ends before it. */
struct excerpt {
    uint32_t stream;
    struct goal goal;
    enum quest_end outcome; /* of a search, whose goal is then the match; else QUEST_FOUND */
    bool reaches_end;
    size_t count;
    struct record records[EXCERPT_RECORDS];
    struct sentence texts[]; /* of each, where only its reader can tell */
};

struct browser;

/* A byte is written to `wake_fd` for each excerpt. `memory` is for checkpoints. */
struct browser *browser_new(const struct trace *trace, uint64_t memory, int wake_fd);
void browser_free(struct browser *browser);

/* A request for NO_STREAM only cancels. */
void browser_request(struct browser *browser, uint32_t stream, struct goal goal);

struct search_request {
    struct sentence expression; /* that compiles */
    uint64_t from;              /* a record */
    uint64_t records;           /* of the stream, or UNKNOWN */
    bool is_backwards;
};

/* The answer is around the nearest match, or else around `from`. */
void browser_search(struct browser *browser, uint32_t stream, const struct search_request *request);

/* The percent that a long seek has behind it, for which `wake_fd` is written too; or NOT_SEEKING.
 */
unsigned browser_progress(const struct browser *browser);

/* The answer to the latest request, once, or NULL. The caller frees it. */
struct excerpt *browser_take(struct browser *browser);

struct sentence excerpt_text(const struct excerpt *excerpt, const struct trace *trace,
                             size_t index);

/* The index of the first record that reaches a goal, or `count`. */
size_t excerpt_find(const struct excerpt *excerpt, struct goal goal);

#endif
