/* Faults planted in generated traces, and damage done to their files. */
#include <stdio.h>

#include "support.h"
#include "weft/io/container.h"
#include "weft/io/source.h"

static void remove_item(struct items *items, size_t index)
{
    memmove(&items->items[index], &items->items[index + 1],
            (--items->count - index) * sizeof(struct item));
}

static size_t next_instruction(const struct items *items, size_t index)
{
    while (++index < items->count && !type_in(items->items[index].raw.type, TYPES_INSTRUCTION))
        continue;
    return index;
}

static bool is_plain(const struct items *items, size_t index)
{
    return index < items->count && items->items[index].raw.type == TYPE_INSTR &&
           items->items[index].raw.size == 3;
}

/* A planter changes the items at an index if they suit it, and returns the item that shows the
 * fault, or SIZE_MAX. */
static size_t plant_jump(struct items *items, size_t at)
{
    if (!is_plain(items, at) || !is_plain(items, at + 1))
        return SIZE_MAX;
    items->items[at + 1].raw.value += 0x100000;
    return at + 1;
}

static size_t plant_lost_instruction(struct items *items, size_t at)
{
    if (!is_plain(items, at) || !is_plain(items, at + 1) || !is_plain(items, at + 2))
        return SIZE_MAX;
    remove_item(items, at + 1);
    return at + 1;
}

static size_t plant_wrong_target(struct items *items, size_t at)
{
    if (!entry_is_marker(items->items[at].raw, MARKER_BRANCH_TARGET))
        return SIZE_MAX;
    items->items[at].raw.value += 1;
    return next_instruction(items, at + 1);
}

static size_t plant_wrong_outcome(struct items *items, size_t at)
{
    struct item *item = &items->items[at];
    if (item->raw.type != TYPE_UNTAKEN_JUMP || item->code[2] == 0)
        return SIZE_MAX;
    item->raw.type = TYPE_TAKEN_JUMP;
    return at + 1 + entry_is_marker(items->items[at + 1].raw, MARKER_BRANCH_TARGET);
}

static size_t plant_lost_read(struct items *items, size_t at)
{
    if (items->items[at].code[0] != 0x8b || !is_plain(items, at + 2))
        return SIZE_MAX;
    remove_item(items, at + 1);
    return at + 1;
}

static size_t plant_extra_write(struct items *items, size_t at)
{
    if (items->items[at].code[0] != 0x8b)
        return SIZE_MAX;
    items->items[at + 1].raw.type = TYPE_WRITE;
    return at + 1;
}

static size_t plant_lost_syscall(struct items *items, size_t at)
{
    if (!entry_is_marker(items->items[at].raw, MARKER_SYSCALL))
        return SIZE_MAX;
    remove_item(items, at);
    return at;
}

static size_t plant_lost_timestamp(struct items *items, size_t at)
{
    if (!entry_is_marker(items->items[at].raw, MARKER_TIMESTAMP))
        return SIZE_MAX;
    remove_item(items, at);
    return at;
}

static size_t plant_setback(struct items *items, size_t at)
{
    if (!entry_is_marker(items->items[at].raw, MARKER_TIMESTAMP))
        return SIZE_MAX;
    items->items[at].raw.value -= 1000000;
    return at;
}

static size_t plant_invalid_type(struct items *items, size_t at)
{
    if (items->items[at].raw.type != TYPE_READ)
        return SIZE_MAX;
    items->items[at].raw.type = 999;
    return at;
}

static const struct {
    size_t (*plant)(struct items *items, size_t at);
    enum check check;
} planters[] = {
    { plant_jump, CHECK_PC_CONTINUITY },
    { plant_lost_instruction, CHECK_PC_CONTINUITY },
    { plant_wrong_target, CHECK_BRANCH_TARGET },
    { plant_wrong_outcome, CHECK_DIRECT_TARGET },
    { plant_lost_read, CHECK_TOO_FEW_DATA },
    { plant_extra_write, CHECK_TOO_MANY_DATA },
    { plant_lost_syscall, CHECK_BLOCKING_AFTER_SYSCALL },
    { plant_lost_timestamp, CHECK_CPU_WITHOUT_TIMESTAMP },
    { plant_setback, CHECK_TIME_ORDER },
    { plant_invalid_type, CHECK_BAD_RECORD },
};

/* The number of the record that an item becomes. */
static uint64_t record_of(const struct plan *plan, struct items items, size_t index)
{
    struct items shown = { 0 };
    struct writer *writer = writer_open(scratch_path(), &plan->shape, &shown);
    items.count = index + 1;
    writer_put(writer, &items);
    writer_close(writer);
    free(shown.items);
    return shown.count;
}

