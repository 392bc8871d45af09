#include "weft/model/fingerprint.h"

#include <isa-l/crc64.h>
#include <sys/stat.h>
#include <unistd.h>

#include "weft/base/path.h"

enum {
    BLOCK_BYTES = 4096,
    BLOCKS = 16,
    MAX_FILES = 4,
};

static void add_bytes(struct fingerprint *fingerprint, const void *bytes, size_t size)
{
    fingerprint->hash = crc64_ecma_refl(fingerprint->hash, bytes, size);
}

/* Adds blocks that are spread evenly from a file's start to its end. */
static void add_file(struct fingerprint *fingerprint, const char *path, uint64_t blocks)
{
    struct stat status;
    int file = path_open_regular(path, &status);
    if (file < 0)
        return;
    uint64_t last = sat_sub((uint64_t)status.st_size, BLOCK_BYTES);
    fingerprint->modified_ns = max_u64(fingerprint->modified_ns, path_time_ns(status.st_mtim));
    for (uint64_t i = 0; i < blocks; i++) {
        unsigned char block[BLOCK_BYTES];
        ssize_t size = pread(file, block, sizeof block, (off_t)scale_u64(last, i, blocks - 1));
        add_bytes(fingerprint, block, size > 0 ? (size_t)size : 0);
    }
    close(file);
}

/* Returns the streams' files. A stream may be a directory, as `perf record --threads` writes. */
static struct names files_of(const struct trace *trace)
{
    struct names files = { 0 };
    struct names names;
    struct error ignored;
    if (trace->copy >= 0) {
        VECTOR_PUSH(&files, memory_printf("/proc/self/fd/%d", trace->copy));
    } else if (trace->streams.count == 1 &&
               path_list(trace->streams.items->path, &names, &ignored)) {
        for (size_t i = 0; i < names.count; i++)
            VECTOR_PUSH(&files, path_join(trace->streams.items->path, names.items[i]));
        names_clear(&names);
    } else {
        for (size_t i = 0; i < trace->streams.count; i++)
            VECTOR_PUSH(&files, memory_string(trace->streams.items[i].path));
    }
    return files;
}

struct fingerprint trace_fingerprint(const struct trace *trace)
{
    struct fingerprint fingerprint = { 0 };
    for (size_t i = 0; i < trace->streams.count; i++) {
        struct str64 size = text_id((int64_t)trace->streams.items[i].bytes);
        add_bytes(&fingerprint, size.text, strlen(size.text) + 1);
    }
    struct names files = files_of(trace);
    size_t sampled = (size_t)min_u64(files.count, MAX_FILES);
    for (size_t i = 0; i < sampled; i++)
        add_file(&fingerprint, files.items[i * files.count / sampled], BLOCKS / sampled);
    names_clear(&files);
    return fingerprint;
}
