/* Resident pages stand in a queue. Eviction takes from its head, and sends a page that was used
 * since it last came by to the tail instead (the clock algorithm), so a hit costs one store. */
#include "weft/pager.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <unistd.h>

#include "weft/memory.h"
#include "weft/number.h"

struct page {
    TAILQ_ENTRY(page) queue;
    unsigned char *bytes; /* NULL while it is only in the file */
    uint64_t slot;        /* its place in the file, or UNKNOWN */
    uint32_t size;
    bool dirty;
    bool used;
};

struct pager {
    pthread_mutex_t lock;
    uint64_t budget_bytes;
    uint64_t resident_bytes;
    TAILQ_HEAD(, page) resident;
    int file;
    bool file_failed;
    uint64_t slot_count;
    VECTOR(uint64_t) free_slots;

    /* Full-size buffers are used again and never freed. Given back to malloc, they would pile up in
     * each thread's arena, and the process would hold the budget several times over. */
    VECTOR(unsigned char *) spare_buffers;
};

struct pager *pager_new(uint64_t budget_bytes)
{
    struct pager *pager = memory_zeroed(1, sizeof *pager);
    pthread_mutex_init(&pager->lock, NULL);
    TAILQ_INIT(&pager->resident);
    pager->budget_bytes = greater(budget_bytes, PAGE_BYTES);
    pager->file = -1;
    return pager;
}

void pager_free(struct pager *pager)
{
    if (!pager)
        return;
    if (pager->file >= 0)
        close(pager->file);
    pthread_mutex_destroy(&pager->lock);
    while (pager->spare_buffers.count > 0)
        free(pager->spare_buffers.items[--pager->spare_buffers.count]);
    free(pager->spare_buffers.items);
    free(pager->free_slots.items);
    free(pager);
}

uint64_t pager_budget(const struct pager *pager)
{
    return pager->budget_bytes;
}

void pager_lock(struct pager *pager)
{
    pthread_mutex_lock(&pager->lock);
}

void pager_unlock(struct pager *pager)
{
    pthread_mutex_unlock(&pager->lock);
}

static int open_nameless_file(void)
{
    /* /var/tmp comes before /tmp, which is often memory itself. */
    const char *directories[] = { getenv("TMPDIR"), "/var/tmp", "/tmp" };
    int file = -1;
    for (size_t i = 0; i < LENGTH(directories) && file < 0; i++) {
        if (!directories[i] || !*directories[i])
            continue;
        char *path = memory_printf("%s/weft-XXXXXX", directories[i]);
        file = mkostemp(path, O_CLOEXEC);
        if (file >= 0)
            unlink(path);
        free(path);
    }
    return file;
}

static bool write_out(struct pager *pager, struct page *page)
{
    if (pager->file < 0)
        pager->file = open_nameless_file();
    if (pager->file < 0)
        return false;
    if (page->slot == UNKNOWN && pager->free_slots.count > 0)
        page->slot = pager->free_slots.items[--pager->free_slots.count];
    if (page->slot == UNKNOWN)
        page->slot = pager->slot_count++;
    return pwrite(pager->file, page->bytes, page->size, (off_t)(page->slot * PAGE_BYTES)) ==
           (ssize_t)page->size;
}

static void drop_bytes(struct pager *pager, struct page *page)
{
    TAILQ_REMOVE(&pager->resident, page, queue);
    pager->resident_bytes -= page->size;
    if (page->size == PAGE_BYTES)
        VECTOR_PUSH(&pager->spare_buffers, page->bytes);
    else
        free(page->bytes);
    page->bytes = NULL;
}

static void make_room(struct pager *pager)
{
    while (pager->resident_bytes + PAGE_BYTES > pager->budget_bytes && !pager->file_failed) {
        struct page *page = TAILQ_FIRST(&pager->resident);
        if (page->used) {
            page->used = false;
            TAILQ_REMOVE(&pager->resident, page, queue);
            TAILQ_INSERT_TAIL(&pager->resident, page, queue);
        } else if (page->dirty && !write_out(pager, page)) {
            pager->file_failed = true;
        } else {
            page->dirty = false;
            drop_bytes(pager, page);
        }
    }
}

static unsigned char *new_buffer(struct pager *pager, size_t size)
{
    if (size == PAGE_BYTES && pager->spare_buffers.count > 0)
        return pager->spare_buffers.items[--pager->spare_buffers.count];
    return memory_resize(NULL, size, 1);
}

static void read_in(struct pager *pager, struct page *page)
{
    page->bytes = new_buffer(pager, page->size);
    if (page->size > 0 && pread(pager->file, page->bytes, page->size,
                                (off_t)(page->slot * PAGE_BYTES)) != (ssize_t)page->size)
        memory_fail("cannot read back the temporary file that holds the index");
    TAILQ_INSERT_TAIL(&pager->resident, page, queue);
    pager->resident_bytes += page->size;
}

static void enlarge(struct pager *pager, struct page *page, size_t size)
{
    uint32_t enlarged = (uint32_t)lesser(greater(size, (uint64_t)page->size * 2), PAGE_BYTES);
    unsigned char *bytes = memcpy(new_buffer(pager, enlarged), page->bytes, page->size);
    free(page->bytes);
    page->bytes = bytes;
    memset(page->bytes + page->size, 0, enlarged - page->size);
    pager->resident_bytes += enlarged - page->size;
    page->size = enlarged;
}

struct page *page_new(void)
{
    struct page *page = memory_zeroed(1, sizeof *page);
    page->slot = UNKNOWN;
    return page;
}

void page_free(struct pager *pager, struct page *page)
{
    if (page->bytes)
        drop_bytes(pager, page);
    if (page->slot != UNKNOWN)
        VECTOR_PUSH(&pager->free_slots, page->slot);
    free(page);
}

unsigned char *page_bytes(struct pager *pager, struct page *page, size_t size, bool writing)
{
    if (!page->bytes || size > page->size)
        make_room(pager);
    if (!page->bytes)
        read_in(pager, page);
    if (size > page->size)
        enlarge(pager, page, size);
    page->used = true;
    page->dirty |= writing;
    return page->bytes;
}
