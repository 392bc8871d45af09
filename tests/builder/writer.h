/* Writes items as a shard, with the chunks and encodings that DynamoRIO's converter would add. */
#pragma once

#include "items.h"

/* Opens a shard for writing. `shown`, unless NULL, gets the entry of each record that a reader
 * should show. */
struct writer *writer_open(const char *path, const struct shape *shape, struct items *shown);
void writer_put(struct writer *writer, const struct items *items);
void writer_close(struct writer *writer);

void write_shard(const char *path, const struct shape *shape, const struct items *items);
