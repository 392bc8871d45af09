/* Profiles of made-up calls, against naive counting. */
#include "../builder/program.h"
#include "support.h"
#include "weft/base/map.h"
#include "weft/model/stack.h"

enum {
    PARTS = 3,
    FUNCTIONS = 7, /* so a path is a number in octal, with a digit from 1 for each call */
    MAX_CALLS = 20,
};

/* A format whose parts make so many random steps from a seed, or one deep recursion. */
struct made_up_stacks {
    struct stacks stacks;
    uint64_t seed, steps;
    size_t recursion;
    struct module *withdrawn; /* during the first pass; or NULL */
    unsigned passes;
};

struct walk {
    struct random random;
    uint64_t path, weight;
    size_t depth, kept; /* `kept` calls are those of the step before */
    struct location location;
};

static struct walk walk_start(uint64_t seed, uint32_t part)
{
    return (struct walk){ { seed * PARTS + part }, .location = { part, 7, 0, 0, 0, 0 } };
}

static void walk_step(struct walk *walk)
{
    struct random *random = &walk->random;
    uint64_t returns = random_below(random, 30) == 0 ? MAX_CALLS : random_below(random, 4);
    for (; returns > 0 && walk->depth > 0; returns--, walk->depth--)
        walk->path /= 8;
    walk->kept = walk->depth;
    for (uint64_t calls = random_below(random, 5) + (walk->depth == 0);
         calls > 0 && walk->depth < MAX_CALLS; calls--, walk->depth++)
        walk->path = walk->path * 8 + 1 + random_below(random, FUNCTIONS);
    walk->weight = random_below(random, 9);
    walk->location.record++;
    walk->location.time += random_below(random, 2);
}

static uint32_t function_at(struct profile_builder *builder, uint64_t address)
{
    struct frame frame = frame_at(address);
    return profile_function(builder, &frame);
}

static bool add_part(struct stacks *stacks, const struct stack_query *query,
                     const struct record_filter *filter, enum profile_unit unit, uint32_t part,
                     struct profile_builder *builder)
{
    struct made_up_stacks *made_up = (struct made_up_stacks *)stacks;
    struct walk walk = walk_start(made_up->seed, part);
    (void)filter;
    (void)unit;
    if (part == 0 && made_up->passes++ == 0 && made_up->withdrawn)
        module_withdraw(made_up->withdrawn, "the test says so");
    for (size_t depth = 0; depth < made_up->recursion; depth++) {
        profile_extend_path(builder, function_at(builder, 1 + depth % 2));
        profile_add(builder, 1, &walk.location);
    }
    for (uint64_t step = 0; step < made_up->steps; step++) {
        walk_step(&walk);
        profile_truncate_path(builder, walk.kept);
        for (size_t level = walk.kept; level < walk.depth; level++)
            profile_extend_path(
                builder, function_at(builder, walk.path >> 3 * (walk.depth - 1 - level) & 7));
        profile_add(builder, walk.weight, &walk.location);
    }
    return progress_report(query->progress, 1, 1);
}

static uint32_t count_parts(const struct trace *trace)
{
    (void)trace;
    return PARTS;
}

static struct opened *open_with_memory(uint64_t worker_bytes)
{
    struct opened *opened = open_unscanned(write_script("thread 7 at 100 0 run 3 exit"), 1);
    opened->workspace.scan_config.worker_bytes = worker_bytes;
    return opened;
}

static struct profile *take(struct opened *opened, struct made_up_stacks *made_up, unsigned jobs,
                            struct progress_cb progress)
{
    static const struct stack_ops ops = { .profile = add_part, .profile_parts = count_parts };
    struct profile_request request = { record_filter_of_all(), .wants_paths = true };
    opened->workspace.scan_config.jobs = jobs;
    made_up->stacks = (struct stacks){ &ops, opened->trace, &opened->workspace };
    return profile_take(&made_up->stacks, opened->loaded.snapshot, &request, progress);
}

struct tally {
    uint64_t self, total;
    struct location first;
};

static void count(struct tally *tally, const struct walk *walk, bool is_innermost)
{
    if (tally->total == 0 || walk->location.time < tally->first.time)
        tally->first = walk->location;
    tally->self += is_innermost ? walk->weight : 0;
    tally->total += walk->weight;
}

static void count_naively(const struct made_up_stacks *made_up, struct tally *functions,
                          struct map *paths)
{
    for (uint32_t part = 0; part < PARTS; part++) {
        struct walk walk = walk_start(made_up->seed, part);
        for (uint64_t step = 0; step < made_up->steps; step++) {
            walk_step(&walk);
            bool is_counted[FUNCTIONS + 1] = { false };
            for (uint64_t path = walk.path; path > 0 && walk.weight > 0; path /= 8) {
                count(map_get_or_add(paths, path, NULL), &walk, path == walk.path);
                if (!is_counted[path % 8])
                    count(&functions[path % 8], &walk, path == walk.path);
                is_counted[path % 8] = true;
            }
        }
    }
}

static void assert_tally(const struct tally *tally, uint64_t self, uint64_t total,
                         const struct location *first)
{
    assert_non_null(tally);
    assert_int_equal(self, tally->self);
    assert_int_equal(total, tally->total);
    assert_int_equal(first->stream, tally->first.stream);
    assert_int_equal(first->record, tally->first.record);
}

