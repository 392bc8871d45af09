/* The prescan's fast way must make no difference. */
#include "../../src/formats/dynamorio/drmemtrace/prescan.h"
#include "support.h"

static void assert_same_instruction(const struct annotated *a, const struct annotated *b)
{
    assert_int_equal(a->entry.type, b->entry.type);
    assert_int_equal(a->entry.size, b->entry.size);
    assert_int_equal(a->entry.value, b->entry.value);
    assert_int_equal(a->target, b->target);
    assert_int_equal(a->info.displacement, b->info.displacement);
    assert_int_equal(a->info.flags | CODE_COUNTED, b->info.flags | CODE_COUNTED);
    assert_int_equal(a->info.reads, b->info.reads);
    assert_int_equal(a->info.writes, b->info.writes);
}

static void assert_same_events(const struct prescan *a, const struct prescan *b)
{
    assert_int_equal(a->events.count, b->events.count);
    for (size_t i = 0; i < a->events.count; i++) {
        const struct event *x = &a->events.items[i];
        const struct event *y = &b->events.items[i];
        assert_int_equal(x->kind, y->kind);
        assert_memory_equal(&x->before, &y->before, offsetof(struct plain_span, late_writes) + 2);
        assert_same_instruction(&x->before.last_instruction, &y->before.last_instruction);
        assert_same_instruction(&x->annotated, &y->annotated);
    }
}

static void spoil(struct items *items, struct random *random)
{
    size_t index = 100 + (size_t)random_below(random, items->count - 200);
    struct item *item = &items->items[index];
    switch (random_below(random, 7)) {
    case 0:
        item->raw.value ^= UINT64_C(1) << random_below(random, 64);
        break;
    case 1:
        item->raw.size = (uint16_t)random_below(random, 8);
        break;
    case 2:
        item->raw.type = (uint16_t)random_below(random, TYPE_COUNT);
        break;
    case 3:
        item->code[0] ^= 2; /* a load becomes a store, here only */
        break;
    case 4:
        /* The code changes for good, and its accesses do not. */
        for (struct item *later = item; later < items->items + items->count; later++)
            later->code[0] ^= later->raw.value == item->raw.value ? 2 : 0;
        break;
    case 5:
        memmove(item, item + 1, (--items->count - index) * sizeof *item);
        break;
    default:
        item[1] = item[0];
    }
}

static const char *write_spoiled(uint64_t seed)
{
    struct random random = { seed };
    struct program *program = program_new(&random, 12);
    struct execution execution = { .syscalls_are_rare = true };
    struct shape shape = shape_default();
    struct items items = { 0 };
    shape.narrow = seed % 4 == 1;
    shape.version = seed % 4 == 2 ? 4 : shape.version;
    items_header(&items, &shape, 7);
    while (items.count < 25000) {
        items_stamp(&items, items.count, 0);
        program_run(program, &execution, &random, 3000, &items);
    }
    for (size_t i = 0; i < items.count && shape.version == 4; i++) {
        struct trace_entry *entry = &items.items[i].raw;
        entry->type = entry->type >= TYPE_TAKEN_JUMP ? TYPE_CONDITIONAL_JUMP : entry->type;
    }
    for (int i = 0; i < 30; i++)
        spoil(&items, &random);
    const char *path = scratch_path();
    write_shard(path, &shape, &items);
    free(items.items);
    program_free(program);
    return path;
}

TEST(a_prescan_finds_the_same_with_cached_blocks_as_without)
{
    for (uint64_t seed = 0; seed < 40; seed++) {
        struct opened *opened = open_unscanned(write_spoiled(seed), 1);
        const struct shard *shard = shard_of(opened->trace, 0);
        struct prescan prescans[2];
        struct blocks blocks[2];
        for (size_t i = 0; i < 2; i++) {
            /* The smallest book has to forget, again and again. */
            prescan_start(&prescans[i], shard, seed % 3 == 0 ? 0 : 1 << 20);
            blocks_open(&blocks[i], shard, source_open(&shard->container, 0), 0);
        }
        prescans[0].uses_block_cache = false;
        while (blocks_next(&blocks[0]) && blocks_next(&blocks[1])) {
            prescan_block(&prescans[0], &blocks[0]);
            prescan_block(&prescans[1], &blocks[1]);
            assert_same_events(&prescans[0], &prescans[1]);
        }
        assert_true(prescans[1].block_cache.count > 0);
        assert_int_equal(pc_set_count(&prescans[0].pcs), pc_set_count(&prescans[1].pcs));
        for (size_t i = 0; i < 2; i++) {
            blocks_close(&blocks[i]);
            prescan_clear(&prescans[i]);
        }
        close_opened(opened);
    }
}
