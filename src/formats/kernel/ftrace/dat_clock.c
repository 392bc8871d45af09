#include "dat_clock.h"

#include <stdlib.h>
#include <string.h>

static size_t first_correction(const struct dat_clock *clock, size_t cpu)
{
    return cpu > 0 ? clock->correction_ends.items[cpu - 1] : 0;
}

static int compare_corrections(const void *left, const void *right)
{
    const struct dat_correction *a = left;
    const struct dat_correction *b = right;
    ORDER_BY(a->time, b->time);
    ORDER_BY(a->offset, b->offset);
    return 0;
}

/* The option's layout: u64 peer | u32 flags | u32 cpus | for each: u32 n, n times, n offsets, n
 * scales | then, in newer files, each cpu's n shifts of the scales */
void dat_clock_read_corrections(struct dat_clock *clock, struct dat_cursor *option)
{
    clock->corrections.count = clock->correction_ends.count = 0;
    dat_take_part(option, 8);
    clock->interpolates = dat_take_number(option, 4) & 1;
    for (uint64_t cpus = dat_take_number(option, 4); cpus > 0 && !option->failed; cpus--) {
        uint64_t count = dat_take_number(option, 4);
        struct dat_cursor times = dat_take_part(option, 8 * count);
        struct dat_cursor offsets = dat_take_part(option, 8 * count);
        struct dat_cursor scales = dat_take_part(option, 8 * count);
        for (; count > 0 && !option->failed; count--)
            VECTOR_PUSH(&clock->corrections,
                        (struct dat_correction){ .time = dat_take_number(&times, 8),
                                                 .offset = (int64_t)dat_take_number(&offsets, 8),
                                                 .scale = dat_take_number(&scales, 8) });
        VECTOR_PUSH(&clock->correction_ends, clock->corrections.count);
    }
    for (size_t i = 0; i < clock->corrections.count && option->at < option->end; i++)
        clock->corrections.items[i].scale_shift = dat_take_number(option, 8) % 64;
    if (option->failed || clock->corrections.count == 0)
        clock->correction_ends.count = 0;
    for (size_t cpu = 0; cpu < clock->correction_ends.count; cpu++) {
        size_t first = first_correction(clock, cpu);
        memory_sort(clock->corrections.items + first, clock->correction_ends.items[cpu] - first,
                    sizeof(struct dat_correction), compare_corrections);
    }
}

void dat_clock_clear(struct dat_clock *clock)
{
    free(clock->corrections.items);
    free(clock->correction_ends.items);
}

/* Returns value * multiplier >> shift, of the whole 128-bit product, for a shift below 64. */
static uint64_t scaled(uint64_t value, uint64_t multiplier, unsigned shift)
{
    uint64_t low = (value & UINT32_MAX) * (multiplier & UINT32_MAX);
    uint64_t middle = (value >> 32) * (multiplier & UINT32_MAX) + (low >> 32);
    uint64_t other = (value & UINT32_MAX) * (multiplier >> 32) + (middle & UINT32_MAX);
    uint64_t high = (value >> 32) * (multiplier >> 32) + (middle >> 32) + (other >> 32);
    return shift == 0 ? value * multiplier : high << (64 - shift) | value * multiplier >> shift;
}

/* Converts a guest's timestamp by the two measurements around it, or the nearest two. */
static uint64_t host_timestamp(const struct dat_clock *clock, size_t cpu, uint64_t timestamp)
{
    size_t low = first_correction(clock, cpu);
    size_t high = clock->correction_ends.items[cpu];
    if (low == high--)
        return timestamp;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        *(clock->corrections.items[middle].time <= timestamp ? &low : &high) = middle;
    }
    const struct dat_correction *before = &clock->corrections.items[low];
    const struct dat_correction *after = &clock->corrections.items[high];
    uint64_t time =
        scaled(timestamp, before->scale, before->scale_shift) + (uint64_t)before->offset;
    if (!clock->interpolates || after->time == before->time)
        return time;
    double drift = (double)(int64_t)(timestamp - before->time) *
                   (double)(int64_t)((uint64_t)after->offset - (uint64_t)before->offset) /
                   (double)(after->time - before->time);
    return drift > -1e18 && drift < 1e18 ? time + (uint64_t)(int64_t)(drift + 0.5) : time;
}

uint64_t dat_clock_time(const struct dat_clock *clock, int32_t cpu, uint64_t timestamp)
{
    if ((size_t)cpu < clock->correction_ends.count)
        timestamp = host_timestamp(clock, (size_t)cpu, timestamp);
    if (clock->tsc_multiplier > 0)
        timestamp = scaled(timestamp, clock->tsc_multiplier, clock->tsc_shift % 64);
    return min_u64(timestamp + clock->offset_ns, UNKNOWN - 1);
}

struct str64 dat_clock_selected(const char *choices)
{
    const char *name = strchr(choices, '[');
    return name ? str64_printf("%.*s", (int)strcspn(name + 1, "]"), name + 1)
                : str64_printf("local");
}

/* Returns true for a trace clock that reads sched_clock. A file that names none has "local". */
static bool is_scheduler_clock(const char *name)
{
    return !*name || text_is_one_of(name, "local global perf");
}

bool dat_clock_is_in_ns(const char *name)
{
    return is_scheduler_clock(name) || text_is_one_of(name, "mono mono_raw boot tai");
}

bool dat_clocks_agree(const char *a, const char *b)
{
    return strcmp(a, b) == 0 || (is_scheduler_clock(a) && is_scheduler_clock(b));
}
