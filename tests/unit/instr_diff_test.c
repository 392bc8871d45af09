#include "support.h"
#include "weft/analysis/instr_diff.h"

static bool refuse(void *context, unsigned percent)
{
    (void)context;
    (void)percent;
    return false;
}

TEST(comparing_pin_traces_can_be_called_off)
{
    enum {
        LINES = 1100000
    };
    const char *path = scratch_path();
    FILE *file = fopen(path, "we");
    assert_non_null(file);
    for (int i = 0; i < LINES; i++)
        fputs("0x401000\n", file);
    fclose(file);
    struct error error;
    struct trace *trace = trace_open(path, &error);
    assert_non_null(trace);
    struct instr_diff instr_diff =
        instr_diff_of(trace, trace, (struct progress_cb){ refuse, NULL });
    assert_true(instr_diff.was_cancelled);
    assert_in_range(instr_diff.shared, 1, LINES - 1);
    assert_int_equal(instr_diff.record, UNKNOWN);
    trace_close(trace);
}
