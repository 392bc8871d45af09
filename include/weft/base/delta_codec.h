/* Rows encoded column by column, for the temporary file and the index cache.
 *
 * Our rows are 64-bit ordinals, times and ids that change little from one row to the next, so each
 * word is stored as its difference from the word above it, in as few bytes as its group needs:
 *
 *     for each group of rows, for each column:  | width, 1 | differences, width each |
 *
 * That leaves about a fifth, and costs less than writing the rest would. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* The room that encoded rows need in a buffer: the most that they take, and some slack. */
#define DELTA_MAX_BYTES(bytes) ((bytes) + (bytes) / 8 + 8)

/* Encodes rows whose size is a multiple of 8, and returns the encoded size. */
size_t delta_encode(const void *rows, size_t count, size_t row_size, unsigned char *encoded);

/* Returns false unless those are exactly `count` encoded rows. It reads up to 8 bytes past `size`.
 */
bool delta_decode(const unsigned char *encoded, size_t size, size_t count, size_t row_size,
                  void *rows);
