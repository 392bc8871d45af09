/* Writing a zip. The first failure is kept, so a caller asks only once, on closing. */
#ifndef WEFT_ARCHIVE_H
#define WEFT_ARCHIVE_H

#include "weft/error.h"

struct archive;

struct archive *archive_create(const char *directory, const char *name);

/* Ends the member before it, if there is one. */
void archive_begin_member(struct archive *archive, const char *name);

/* Little-endian. */
void archive_put(struct archive *archive, unsigned long long value, unsigned bytes);

bool archive_has_failed(const struct archive *archive);

/* False, with errno set, if anything has failed. */
bool archive_close(struct archive *archive);

#endif
