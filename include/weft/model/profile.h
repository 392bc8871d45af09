/* Builds a profile: the weight of each function, and of each path of calls. */
#pragma once

#include "weft/model/location.h"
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
 * module and offset, or its address. */
uint32_t profile_function(struct profile_builder *builder, const struct frame *frame);

/* Keeps only the outermost `depth` functions of the current path. */
void profile_truncate_path(struct profile_builder *builder, size_t depth);

/* Makes a function the innermost of the current path. */
void profile_extend_path(struct profile_builder *builder, uint32_t function);

/* Adds weight to the current path, which is not empty. `location` is where that occurs. */
void profile_add(struct profile_builder *builder, uint64_t weight, const struct location *location);

/* Says that a profile lacks something, such as the rest of a damaged file, or is doubtful. */
void profile_add_note(struct profile_builder *builder, const char *note);
