/* Matching the threads of two measurements. */
#include <isa-l/crc64.h>
#include <string.h>

#include "rules.h"

static uint64_t key_of_name(const char *name)
{
    return *name ? crc64_ecma_refl(0, (const unsigned char *)name, strlen(name)) | UINT64_C(1) << 63
                 : 0;
}

struct absentees absentees_of(const struct measurement *report, const struct measurement *roster)
{
    /* A roster of the whole system has other programs too. Those processes are meant that the
     * report has a thread of; where pids are not known, threads of the same names. */
    struct absentees absentees = { 0 };
    struct map meant = { .value_size = 1 };
    for (size_t i = 0; i < roster->threads.count; i++) {
        const struct thread_figures *thread = &roster->threads.items[i];
        if (!measurement_thread(report, thread->tid))
            continue;
        map_obtain(&meant, (uint64_t)thread->pid, NULL);
        map_obtain(&meant, key_of_name(thread->name), NULL);
    }
    for (size_t i = 0; i < roster->threads.count && meant.count > 0; i++) {
        const struct thread_figures *thread = &roster->threads.items[i];
        bool is_kin = map_find(&meant, thread->pid != NO_ID ? (uint64_t)thread->pid
                                                            : key_of_name(thread->name));
        bool is_meant = is_kin || (roster->reach != REACH_SYSTEM && !thread->is_bystander);
        if (is_meant && !measurement_thread(report, thread->tid))
            VECTOR_PUSH(&absentees, thread);
    }
    map_clear(&meant);
    return absentees;
}
