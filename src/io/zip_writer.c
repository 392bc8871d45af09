#include "weft/io/zip_writer.h"

#include <errno.h>
#include <minizip/zip.h>
#include <stdlib.h>

#include "weft/base/path.h"

struct zip_writer {
    zipFile zip;
    int failure; /* an errno, or 0 */
    unsigned size;
    unsigned char buffer[1 << 16];
};

static void require(struct zip_writer *zip_writer, bool has_worked)
{
    if (!has_worked && zip_writer->failure == 0)
        zip_writer->failure = errno ? errno : EIO;
}

static void flush(struct zip_writer *zip_writer)
{
    if (zip_writer->size > 0 && zip_writer->failure == 0)
        require(zip_writer, zipWriteInFileInZip(zip_writer->zip, zip_writer->buffer,
                                                zip_writer->size) == ZIP_OK);
    zip_writer->size = 0;
}

struct zip_writer *zip_writer_create(const char *directory, const char *name)
{
    struct zip_writer *zip_writer = memory_zeroed(1, sizeof *zip_writer);
    char *path = path_join(directory, name);
    zip_writer->zip = zipOpen64(path, APPEND_STATUS_CREATE);
    require(zip_writer, zip_writer->zip != NULL);
    free(path);
    return zip_writer;
}

void zip_writer_begin_member(struct zip_writer *zip_writer, const char *name)
{
    static const zip_fileinfo undated = { .tmz_date = { .tm_mday = 1, .tm_year = 1980 } };
    flush(zip_writer);
    if (zip_writer->failure == 0)
        require(zip_writer,
                zipOpenNewFileInZip64(zip_writer->zip, name, &undated, NULL, 0, NULL, 0, NULL,
                                      Z_DEFLATED, Z_DEFAULT_COMPRESSION, true) == ZIP_OK);
}

void zip_writer_put(struct zip_writer *zip_writer, unsigned long long value, unsigned bytes)
{
    if (zip_writer->size + bytes > sizeof zip_writer->buffer)
        flush(zip_writer);
    for (unsigned i = 0; i < bytes; i++)
        zip_writer->buffer[zip_writer->size++] = (unsigned char)(value >> 8 * i);
}

bool zip_writer_has_failed(const struct zip_writer *zip_writer)
{
    return zip_writer->failure != 0;
}

bool zip_writer_close(struct zip_writer *zip_writer)
{
    flush(zip_writer);
    if (zip_writer->zip)
        require(zip_writer, zipClose(zip_writer->zip, NULL) == ZIP_OK);
    int failure = zip_writer->failure;
    free(zip_writer);
    errno = failure;
    return failure == 0;
}
