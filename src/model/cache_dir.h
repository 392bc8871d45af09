/* The cache's directory: files that appear whole or not at all, up to a total size. */
#pragma once

#include <stdio.h>

#include "weft/model/cache.h"

/* Opens an entry and marks it as used. Returns NULL if there is none. */
FILE *cache_dir_open(const struct cache *cache, uint64_t name);

/* A file that is being written, under a name of its own. */
struct draft {
    FILE *file;
    char *path;
};

bool cache_dir_begin(const struct cache *cache, uint64_t name, struct draft *draft,
                     struct error *error);

/* Closes the draft, and gives it its name unless writing it has failed. */
bool cache_dir_finish(const struct cache *cache, uint64_t name, struct draft *draft,
                      struct error *error);