/* Checks that a path's callees tile it, with the heaviest first. */
static void assert_tiled(const struct profile *profile, uint32_t index)
{
    const struct profile_path *path = &profile->paths.items[index];
    uint64_t weight = 0;
    for (uint32_t i = 0; i < path->child_count; i++) {
        const struct profile_path *child = &profile->paths.items[path->first_child + i];
        assert_int_equal(child->parent, index);
        assert_int_equal(child->start, path->start + weight);
        assert_true(i == 0 || child->total <= child[-1].total);
        weight += child->total;
    }
    assert_int_equal(weight + path->folded + path->self, path->total);
}

static void assert_paths(const struct profile *profile, const struct map *paths)
{
    uint64_t *numbers = memory_zeroed(profile->paths.count, sizeof *numbers);
    uint64_t lightest = UNKNOWN;
    assert_tiled(profile, 0);
    for (uint32_t i = 1; i < profile->paths.count; i++) {
        const struct profile_path *path = &profile->paths.items[i];
        numbers[i] =
            numbers[path->parent] * 8 + profile->functions.items[path->function].frame.address;
        assert_tally(map_find(paths, numbers[i]), path->self, path->total, &path->location);
        assert_tiled(profile, i);
        lightest = min_u64(lightest, path->total);
    }
    size_t heavier = 0;
    for (size_t i = 0; i < paths->count; i++)
        heavier += ((const struct tally *)map_value(paths, i))->total > lightest;
    for (uint32_t i = 1; i < profile->paths.count; i++)
        heavier -= profile->paths.items[i].total > lightest;
    assert_int_equal(heavier, 0);
    assert_int_equal(profile->folded == 0, profile->paths.count == paths->count + 1);
    free(numbers);
}

static void assert_like_naive_counting(uint64_t seed, uint64_t steps, bool is_folded)
{
    struct opened *opened = open_with_memory(2 << 20);
    struct made_up_stacks made_up = { .seed = seed, .steps = steps };
    struct tally functions[FUNCTIONS + 1] = { 0 };
    struct map paths = { .value_size = sizeof(struct tally) };
    count_naively(&made_up, functions, &paths);
    struct profile *profile = take(opened, &made_up, 1, NO_PROGRESS_CB);
    assert_int_equal(profile->functions.count, FUNCTIONS);
    for (size_t i = 0; i < FUNCTIONS; i++) {
        const struct profile_function *function = &profile->functions.items[i];
        assert_tally(&functions[function->frame.address], function->self, function->total,
                     &function->location);
    }
    assert_int_equal(profile->folded > 0, is_folded);
    assert_paths(profile, &paths);

    struct profile *parallel = take(opened, &made_up, PARTS, NO_PROGRESS_CB);
    assert_int_equal(parallel->paths.count, profile->paths.count);
    for (size_t i = 0; i < profile->paths.count; i++) {
        assert_int_equal(parallel->paths.items[i].function, profile->paths.items[i].function);
        assert_int_equal(parallel->paths.items[i].location.record,
                         profile->paths.items[i].location.record);
    }
    profile_free(parallel);
    profile_free(profile);
    map_clear(&paths);
    close_opened(opened);
}

TEST(a_profile_equals_naive_counting)
{
    for (uint64_t seed = 1; seed <= 5; seed++)
        assert_like_naive_counting(seed, 100 * seed, false);
}

TEST(a_profile_of_too_many_paths_keeps_the_heaviest_and_exact_totals)
{
    assert_like_naive_counting(6, 7000, true);
}

TEST(a_deep_recursion_counts_once_in_a_profile)
{
    struct opened *opened = open_with_memory(4 << 20);
    struct made_up_stacks made_up = { .recursion = 65000 };
    struct profile *profile = take(opened, &made_up, 1, NO_PROGRESS_CB);
    assert_int_equal(profile->functions.items[0].self, PARTS * 32500);
    assert_int_equal(profile->functions.items[0].total, PARTS * 65000);
    assert_int_equal(profile->functions.items[1].total, PARTS * 64999);
    assert_int_equal(profile->paths.count, PROFILE_MAX_DEPTH + 1);
    assert_int_equal(profile->folded, PARTS * (65000 - PROFILE_MAX_DEPTH));
    profile_free(profile);
    close_opened(opened);
}

static bool cancel(void *context, unsigned percent)
{
    (void)context;
    return percent == 0;
}

TEST(a_cancelled_profile_gives_nothing)
{
    struct opened *opened = open_with_memory(4 << 20);
    struct made_up_stacks made_up = { .steps = 10 };
    assert_null(take(opened, &made_up, 1, (struct progress_cb){ cancel, NULL }));
    close_opened(opened);
}

static bool accept_any(void *context, const struct binary *binary, struct str512 *cause)
{
    (void)context;
    (void)binary;
    (void)cause;
    return true;
}

TEST(a_profile_is_taken_again_when_a_binary_is_withdrawn)
{
    struct opened *opened = open_with_memory(4 << 20);
    struct module_info info = { MODULE_FROM_BASE, "/proc/self/exe", .verify = accept_any };
    struct made_up_stacks made_up = { .recursion = 2,
                                      .withdrawn =
                                          symbols_add_module(opened->trace->symbols, &info) };
    assert_true(module_has_binary(made_up.withdrawn));
    struct profile *profile = take(opened, &made_up, 1, NO_PROGRESS_CB);
    assert_int_equal(made_up.passes, 2);
    assert_int_equal(profile->total, PARTS * 2);
    profile_free(profile);
    close_opened(opened);
}
