/* A capture's spans: those around a wait, the time in interrupts, and their views. */
#include "weft/analysis/spans.h"

#include "support.h"
#include "weft/view/render.h"
#include "weft/view/views.h"

static FILE *start_capture(const char **path)
{
    FILE *file = fopen(*path = scratch_path(), "we");
    assert_non_null(file);
    return file;
}

static void write_event(FILE *file, unsigned ns, int cpu, int tid, const char *event)
{
    fprintf(file, "t-%d [%03d] 0.%09u: %s\n", tid, cpu, ns, event);
}

static struct opened *open_capture(FILE *file, const char *path)
{
    assert_int_equal(fclose(file), 0);
    return open_checked(path);
}

static struct str512 names_around(const struct opened *opened, int tid, uint64_t from, uint64_t to)
{
    struct spans_around around = spans_around(opened->snapshot, tid, (struct interval){ from, to });
    struct str512 names = { "" };
    for (size_t i = 0; i < around.count; i++)
        str512_append(&names, "/%s", span_name(opened->snapshot, &around.items[i]).text);
    return names;
}

TEST(the_spans_around_a_wait_are_its_threads_that_contain_it)
{
    static const char *const markers[] = { "B|7|main", "B|7|frame",  "B|7|input",
                                           "E",        "B|7|layout", "S|7|load|1",
                                           "E",        "E",          "C|7|n|2.5" };
    const char *path;
    FILE *file = start_capture(&path);
    write_event(file, 5, 1, 8, "tracing_mark_write: B|8|other");
    for (unsigned i = 0; i < LENGTH(markers); i++)
        write_event(file, 10 + 10 * i, 0, 7,
                    str64_printf("tracing_mark_write: %s", markers[i]).text);
    struct opened *opened = open_capture(file, path);
    assert_string_equal(names_around(opened, 7, 1, 9).text, "");
    assert_string_equal(names_around(opened, 7, 30, 40).text, "/main/frame/input");
    assert_string_equal(names_around(opened, 7, 41, 49).text, "/main/frame");
    assert_string_equal(names_around(opened, 7, 61, 69).text, "/main/frame/layout");
    assert_string_equal(names_around(opened, 7, 85, UNKNOWN).text, "/main");
    assert_string_equal(names_around(opened, 9, 61, 69).text, "");

    char *text;
    size_t size;
    struct json json = { .file = open_memstream(&text, &size) };
    render_json(view_of_spans(opened->snapshot), &json);
    render_json(view_of_counters(opened->snapshot), &json);
    assert_int_equal(fclose(json.file), 0);
    assert_contains(text, "\"tid\": 7, \"cpu\": null, \"name\": \"layout\", \"depth\": 2,");
    assert_contains(text, "\"offset_ns\": 45, \"duration_ns\": 20,");
    assert_contains(text, "\"offset_ns\": 85, \"value\": 2.5");
    free(text);
    close_opened(opened);
}

TEST(the_time_in_interrupts_is_that_of_a_count_of_each_nanosecond)
{
    enum {
        CPUS = 3,
        NS = 4000,
        IN_SOFTIRQ = 1,
        IN_HARDIRQ = 2,
    };
    static unsigned char states[NS + 1][CPUS];
    unsigned seed = 1;
    const char *path;
    FILE *file = start_capture(&path);
    for (unsigned ns = 1; ns <= NS; ns++) {
        for (int cpu = 0; cpu < CPUS; cpu++) {
            unsigned before = states[ns - 1][cpu];
            bool is_ending = ns + 2 > NS;
            unsigned change =
                before & IN_HARDIRQ || (!is_ending && rand_r(&seed) % 2) ? IN_HARDIRQ : IN_SOFTIRQ;
            if (is_ending ? before == 0 : rand_r(&seed) % 4 > 0)
                change = 0;
            else
                write_event(file, ns, cpu, 7,
                            str64_printf("%s_%s: vec=1",
                                         change == IN_HARDIRQ ? "local_timer" : "softirq",
                                         before & change ? "exit" : "entry")
                                .text);
            states[ns][cpu] = (unsigned char)(before ^ change);
        }
    }
    struct opened *opened = open_capture(file, path);
    for (int i = 0; i < 300; i++) {
        uint64_t from = (uint64_t)rand_r(&seed) % NS;
        uint64_t to = min_u64(from + (uint64_t)rand_r(&seed) % (i % 2 ? 20 : NS), NS);
        struct interrupt_time counted = { 0 };
        for (uint64_t ns = from; ns < to; ns++) {
            counted.hardirq += states[ns][i % CPUS] >= IN_HARDIRQ;
            counted.softirq += states[ns][i % CPUS] == IN_SOFTIRQ;
        }
        struct interrupt_time time =
            spans_interrupt_time(opened->snapshot, i % CPUS, (struct interval){ from, to });
        assert_int_equal(time.hardirq, counted.hardirq);
        assert_int_equal(time.softirq, counted.softirq);
    }
    assert_true(spans_interrupt_time(opened->snapshot, CPUS, ANY_INTERVAL).hardirq == UNKNOWN);
    close_opened(opened);
}
