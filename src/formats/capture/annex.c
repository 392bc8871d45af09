/* An annex is the totals, and then each list as its count and its items. */
#include "annex.h"

static void put_list(struct table *annex, const void *items, size_t count, size_t size)
{
    table_append(annex, &(uint64_t){ count });
    table_write(annex, table_count(annex), count * size / sizeof(uint64_t), items);
}

/* Moves `*next` past the annex's end if the list does not fit. */
static void *get_list(const struct table *annex, uint64_t *next, size_t *count, size_t size)
{
    uint64_t stated = UNKNOWN;
    if (*next < table_count(annex))
        table_read(annex, (*next)++, 1, &stated);
    uint64_t words = capped_product(stated, size / sizeof(uint64_t));
    bool fits = capped_sum(*next, words) <= table_count(annex);
    *count = fits ? (size_t)stated : 0;
    void *items = memory_resize(NULL, *count, size);
    if (fits)
        table_read(annex, *next, (size_t)words, items);
    *next = capped_sum(*next, words);
    return items;
}

void annex_write_census(struct table *annex, const struct census *census)
{
    table_write(annex, 0, sizeof census->totals / sizeof(uint64_t), &census->totals);
    put_list(annex, census->tasks.items, census->tasks.count, sizeof(struct task));
    put_list(annex, census->cpus.items, census->cpus.count, sizeof(struct cpu_totals));
    put_list(annex, census->delays.items, census->delays.count, sizeof(struct delay));
}

static bool is_sound(const struct census *census)
{
    bool sound = memory_is_bool(&census->totals.is_coarse) &&
                 memory_is_bool(&census->totals.samples_one_mode);
    for (size_t i = 0; i < census->tasks.count; i++) {
        const struct task *task = &census->tasks.items[i];
        sound &= memory_is_bool(&task->is_launched) && memory_is_bool(&task->is_workload) &&
                 memchr(task->name, '\0', sizeof task->name) &&
                 memchr(task->first_program, '\0', sizeof task->first_program);
    }
    for (size_t i = 0; i < census->delays.count; i++) {
        const struct delay *delay = &census->delays.items[i];
        sound &= memory_is_bool(&delay->was_preempted) && memory_is_bool(&delay->spans_loss);
    }
    return sound;
}

bool annex_read_census(const struct table *annex, struct census *census)
{
    uint64_t next = sizeof census->totals / sizeof(uint64_t);
    *census = census_empty();
    table_read(annex, 0, (size_t)lesser(next, table_count(annex)), &census->totals);
    census->tasks.items = get_list(annex, &next, &census->tasks.count, sizeof(struct task));
    census->cpus.items = get_list(annex, &next, &census->cpus.count, sizeof(struct cpu_totals));
    census->delays.items = get_list(annex, &next, &census->delays.count, sizeof(struct delay));
    bool is_read = next == table_count(annex) && is_sound(census);
    if (!is_read)
        census_clear(census);
    return is_read;
}
