/* The version. The Makefile reads it here too, for the tarball and the package. */
#ifndef WEFT_CLI_VERSION_H
#define WEFT_CLI_VERSION_H

#define WEFT_VERSION "0.1.0"

#endif
