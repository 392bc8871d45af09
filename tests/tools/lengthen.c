/* Makes a long perf.data of a short one, by repeating its samples at later times.
 *
 *     lengthen IN.data COPIES > OUT.data */
#include <err.h>
#include <linux/perf_event.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    ATTRS_AT = 24, // in the file's header, as the next two
    DATA_AT = 40,
    FEATURES_AT = 72,
    SAMPLE_TYPE_AT = 24, // in an attr
    FINISHED_ROUND = 68,
    LONGEST_INPUT = 1 << 22,
};

static unsigned char file[LONGEST_INPUT];

static uint64_t word(size_t at)
{
    uint64_t value;
    memcpy(&value, file + at, sizeof value);
    return value;
}

static void add(size_t at, uint64_t amount)
{
    uint64_t value = word(at) + amount;
    memcpy(file + at, &value, sizeof value);
}

static void put(size_t at, size_t size)
{
    if (fwrite(file + at, 1, size, stdout) != size)
        err(2, "cannot write");
}

static struct perf_event_header record_at(size_t at)
{
    struct perf_event_header header;
    memcpy(&header, file + at, sizeof header);
    return header;
}

static int is_repeated(size_t at)
{
    return record_at(at).type == PERF_RECORD_SAMPLE || record_at(at).type == FINISHED_ROUND;
}

int main(int argc, char **argv)
{
    FILE *in = argc == 3 ? fopen(argv[1], "rb") : NULL;
    if (!in)
        errx(2, "usage: lengthen IN.data COPIES > OUT.data");
    size_t size = fread(file, 1, sizeof file, in);
    if (fclose(in) != 0 || size == sizeof file)
        errx(2, "%s is too long", argv[1]);
    uint64_t repeats = strtoull(argv[2], NULL, 10) - 1;

    uint64_t before_time = word(word(ATTRS_AT) + SAMPLE_TYPE_AT) &
                           (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID);
    size_t time_at = 8 + 8 * (size_t)__builtin_popcountll(before_time);
    size_t start = word(DATA_AT);
    size_t end = start + word(DATA_AT + 8);
    uint64_t first = UINT64_MAX;
    uint64_t last = 0;
    size_t repeated = 0;
    for (size_t at = start; at < end; at += record_at(at).size) {
        repeated += is_repeated(at) ? record_at(at).size : 0;
        if (record_at(at).type == PERF_RECORD_SAMPLE) {
            first = word(at + time_at) < first ? word(at + time_at) : first;
            last = word(at + time_at) > last ? word(at + time_at) : last;
        }
    }

    // The features follow the data, and so move back.
    add(DATA_AT + 8, repeats * repeated);
    for (size_t i = 0; i < (size_t)__builtin_popcountll(word(FEATURES_AT)); i++)
        add(end + 16 * i, repeats * repeated);
    put(0, end);
    for (uint64_t copy = 0; copy < repeats; copy++) {
        for (size_t at = start; at < end; at += record_at(at).size) {
            if (record_at(at).type == PERF_RECORD_SAMPLE)
                add(at + time_at, last - first + 1000000);
            if (is_repeated(at))
                put(at, record_at(at).size);
        }
    }
    put(end, size - end);
    return 0;
}