TEST(a_planted_fault_is_the_one_error_and_at_its_record)
{
    unsigned planted[LENGTH(planters)] = { 0 };
    for (uint64_t seed = 0; seed < 300; seed++) {
        struct random random = { seed };
        struct plan plan = plan_random(seed, 1);
        struct planned_shard *victim = &plan.shards.items[random_below(&random, plan.shards.count)];
        size_t kind = (size_t)(seed % LENGTH(planters));
        size_t shows = SIZE_MAX;
        for (size_t at = 10 + (size_t)random_below(&random, victim->items.count / 2);
             at + 10 < victim->items.count && shows == SIZE_MAX; at++)
            shows = planters[kind].plant(&victim->items, at);

        struct opened *opened = open_unscanned(write_plan(&plan), 1 + (unsigned)(seed % 4));
        scan_opened(opened);
        const struct finding *first = opened->results.findings.items;
        if (findings_with_severity(&opened->results.findings, SEVERITY_ERROR) !=
            (shows != SIZE_MAX))
            fail_msg("seed %d gives %s", (int)seed, finding_ids(opened).text);
        if (shows != SIZE_MAX) {
            assert_int_equal(first->check, planters[kind].check);
            assert_int_equal(first->location.tid, victim->id);
            assert_int_equal(first->location.record, record_of(&plan, victim->items, shows));
            planted[kind]++;
        }
        close_opened(opened);
        plan_clear(&plan);
    }
    for (size_t kind = 0; kind < LENGTH(planters); kind++)
        assert_true(planted[kind] >= 5);
}

TEST(generated_replays_are_healthy)
{
    for (uint64_t seed = 0; seed < 60; seed++) {
        struct plan plan = plan_random(seed, 1);
        struct plan replay = plan_replay(&plan);
        struct opened *opened = open_checked(write_plan(&replay));
        assert_string_equal(finding_ids(opened).text, "");
        close_opened(opened);
        plan_clear(&replay);
        plan_clear(&plan);
    }
}

/* Reads a stream through, and returns how many records it has. */
static uint64_t read_through(const struct opened *opened, uint32_t stream, struct record *last)
{
    struct reader *reader = reader_open(opened->trace, stream, 0);
    uint64_t count = 0;
    for (struct record record; reader_next(reader, &record); count++) {
        assert_true(count == 0 || record.number > last->number);
        assert_true(*reader_text(reader, &record).text);
        *last = record;
    }
    reader_close(reader);
    return count;
}

/* Two threads of five chunks each, stored, so that a byte of the file is a byte of a record. */
static const char two_stored[] = "pack stored chunk 100 thread 7 at 10 0 run 250 at 20 1 run 240 "
                                 "exit thread 8 at 15 2 run 490 exit schedules";

static const char *damage_member(size_t member, size_t offset, size_t size)
{
    const char *directory = write_script(two_stored);
    char *path = memory_printf("%s/drmemtrace.app.000007.0.trace.zip", directory);
    struct container container;
    struct error error;
    assert_true(container_open(&container, path, &error));
    struct bytes file = bytes_of_file(path);
    memset(file.items + container.members.items[member].offset + offset, 0x5a, size);
    bytes_to_file(path, file.items, file.count);
    container_close(&container);
    free(file.items);
    free(path);
    return directory;
}

TEST(a_bad_chunk_is_skipped_and_the_rest_keeps_its_numbers)
{
    for (size_t member = 0; member < 4; member++) {
        /* For the first, this destroys the header too. */
        struct opened *opened = open_checked(damage_member(member, member == 0 ? 0 : 600, 900));
        struct record last = { 0 };
        assert_string_equal(finding_ids(opened).text, "member-crc");
        assert_int_equal(opened->results.findings.items[0].location.tid, 7);
        assert_in_range(opened->results.findings.items[0].location.record, member * 100 + 1,
                        member * 100 + 110);
        read_through(opened, 0, &last);
        assert_int_equal(last.type, TYPE_THREAD_EXIT);
        assert_int_equal(last.number, 504);
        assert_int_equal(last.instruction, 490);
        assert_int_equal(opened->snapshot->threads.count, 2);
        assert_int_equal(opened->snapshot->threads.items[1].instructions, 490);
        assert_int_equal(opened->snapshot->end_time, member == 2 ? 15 : 20);
        close_opened(opened);
    }
}

/* Packs the first thread's chunks anew: a digit for each, and after it "-" to drop its footer. */
static const char *repack(const char *order)
{
    const char *directory = write_script(two_stored);
    const char *repacked = scratch_path();
    char *path = memory_printf("%s/drmemtrace.app.000007.0.trace.zip", directory);
    struct container container;
    struct error error;
    assert_true(container_open(&container, path, &error));
    struct pack *pack = pack_open(repacked, "zip");
    for (const char *digit = order; *digit; digit += 1 + (digit[1] == '-')) {
        unsigned char data[4096];
        size_t member = (size_t)(*digit - '0');
        struct bytes chunk = { data, source_peek(&container, member, data, sizeof data, NULL), 0 };
        chunk.count -= digit[1] == '-' ? WIDE_ENTRY_BYTES : 0;
        pack_add(pack, container.members.items[member].name, &chunk);
    }
    pack_close(pack);
    assert_int_equal(rename(repacked, path), 0);
    container_close(&container);
    free(path);
    return directory;
}

