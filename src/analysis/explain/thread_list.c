/* Finds the threads that one measurement has and another lacks. */
#include <isa-l/crc64.h>
#include <string.h>

#include "rules.h"

static uint64_t key_of_name(const char *name)
{
    return *name ? crc64_ecma_refl(0, (const unsigned char *)name, strlen(name)) | UINT64_C(1) << 63
                 : 0;
}

struct missing_threads missing_threads_of(const struct measurement *measurement,
                                          const struct measurement *thread_list)
{
    /* A thread list of the whole system has other programs too. Those processes are meant that the
     * report has a thread of; where pids are not known, threads of the same names. */
    struct missing_threads lacked = { 0 };
    struct map relevant = { .value_size = 1 };
    for (size_t i = 0; i < thread_list->threads.count; i++) {
        const struct measured_thread *thread = &thread_list->threads.items[i];
        if (!measurement_thread(measurement, thread->tid))
            continue;
        map_get_or_add(&relevant, (uint64_t)thread->pid, NULL);
        map_get_or_add(&relevant, key_of_name(thread->name), NULL);
    }
    for (size_t i = 0; i < thread_list->threads.count && relevant.count > 0; i++) {
        const struct measured_thread *thread = &thread_list->threads.items[i];
        bool is_same_run = map_find(&relevant, thread->pid != NO_ID ? (uint64_t)thread->pid
                                                                    : key_of_name(thread->name));
        bool is_relevant =
            is_same_run || (thread_list->target != TARGET_SYSTEM && !thread->is_outside_workload);
        if (is_relevant && !measurement_thread(measurement, thread->tid))
            VECTOR_PUSH(&lacked, thread);
    }
    map_clear(&relevant);
    return lacked;
}
