/* A census as the cache keeps it. */
#ifndef WEFT_CAPTURE_ANNEX_H
#define WEFT_CAPTURE_ANNEX_H

#include "weft/census.h"
#include "weft/table.h"

void annex_write_census(struct table *annex, const struct census *census);

/* False, with nothing to clear, if the annex holds anything else. */
bool annex_read_census(const struct table *annex, struct census *census);

#endif
