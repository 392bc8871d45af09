#include "zip_window.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "weft/base/number.h"

static void *window_open(void *window, const void *name, int mode)
{
    (void)name;
    (void)mode;
    return window;
}

static uLong window_read(void *opaque, void *stream, void *buffer, uLong size)
{
    struct window *window = opaque;
    size_t done = 0;
    (void)stream;
    while (done < size && !window->is_disabled) {
        if (window->position - window->start >= window->size) {
            window->start = window->position - window->position % sizeof window->bytes;
            ssize_t got =
                pread(window->file, window->bytes, sizeof window->bytes, (off_t)window->start);
            window->failure = got < 0 ? errno : window->failure;
            window->size = got > 0 ? (size_t)got : 0;
        }
        size_t within = (size_t)(window->position - window->start);
        size_t step = (size_t)min_u64(size - done, sat_sub(window->size, within));
        if (step == 0)
            break;
        memcpy((unsigned char *)buffer + done, window->bytes + within, step);
        window->position += step;
        done += step;
    }
    return done;
}

static ZPOS64_T window_tell(void *window, void *stream)
{
    (void)stream;
    return ((struct window *)window)->position;
}

static long window_seek(void *opaque, void *stream, ZPOS64_T offset, int origin)
{
    struct window *window = opaque;
    (void)stream;
    if (origin != ZLIB_FILEFUNC_SEEK_SET)
        offset += origin == ZLIB_FILEFUNC_SEEK_END ? window->file_size : window->position;
    window->position = offset;
    return 0;
}

/* Serves minizip as both `close` and `ferror`. */
static int window_succeed(void *window, void *stream)
{
    (void)window;
    (void)stream;
    return 0;
}

zlib_filefunc64_def window_functions(struct window *window)
{
    return (zlib_filefunc64_def){ window_open, window_read,    NULL,           window_tell,
                                  window_seek, window_succeed, window_succeed, window };
}
