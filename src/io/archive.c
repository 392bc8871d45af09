#include "weft/archive.h"

#include <errno.h>
#include <minizip/zip.h>
#include <stdlib.h>

#include "weft/path.h"

struct archive {
    zipFile zip;
    int failure; /* an errno, or 0 */
    unsigned size;
    unsigned char buffer[1 << 16];
};

static void require(struct archive *archive, bool has_worked)
{
    if (!has_worked && archive->failure == 0)
        archive->failure = errno ? errno : EIO;
}

static void flush(struct archive *archive)
{
    if (archive->size > 0 && archive->failure == 0)
        require(archive,
                zipWriteInFileInZip(archive->zip, archive->buffer, archive->size) == ZIP_OK);
    archive->size = 0;
}

struct archive *archive_create(const char *directory, const char *name)
{
    struct archive *archive = memory_zeroed(1, sizeof *archive);
    char *path = path_join(directory, name);
    archive->zip = zipOpen64(path, APPEND_STATUS_CREATE);
    require(archive, archive->zip != NULL);
    free(path);
    return archive;
}

void archive_begin_member(struct archive *archive, const char *name)
{
    static const zip_fileinfo undated = { .tmz_date = { .tm_mday = 1, .tm_year = 1980 } };
    flush(archive);
    if (archive->failure == 0)
        require(archive, zipOpenNewFileInZip64(archive->zip, name, &undated, NULL, 0, NULL, 0, NULL,
                                               Z_DEFLATED, Z_DEFAULT_COMPRESSION, true) == ZIP_OK);
}

void archive_put(struct archive *archive, unsigned long long value, unsigned bytes)
{
    if (archive->size + bytes > sizeof archive->buffer)
        flush(archive);
    for (unsigned i = 0; i < bytes; i++)
        archive->buffer[archive->size++] = (unsigned char)(value >> 8 * i);
}

bool archive_has_failed(const struct archive *archive)
{
    return archive->failure != 0;
}

bool archive_close(struct archive *archive)
{
    flush(archive);
    if (archive->zip)
        require(archive, zipClose(archive->zip, NULL) == ZIP_OK);
    int failure = archive->failure;
    free(archive);
    errno = failure;
    return failure == 0;
}
