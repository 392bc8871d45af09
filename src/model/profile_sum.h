/* The sum of what a profile's builders have counted. Private to src/model.
 *
 * Any thread may add to it. Sums and minima do not depend on the order in which they are taken, so
 * neither does the finished profile. */
#pragma once

#include "weft/model/loaded_trace.h"
#include "weft/model/profile.h"

/* The weight of one path, or a part of that weight. */
struct path_weight {
    uint64_t key, parent_key; /* hashes of the paths' functions; the root's is 0 */
    uint32_t function;        /* as profile_sum_function numbers it */
    uint32_t depth;
    uint64_t self, total;
    struct location location;
};

struct profile_sum;

struct profile_sum *profile_sum_new(const struct workspace *workspace);

/* Returns the number that a function has in all builders. */
uint32_t profile_sum_function(struct profile_sum *sum, const struct frame *frame);

void profile_sum_add_function(struct profile_sum *sum, uint32_t function, uint64_t self,
                              uint64_t total, const struct location *location);
void profile_sum_add_paths(struct profile_sum *sum, const struct path_weight *paths, size_t count);
void profile_sum_add_note(struct profile_sum *sum, const char *note);

/* Makes the profile, once the builders are done. It is called at most once. */
struct profile *profile_sum_finish(struct profile_sum *sum, bool has_paths);
void profile_sum_free(struct profile_sum *sum);

/* Makes a builder that keeps paths up to a depth, in about so much memory. */
struct profile_builder *profile_builder_new(struct profile_sum *sum, size_t max_depth,
                                            uint64_t memory_bytes);

/* Adds the rest of a builder's counts to its sum, and frees it. */
void profile_builder_close(struct profile_builder *builder);

/* Makes a profile's tree from a table of struct path_weight, in which a path may have many rows. It
 * keeps at most `max_paths` of the heaviest. `ranks` gives each function's index in the profile. */
void profile_build_tree(struct profile *profile, struct table *weights, const uint32_t *ranks,
                        uint64_t max_paths);

/* Returns how many paths fit in a map of so many bytes, which grows by doubling. */
static inline size_t path_weights_in(uint64_t bytes)
{
    uint64_t count = bytes / (sizeof(struct path_weight) + 2 * sizeof(uint64_t));
    return (size_t)1 << (63 - __builtin_clzll(count | 1));
}

/* Returns true if a frame's offset is the same wherever its module was loaded. A kernel's is its
 * address. */
static inline bool has_own_offset(const struct frame *frame)
{
    return frame->module && frame->offset != UNKNOWN && frame->offset != frame->address;
}

/* Keeps the earlier of two occurrences. Nowhere is later than any. */
static inline void keep_earlier(struct location *first, const struct location *other)
{
    bool is_earlier = other->time != first->time       ? other->time < first->time
                      : other->stream != first->stream ? other->stream < first->stream
                      : other->record != first->record ? other->record < first->record
                                                       : other->instruction < first->instruction;
    if (is_earlier)
        *first = *other;
}

static inline void path_weight_add(struct path_weight *path, const struct path_weight *more)
{
    path->self += more->self;
    path->total += more->total;
    keep_earlier(&path->location, &more->location);
}
