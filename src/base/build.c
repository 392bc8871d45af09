#include "weft/base/build.h"

#include <isa-l/crc64.h>
#include <link.h>
#include <pthread.h>
#include <stdbool.h>
#include <string.h>

#include "weft/base/memory.h"

static uint64_t identity;

/* Returns true for the program and for the libraries whose results it caches. The others do not
 * count: the machines of a cluster share a cache, and their C libraries may differ. */
static bool affects_results(const char *name)
{
    static const char *const libraries[] = { "libisal", "libZydis", "libcapstone",
                                             "libtraceevent" };
    bool found = !*name; /* the program itself */
    for (size_t i = 0; i < LENGTH(libraries); i++)
        found |= strstr(name, libraries[i]) != NULL;
    return found;
}

/* Hashes an object's ELF notes. The build id is one of those few, and the others do no harm. */
static int add_notes(struct dl_phdr_info *object, size_t size, void *context)
{
    (void)size;
    (void)context;
    for (size_t i = 0; i < object->dlpi_phnum && affects_results(object->dlpi_name); i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        const unsigned char *headers = (const unsigned char *)object->dlpi_phdr;
        if (segment->p_type == PT_NOTE)
            identity = crc64_ecma_refl(
                identity, headers + (object->dlpi_addr + segment->p_vaddr - (uintptr_t)headers),
                segment->p_memsz);
    }
    return 0;
}

static void find_identity(void)
{
    dl_iterate_phdr(add_notes, NULL);
}

uint64_t build_identity(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_identity);
    return identity;
}
