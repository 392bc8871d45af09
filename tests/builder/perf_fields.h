/* Writes the fields of perf's records, some from lists such as "kernel,0x10,user,0x20". */
#pragma once

#include <linux/perf_event.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "pack.h"

static inline void pad(struct bytes *bytes)
{
    while (bytes->count % 8 != 0)
        bytes_add_number(bytes, 0, 1);
}

static inline void add_string(struct bytes *body, const char *text)
{
    bytes_add(body, text, strlen(text) + 1);
}

/* Adds a build id in 20 bytes. */
static inline void add_build_id(struct bytes *body, const char *hex)
{
    for (size_t i = 0; i < 20; i++) {
        char digits[3] = "";
        if (2 * i < strlen(hex))
            memcpy(digits, hex + 2 * i, 2);
        bytes_add_number(body, strtoull(digits, NULL, 16), 1);
    }
}

/* Reads the next number of a list, or the marker that a word stands for. */
static inline uint64_t next_in_list(const char **list)
{
    uint64_t value = **list == 'k'   ? (uint64_t)PERF_CONTEXT_KERNEL
                     : **list == 'u' ? (uint64_t)PERF_CONTEXT_USER
                     : **list == 'g' ? (uint64_t)PERF_CONTEXT_GUEST_KERNEL
                                     : strtoull(*list, NULL, 0);
    *list += strcspn(*list, ",");
    *list += **list == ',';
    return value;
}

static inline uint64_t list_length(const char *list)
{
    uint64_t length = 0;
    for (; *list; length++)
        next_in_list(&list);
    return length;
}

static inline void add_list(struct bytes *body, const char *list)
{
    while (*list)
        bytes_add_number(body, next_in_list(&list), 8);
}
