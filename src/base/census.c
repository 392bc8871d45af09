#include "weft/census.h"

#include <stdlib.h>

struct census census_empty(void)
{
    return (struct census){ .totals = { UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN,
                                        UNKNOWN, false, false } };
}

struct census census_copy(const struct census *census)
{
    struct census copy = { .totals = census->totals };
    for (size_t i = 0; i < census->tasks.count; i++)
        VECTOR_PUSH(&copy.tasks, census->tasks.items[i]);
    for (size_t i = 0; i < census->cpus.count; i++)
        VECTOR_PUSH(&copy.cpus, census->cpus.items[i]);
    for (size_t i = 0; i < census->delays.count; i++)
        VECTOR_PUSH(&copy.delays, census->delays.items[i]);
    return copy;
}

void census_clear(struct census *census)
{
    free(census->tasks.items);
    free(census->cpus.items);
    free(census->delays.items);
    *census = census_empty();
}
