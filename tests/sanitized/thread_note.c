/* Linked into every program of a sanitized build. When one starts a thread, this makes the
 * directory that WEFT_THREAD_NOTE names, from which tests/run learns which tests TSan needs.
 * A directory takes no descriptor and no bytes, which some tests deny. */
#include <pthread.h>
#include <stdlib.h>
#include <sys/stat.h>

typedef int thread_starter(pthread_t *thread, const pthread_attr_t *attributes,
                           void *(*run)(void *), void *argument);
thread_starter real_create __asm__("__real_pthread_create");
thread_starter wrap_create __asm__("__wrap_pthread_create");

int wrap_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                void *argument)
{
    const char *note = getenv("WEFT_THREAD_NOTE");
    if (note)
        mkdir(note, S_IRWXU);
    return real_create(thread, attributes, run, argument);
}
