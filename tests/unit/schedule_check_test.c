/* Schedule files against their markers, on generated traces. checks_test.c has the worked cases. */
#include "support.h"

static size_t errors_in(const struct plan *plan, struct finding *first)
{
    struct opened *opened = open_checked(write_plan(plan));
    size_t errors = findings_with_severity(&opened->results.findings, SEVERITY_ERROR);
    if (errors > 0)
        *first = opened->results.findings.items[0];
    close_opened(opened);
    return errors;
}

TEST(what_any_converter_writes_is_no_error)
{
    for (uint64_t seed = 0; seed < 120; seed++) {
        struct random random = { seed };
        struct plan plan = plan_random(seed, seed % 2 ? 200 : 1);
        struct entries markers = plan_markers(&plan);
        for (size_t i = 0; i < markers.count; i++) {
            if (seed % 3 == 1)
                markers.items[i].number = random_below(&random, 1000);
            if (seed % 10 == 2)
                markers.items[i].start %= plan.shape.chunk_instructions;
        }
        plan_convert(&plan, &markers, seed % 4 != 1);
        struct finding first = { 0 };
        if (errors_in(&plan, &first) > 0)
            fail_msg("seed %d raises %s", (int)seed, check_entry(first.check)->id);
        free(markers.items);
        plan_clear(&plan);
    }
}

TEST(a_changed_or_missing_entry_is_named)
{
    for (uint64_t seed = 0; seed < 120; seed++) {
        struct random random = { seed };
        struct plan plan = plan_random(seed, 1);
        enum schedule_file_kind kind = seed % 2 ? SCHEDULE_FILE_SERIAL : SCHEDULE_FILE_BY_CPU;
        struct entries *file = &plan.schedules[kind];
        size_t index = (size_t)random_below(&random, file->count);
        struct schedule_entry original = file->items[index];
        bool removes = seed / 2 % 3 == 0 && file->count > 1;
        if (removes)
            memmove(&file->items[index], &file->items[index + 1],
                    (--file->count - index) * sizeof original);
        else if (seed / 2 % 3 == 1)
            file->items[index].start += 10000;
        else
            file->items[index].timestamp -= 100000;

        struct finding first = { 0 };
        static const enum check expected[SCHEDULE_FILE_KINDS][2] = {
            [SCHEDULE_FILE_BY_CPU] = { CHECK_CPU_ENTRY, CHECK_CPU_COUNT },
            [SCHEDULE_FILE_SERIAL] = { CHECK_SERIAL_ENTRY, CHECK_SERIAL_COUNT }
        };
        assert_int_equal(errors_in(&plan, &first), 1);
        assert_int_equal(first.check, expected[kind][removes]);
        assert_int_equal(first.location.tid, original.tid);
        assert_int_equal(first.location.instruction, original.start);
        assert_int_equal(first.location.time, original.timestamp);
        plan_clear(&plan);
    }
}
