/* The version. The Makefile reads it here too, for the tarball and the package. */
#pragma once

#define WEFT_VERSION "0.1.0"
