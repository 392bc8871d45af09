/* A profile: the weight of each function, and of each path of calls. A format adds weight to a
 * builder, and profile_take returns what all builders have counted. */
#pragma once

#include "weft/base/path.h"
#include "weft/base/progress.h"
#include "weft/model/record_filter.h"
#include "weft/symbols/symbols.h"

/* What a profile weighs. */
enum profile_unit {
    PROFILE_INSTRUCTIONS, /* fetched ones, exactly */
    PROFILE_SAMPLES,
    PROFILE_OFF_CPU_NS,
};

/* A profile that is being built, by one thread. It has a current path of calls, at first empty. */
struct profile_builder;

/* Returns the id of a frame's function: by its module and `function` if it has one, and else by its
 * module and offset, or its address. The name must last as long as the trace's symbols. */
uint32_t profile_function(struct profile_builder *builder, const struct frame *frame);

/* Keeps only the outermost `depth` functions of the current path. */
void profile_truncate_path(struct profile_builder *builder, size_t depth);

/* Makes a function the innermost of the current path. */
void profile_extend_path(struct profile_builder *builder, uint32_t function);

/* Adds weight to the current path, which is not empty. `location` is where that occurs. */
void profile_add(struct profile_builder *builder, uint64_t weight, const struct location *location);

/* Says that a profile lacks something, such as the rest of a damaged file, or is doubtful. */
void profile_add_note(struct profile_builder *builder, const char *note);

enum {
    PROFILE_MAX_DEPTH = 4096 /* of a path; deeper calls still count for their functions */
};

struct profile_module {
    const char *name; /* NULL for the addresses that are in no module */
    uint64_t self;
};

struct profile_function {
    struct frame frame; /* with only its module, and its name or else its offset or address */
    uint32_t module;    /* in the profile's `modules` */
    uint64_t self;
    uint64_t total;           /* with all that it calls; a recursion counts once */
    struct location location; /* where it is first on a stack */
};

/* A path of calls from an outermost function. It is a node of the tree of all paths. */
struct profile_path {
    uint32_t function; /* the innermost; the root has none */
    uint32_t depth;
    uint32_t parent;
    uint32_t first_child, child_count; /* the heaviest first */
    uint64_t self;
    uint64_t folded; /* the weight of the longer paths that were too light or too deep to keep */
    uint64_t total;
    uint64_t start; /* the weight that is left of it in a flame graph */
    struct location location;
};

/* A finished profile. It never changes, and must not outlive its trace or its workspace. */
struct profile {
    enum profile_unit unit;
    uint64_t total;
    VECTOR(struct profile_module) modules;     /* the heaviest first */
    VECTOR(struct profile_function) functions; /* by `self`, likewise */
    VECTOR(struct profile_path) paths;         /* by depth, from the root, which has all weight */
    uint64_t folded;                           /* of all paths */
    struct location main_entry; /* the first instruction of `main`, or nowhere if that is unknown */
    struct names notes;         /* sorted, each once */
    struct pager *pager;
    uint64_t reserved_bytes;
};

/* What to profile. */
struct profile_request {
    struct record_filter filter; /* only its thread, cpu and times count */
    bool is_off_cpu;
    bool wants_paths; /* else the profile has no `paths` */
};

/* Returns true if a request can only be served with a complete snapshot, which has the runs. */
bool profile_needs_snapshot(const struct profile_request *request, const struct trace *trace);

struct stacks;

/* Reads a trace on the workspace's threads, whose number does not change the result. Those threads
 * call `progress`, one at a time. Returns NULL if cancelled. */
struct profile *profile_take(struct stacks *stacks, const struct snapshot *snapshot,
                             const struct profile_request *request, struct progress_cb progress);
void profile_free(struct profile *profile);
