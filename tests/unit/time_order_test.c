/* Searches by time, against DynamoRIO's merge done in the plainest way. */
#include "support.h"
#include "weft/analysis/search.h"

struct merged_record {
    uint32_t stream;
    uint64_t number;
    enum record_kind kind;
};

struct merged_records {
    struct merged_record *items;
    size_t count, capacity;
};

struct input {
    struct reader *reader;
    struct record next;
    uint64_t time; /* of its next timestamp; UNKNOWN at its end */
};

/* Takes the stream with the lowest next timestamp, up to the timestamp after that, and repeats. */
static struct merged_records merge_naively(const struct trace *trace)
{
    struct merged_records merged = { 0 };
    struct input *inputs = memory_zeroed(trace->streams.count, sizeof *inputs);
    for (uint32_t i = 0; i < trace->streams.count; i++) {
        inputs[i].reader = reader_open(trace, i, 0);
        inputs[i].time = trace->streams.items[i].time;
        assert_true(reader_next(inputs[i].reader, &inputs[i].next));
    }
    for (;;) {
        struct input *input = inputs;
        for (uint32_t i = 0; i < trace->streams.count; i++)
            input = inputs[i].time < input->time ? &inputs[i] : input;
        if (input->time == UNKNOWN)
            break;
        bool has_more = true;
        for (bool has_stamp = false;
             has_more && !(has_stamp && input->next.kind == RECORD_TIMESTAMP_MARKER);
             has_more = reader_next(input->reader, &input->next)) {
            has_stamp |= input->next.kind == RECORD_TIMESTAMP_MARKER;
            VECTOR_PUSH(&merged, (struct merged_record){ input->reader->stream, input->next.number,
                                                         input->next.kind });
        }
        input->time = has_more ? input->next.timestamp : UNKNOWN;
    }
    for (uint32_t i = 0; i < trace->streams.count; i++)
        reader_close(inputs[i].reader);
    free(inputs);
    return merged;
}

struct expectation {
    const struct merged_records *merged;
    uint32_t kinds;
    size_t next; /* wraps around below 0 */
    size_t step;
};

static void skip_unwanted(struct expectation *expected)
{
    while (expected->next < expected->merged->count &&
           !(expected->kinds >> expected->merged->items[expected->next].kind & 1))
        expected->next += expected->step;
}

static bool expect_match(void *context, const struct decoded_record *decoded,
                         const struct timed_range *range)
{
    struct expectation *expected = context;
    skip_unwanted(expected);
    assert_true(expected->next < expected->merged->count);
    assert_int_equal(decoded->stream, expected->merged->items[expected->next].stream);
    assert_int_equal(decoded->record.number, expected->merged->items[expected->next].number);
    assert_int_equal(range->position + decoded->record.number - range->records.first,
                     expected->next);
    expected->next += expected->step;
    return true;
}

static void check_search(const struct opened *opened, struct time_order *order,
                         struct expectation expected, int step, unsigned jobs)
{
    struct record_filter filter = record_filter_of_all();
    struct time_search search = {
        .plan = { opened->trace, &filter, opened->snapshot, .order = order },
        .from = location_nowhere(),
        .step = step,
        .jobs = jobs,
        .on_match = expect_match,
        .context = &expected,
    };
    filter.kinds = expected.kinds;
    builder_require(expected.next < expected.merged->count, "the search starts at a record");
    search.from.stream = expected.merged->items[expected.next].stream;
    search.from.record = expected.merged->items[expected.next].number;
    expected.next += (size_t)step;
    expected.step = step < 0 ? SIZE_MAX : 1;
    assert_int_equal(search_by_time(&search), SEARCH_EXHAUSTED);
    skip_unwanted(&expected);
    assert_true(expected.next >= expected.merged->count);
}

static void check_order(const char *path, uint64_t seed)
{
    struct random random = { seed };
    struct opened *opened = open_checked(path);
    struct merged_records merged = merge_naively(opened->trace);
    struct time_order *order = time_order_new(opened->snapshot);
    const uint32_t sparse = 1U << RECORD_WRITE | 1U << RECORD_CPU_MARKER;
    size_t middle = (size_t)random_below(&random, merged.count);
    check_search(opened, order, (struct expectation){ &merged, UINT32_MAX, 0, 0 }, 0, 1);
    check_search(opened, order, (struct expectation){ &merged, sparse, middle, 0 }, 1, 3);
    check_search(opened, order, (struct expectation){ &merged, sparse, middle, 0 }, -1, 2);
    assert_int_equal(time_order_record_count(order), merged.count);
    assert_int_equal(time_order_location(order, middle).record, merged.items[middle].number);
    time_order_free(order);
    free(merged.items);
    close_opened(opened);
}

TEST(random_threads_are_merged_as_dynamorio_merges_them)
{
    for (uint64_t seed = 1; seed <= 6; seed++) {
        struct plan plan = plan_random(seed, seed % 2 ? 1 : 50);
        check_order(write_plan(&plan), seed);
        plan_clear(&plan);
    }
}

TEST(a_thread_keeps_its_order_where_its_time_goes_back)
{
    check_order(write_script("thread 1 at 100 0 run 2 at 500 0 write at 200 0 run 2 at 600 0 exit "
                             "thread 2 at 150 1 run 2 at 300 1 write at 500 1 run 1 at 700 1 exit"),
                1);
}

/* A batch that has grown over records with no match is given up once it meets too many. */
TEST(a_search_by_time_finds_many_matches_after_a_long_stretch_with_none)
{
    struct plan plan = plan_new();
    for (int64_t tid = 1; tid <= 2; tid++) {
        struct items *items = plan_add_shard(&plan, tid);
        items_header(items, &plan.shape, tid);
        for (uint64_t turn = 0; turn < 40; turn++) {
            items_stamp(items, 100 + turn, tid);
            for (uint64_t i = 0; i < 1200; i++)
                items_raw(items, turn < 10 ? TYPE_READ : TYPE_WRITE, 4, 0x5000);
        }
        items_exit(items, tid);
    }
    struct opened *opened = open_unscanned(write_plan(&plan), 1);
    scan_opened(opened);
    struct merged_records merged = merge_naively(opened->trace);
    struct time_order *order = time_order_new(opened->snapshot);
    check_search(opened, order, (struct expectation){ &merged, 1U << RECORD_WRITE, 0, 0 }, 0, 2);
    time_order_free(order);
    free(merged.items);
    close_opened(opened);
    plan_clear(&plan);
}
