#include "support.h"
#include "weft/parting.h"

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
    struct parting parting = parting_of(trace, trace, (struct onlooker){ refuse, NULL });
    assert_true(parting.was_called_off);
    assert_in_range(parting.shared, 1, LINES - 1);
    assert_int_equal(parting.record, UNKNOWN);
    trace_close(trace);
}
