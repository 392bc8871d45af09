/* Identifies this build of weft. */
#pragma once

#include <stdint.h>

/* Returns a hash of the linker's ids for the program, and for the libraries whose work it keeps. */
uint64_t build_identity(void);