TEST(chunks_out_of_location_are_one_finding_and_the_rest_is_read)
{
    static const struct {
        const char *order;
        const char *finding;
        uint64_t instruction; /* at which it is reported */
        uint64_t last_instruction;
    } cases[] = {
        { "1234", "cut-file", 0, 490 },         { "234", "cut-file", 0, 490 },
        { "0234", "chunk-order", 100, 390 },    { "0134", "chunk-order", 200, 390 },
        { "0124", "record-ordinal", 300, 390 }, { "02134", "chunk-order", 100, 490 },
        { "01324", "chunk-order", 200, 490 },   { "012234", "chunk-order", 300, 590 },
        { "01-234", "cut-file", 200, 490 },
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        struct opened *opened = open_checked(repack(cases[i].order));
        struct record last = { 0 };
        if (strcmp(finding_ids(opened).text, cases[i].finding) != 0)
            fail_msg("%s gives %s", cases[i].order, finding_ids(opened).text);
        assert_int_equal(opened->results.findings.items[0].location.tid, 7);
        assert_int_equal(opened->results.findings.items[0].location.instruction,
                         cases[i].instruction);
        read_through(opened, 0, &last);
        assert_int_equal(last.type, TYPE_THREAD_EXIT);
        assert_int_equal(last.instruction, cases[i].last_instruction);
        close_opened(opened);
    }
}

TEST(a_zip_with_a_wrong_first_byte_keeps_its_later_chunks)
{
    const char *directory = write_script(two_stored);
    char *path = memory_printf("%s/drmemtrace.app.000007.0.trace.zip", directory);
    struct bytes file = bytes_of_file(path);
    file.items[0] = 'X';
    bytes_to_file(path, file.items, file.count);
    struct opened *opened = open_checked(directory);
    struct record last = { 0 };
    assert_string_equal(finding_ids(opened).text, "member-crc");
    read_through(opened, 0, &last);
    assert_int_equal(last.instruction, 490);
    close_opened(opened);
    free(file.items);
    free(path);
}

TEST(no_damage_crashes_and_the_scan_and_the_reader_agree_on_what_is_left)
{
    for (uint64_t seed = 0; seed < 400; seed++) {
        struct random random = { seed };
        struct plan plan = plan_random(seed % 7, 1);
        snprintf(plan.shape.compression, sizeof plan.shape.compression, "%s",
                 compressions[seed % LENGTH(compressions)]);
        const char *directory = write_plan(&plan);
        char *path = plan_shard_path(&plan, directory, 0);
        struct bytes file = bytes_of_file(path);
        for (uint64_t i = 0; i < seed / 8 % 5; i++)
            file.items[random_below(&random, file.count)] =
                (unsigned char)random_below(&random, seed % 3 ? 50 : 256);
        bool cuts = seed / 8 % 5 == 0;
        bytes_to_file(path, file.items,
                      cuts ? (size_t)random_below(&random, file.count - 8) : file.count);

        struct error error;
        struct trace *trace = trace_open(directory, &error);
        if (trace) {
            struct opened *opened = open_checked(directory);
            struct record last = { 0 };
            if (read_through(opened, 0, &last) > 0)
                assert_true(last.number == opened->snapshot->streams[0].summary.records ||
                            opened->snapshot->damaged);
            assert_true(!cuts ||
                        findings_with_severity(&opened->results.findings, SEVERITY_ERROR) > 0);
            close_opened(opened);
        } else {
            assert_contains(error.message, directory);
        }
        trace_close(trace);
        free(file.items);
        free(path);
        plan_clear(&plan);
    }
}

static struct record record_at(struct reader *reader, uint64_t ordinal)
{
    struct record record;
    assert_true(
        reader_seek(reader, (struct seek_target){ SEEK_INSTRUCTION, ordinal }, NO_PROGRESS_CB));
    assert_true(reader_next(reader, &record));
    assert_int_equal(record.instruction, ordinal);
    return record;
}

TEST(estimated_ordinals_are_exact_only_once_a_count_confirms_or_corrects_them)
{
    static const struct {
        const char *order;
        uint64_t pc; /* of instruction 350 */
    } cases[] = { { "01234", 0x1000 + 349 }, { "0234", 0x1000 + 449 }, { "011234", 0x1000 + 249 } };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        struct opened *opened = open_unscanned(repack(cases[i].order), 2);
        struct reader *estimating = reader_open(opened->trace, 0, MIN_MEMORY_BYTES);
        struct reader *counting = reader_open(opened->trace, 0, 0);
        reader_allow_estimates(estimating);
        record_at(estimating, 350);
        assert_false(reader_is_exact(estimating));

        struct record counted = record_at(counting, 350);
        assert_int_equal(counted.pc, cases[i].pc);
        assert_int_equal(reader_is_exact(estimating), i == 0);
        assert_int_equal(record_at(estimating, 350).number, counted.number);
        assert_true(reader_is_exact(estimating));
        reader_close(estimating);
        reader_close(counting);
        close_opened(opened);
    }
}
