/* Lets minizip read through a buffer that outlasts its seeks. Through stdio it makes some sixty
 * system calls for each file, and a trace may have 100,000. Private to src/io. */
#ifndef WEFT_IO_ZIP_WINDOW_H
#define WEFT_IO_ZIP_WINDOW_H

#include <minizip/unzip.h>
#include <stdbool.h>
#include <stdint.h>

/* A buffer over a file. Set `file` and `file_size`, and zero the rest. */
struct window {
    int file;
    uint64_t file_size;
    uint64_t position;
    uint64_t start; /* of the bytes */
    size_t size;
    int failure;      /* the errno of a read, or 0 */
    bool is_disabled; /* so that every read fails, and `position` stays where the last seek went */
    unsigned char bytes[4096];
};

zlib_filefunc64_def window_functions(struct window *window);

#endif
