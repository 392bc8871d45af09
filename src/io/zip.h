/* Lists the members of a zip. Private to src/io. */
#ifndef WEFT_IO_ZIP_H
#define WEFT_IO_ZIP_H

#include "weft/container.h"

/* From its directory or, failing that, from the local headers that `file` still has. */
void zip_list(struct container *container, int file);

#endif
