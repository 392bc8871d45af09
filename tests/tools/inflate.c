/* Unpacks files and tests their checksums on all cpus, and does nothing else: the floor for a scan.
 *
 *     inflate FILE...
 */
#include "../builder/pack.h"
#include "weft/source.h"
#include "weft/worker.h"

enum {
    BLOCK_BYTES = 192 * 1024,
    MOST_WORKERS = 64,
};

struct job {
    const struct container *container;
    size_t member;
};

static VECTOR(struct job) jobs;
static _Atomic size_t next_job;

static void *work(void *argument)
{
    unsigned char *block = memory_resize(NULL, BLOCK_BYTES, 1);
    for (size_t i; (i = next_job++) < jobs.count;) {
        struct source *source = source_open(jobs.items[i].container, jobs.items[i].member);
        while (source_state(source) == SOURCE_OPEN)
            source_read(source, block, BLOCK_BYTES);
        builder_require(source_state(source) == SOURCE_ENDED, source_problem(source));
        source_close(source);
    }
    free(block);
    return argument;
}

static int largest_first(const void *left, const void *right)
{
    const struct job *a = left;
    const struct job *b = right;
    ORDER_BY(b->container->members.items[b->member].packed_size,
             a->container->members.items[a->member].packed_size);
    return 0;
}

int main(int argc, char **argv)
{
    struct container *containers = memory_zeroed((size_t)argc, sizeof *containers);
    for (int i = 1; i < argc; i++) {
        struct error error;
        builder_require(container_open(&containers[i], argv[i], &error), error.message);
        for (size_t member = 0; member < containers[i].members.count; member++)
            VECTOR_PUSH(&jobs, (struct job){ &containers[i], member });
    }
    VECTOR_SORT(&jobs, largest_first);
    pthread_t workers[MOST_WORKERS];
    unsigned count = worker_usable_cpus() < MOST_WORKERS ? worker_usable_cpus() : MOST_WORKERS;
    for (unsigned i = 0; i < count; i++)
        workers[i] = worker_start(work, NULL);
    for (unsigned i = 0; i < count; i++)
        pthread_join(workers[i], NULL);
    for (int i = 1; i < argc; i++)
        container_close(&containers[i]);
    free(containers);
    free(jobs.items);
    return 0;
}
