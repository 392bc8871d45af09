/* Names a thread for people. */
#pragma once

#include "weft/base/text.h"

/* Returns "T162". */
static inline struct str64 text_thread(int64_t tid)
{
    return str64_printf("T%s", text_id(tid).text);
}

/* Returns "worker (T162)", or "the idle task". */
static inline struct str64 text_task(int64_t tid, const char *name)
{
    if (tid == 0)
        return str64_printf("the idle task");
    return *name ? str64_printf("%s (%s)", name, text_thread(tid).text) : text_thread(tid);
}
