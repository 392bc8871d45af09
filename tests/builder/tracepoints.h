/* The formats of tracepoints, as tracefs has them and as perf.data and trace.dat store them. */
#pragma once

#include "weft/base/memory.h"

#define FIELD(declaration, offset, size) \
    "\tfield:" declaration ";\toffset:" offset ";\tsize:" size ";\tsigned:1;\n"

/* The start of every format. It is a printf format that takes the name and the id. */
#define FORMAT_START                                                            \
    "name: %s\nID: %d\nformat:\n" FIELD("unsigned short common_type", "0", "2") \
        FIELD("unsigned char common_flags", "2", "1")                           \
            FIELD("unsigned char common_preempt_count", "3", "1")               \
                FIELD("int common_pid", "4", "4") "\n"

#define THREAD_FIELDS(prefix)                   \
    FIELD("char " prefix "comm[16]", "8", "16") \
    FIELD("pid_t " prefix "pid", "24", "4") FIELD("int " prefix "prio", "28", "4")

/* The caller frees the formats that these functions return. */

static inline char *format_of_switch(int id, unsigned long_size)
{
    unsigned next = 32 + long_size;
    return memory_printf(FORMAT_START THREAD_FIELDS("prev_") FIELD("long prev_state", "32", "%u")
                             FIELD("char next_comm[16]", "%u", "16")
                                 FIELD("pid_t next_pid", "%u", "4")
                                     FIELD("int next_prio", "%u", "4") "\nprint fmt: \"\"\n",
                         "sched_switch", id, long_size, next, next + 16, next + 20);
}

static inline char *format_of_wake_up(const char *name, int id)
{
    return memory_printf(FORMAT_START THREAD_FIELDS("")
                             FIELD("int target_cpu", "32", "4") "\nprint fmt: \"\"\n",
                         name, id);
}
