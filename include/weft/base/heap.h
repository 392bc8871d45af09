/* A binary heap in an array, whose first item precedes all others.
 *
 * It is inline so that a merge's innermost loop compares and copies without a call. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

struct heap_order {
    size_t item_size;
    bool (*precedes)(const void *a, const void *b, const void *context);
    const void *context;
};

/* Makes room for `item`, which is not in the heap, at `hole` or below. Returns where it belongs. */
__attribute__((always_inline)) static inline size_t
heap_sink(void *items, size_t count, size_t hole, const void *item, struct heap_order order)
{
    char *heap = items;
    size_t size = order.item_size;
    for (size_t child; (child = hole * 2 + 1) < count; hole = child) {
        child += child + 1 < count &&
                 order.precedes(heap + (child + 1) * size, heap + child * size, order.context);
        if (!order.precedes(heap + child * size, item, order.context))
            break;
        memcpy(heap + hole * size, heap + child * size, size);
    }
    return hole;
}
