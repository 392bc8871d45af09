/* Writes bytes in any container that weft reads, with each format's own library. */
#pragma once

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include "weft/base/memory.h"

struct bytes {
    unsigned char *items;
    size_t count;
    size_t capacity;
};

void bytes_add(struct bytes *bytes, const void *data, size_t size);
void bytes_add_number(struct bytes *bytes, unsigned long long value, unsigned size);
struct bytes bytes_of_file(const char *path);
void bytes_to_file(const char *path, const void *data, size_t size);

/* The names of the containers: "zip", "zip64", "stored" (a zip too), "gzip", "zstd", "lz4",
 * "snappy", "xz", "bzip2" and "plain".
 */
extern const char *const compressions[10];
bool compression_is_zip(const char *compression);

/* Each piece becomes a zip member, a gzip member or a frame. */
struct pack *pack_open(const char *path, const char *compression);
void pack_add(struct pack *pack, const char *name, const struct bytes *piece);

/* Leaves a sparse hole between two members of a zip. */
void pack_leave_hole(struct pack *pack, unsigned long long bytes);

/* Writes the latest piece so many times more. Not for a zip. */
void pack_repeat(struct pack *pack, size_t times);
void pack_close(struct pack *pack);

/* The builder runs on input that tests control, so whatever fails ends the program. */
static inline void builder_require(bool condition, const char *what)
{
    if (condition)
        return;
    fprintf(stderr, "builder: %s\n", what);
    abort();
}
