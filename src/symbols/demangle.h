/* Turns the names in symbol tables into those that programmers write. */
#pragma once

#include <stddef.h>

struct demangled {
    char text[4096];
    size_t length;
};

/* Returns a C++ name without its parameters, or a Rust name without its hash, in `buffer`; one that
 * is too long ends in "…". Returns any other name as it is. */
const char *demangle(const char *name, struct demangled *buffer);
