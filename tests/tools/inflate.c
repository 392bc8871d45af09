/* Decompresses files and tests their checksums on all cpus, and does nothing else: the floor for a
 * scan.
 *
 *     inflate FILE...
 */
#include "../builder/pack.h"
#include "weft/base/worker.h"
#include "weft/io/source.h"

enum {
    BLOCK_BYTES = 192 * 1024,
};

struct job {
    const struct container *container;
    size_t member;
};

static void decompress(size_t number, void *jobs)
{
    const struct job *job = (const struct job *)jobs + number;
    unsigned char block[BLOCK_BYTES];
    struct source *source = source_open(job->container, job->member);
    while (source_state(source) == SOURCE_OPEN)
        source_read(source, block, sizeof block);
    builder_require(source_state(source) == SOURCE_ENDED, source_problem(source));
    source_close(source);
}

static int largest_first(const void *left, const void *right)
{
    const struct job *a = left;
    const struct job *b = right;
    ORDER_BY(b->container->members.items[b->member].compressed_size,
             a->container->members.items[a->member].compressed_size);
    return 0;
}

int main(int argc, char **argv)
{
    VECTOR(struct job) jobs = { 0 };
    struct container *containers = memory_zeroed((size_t)argc, sizeof *containers);
    for (int i = 1; i < argc; i++) {
        struct error error;
        builder_require(container_open(&containers[i], argv[i], &error), error.message);
        for (size_t member = 0; member < containers[i].members.count; member++)
            VECTOR_PUSH(&jobs, (struct job){ &containers[i], member });
    }
    VECTOR_SORT(&jobs, largest_first);
    parallel_for(jobs.count, worker_usable_cpus(), decompress, jobs.items);
    for (int i = 1; i < argc; i++)
        container_close(&containers[i]);
    free(containers);
    free(jobs.items);
    return 0;
}
