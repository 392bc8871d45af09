/* The cache's directory: files that appear whole or not at all, up to a total size.
 * Private to src/store. */
#ifndef WEFT_STORE_CACHE_SHELF_H
#define WEFT_STORE_CACHE_SHELF_H

#include <stdio.h>

#include "weft/cache.h"

/* NULL if there is none of this name. Opening a file counts as using it. */
FILE *shelf_open(const struct cache *cache, uint64_t name);

/* A file that is being written, under a name of its own. */
struct draft {
    FILE *file;
    char *path;
};

bool shelf_begin(const struct cache *cache, uint64_t name, struct draft *draft,
                 struct error *error);

/* Closes the draft, and gives it its name unless writing it has failed. */
bool shelf_finish(const struct cache *cache, uint64_t name, struct draft *draft,
                  struct error *error);

#endif
