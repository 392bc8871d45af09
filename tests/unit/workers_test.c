/* Results on damaged input depend neither on the workers nor on what the heap held before. */
#include <inttypes.h>
#include <malloc.h>
#include <stdio.h>

#include "support.h"
#include "weft/analysis/search.h"

/* Makes malloc fill new memory with a byte that depends on `seed`, or not at all for 0. */
static void perturb_heap(unsigned seed)
{
#ifdef M_PERTURB
    mallopt(M_PERTURB, (int)seed);
#else
    (void)seed;
#endif
}

static bool print_record(void *file, const struct decoded_record *decoded)
{
    fprintf(file, "%" PRIu32 " %" PRIu64 " %" PRIu64 " %s\n", decoded->stream,
            decoded->record.number, decoded->record.instruction, decoded->text.text);
    return true;
}

static void print_markers(const struct opened *opened, unsigned jobs, FILE *file)
{
    struct record_filter filter = record_filter_of_all();
    filter.expressions[0] = str512_printf("cpu|invalid|footer|exit");
    search_all(&(struct parallel_search){ .plan = { .trace = opened->trace, .filter = &filter },
                                          .from = location_nowhere(),
                                          .jobs = jobs,
                                          .on_match = print_record,
                                          .context = file });
}

static void print_scan(const struct opened *opened, FILE *file)
{
    const struct snapshot *snapshot = opened->snapshot;
    for (size_t i = 0; i < opened->results.findings.count; i++) {
        const struct finding *finding = &opened->results.findings.items[i];
        fprintf(file, "%" PRIu64 " %" PRIu64 " %" PRIu64 " %s%s\n", finding->location.record,
                finding->location.instruction, finding->location.time, finding->message,
                finding_folded_text(finding, " ").text);
    }
    for (size_t i = 0; i < opened->trace->format->counter_count; i++)
        fprintf(file, "%" PRIu64 " ", snapshot->counts[i]);
    fprintf(file, "%" PRIu64 " %" PRIu64 " %" PRIu64 "\n", snapshot->records,
            snapshot->instructions, table_count(snapshot->entries));
}

/* What a search without the scan finds, then the findings and the counts. The caller frees it. */
static char *results_of(const char *directory, unsigned jobs)
{
    char *text;
    size_t size;
    FILE *file = open_memstream(&text, &size);
    perturb_heap(jobs * 37);
    struct opened *opened = open_unscanned(directory, jobs);
    print_markers(opened, jobs, file);
    scan_opened(opened);
    print_scan(opened, file);
    close_opened(opened);
    perturb_heap(0);
    fclose(file);
    return text;
}

static void assert_same_with_any_workers(const char *directory, uint64_t seed)
{
    char *alone = results_of(directory, 1);
    for (unsigned jobs = 2; jobs <= 5; jobs += 3) {
        char *shared = results_of(directory, jobs);
        size_t same = 0;
        while (alone[same] && alone[same] == shared[same])
            same++;
        size_t from = (size_t)sat_sub(same, 80);
        if (alone[same] != shared[same])
            fail_msg("seed %d, %u jobs:\n%.300s\nbut with 1:\n%.300s", (int)seed, jobs,
                     shared + from, alone + from);
        free(shared);
    }
    free(alone);
}

static void damage_file(const char *path, struct random *random)
{
    struct bytes file = bytes_of_file(path);
    for (uint64_t left = 1 + random_below(random, 4); left > 0; left--) {
        size_t at = (size_t)(file.count / 8 + random_below(random, file.count * 3 / 4));
        if (random_below(random, 4) == 0)
            memset(file.items + at, 0, (size_t)min_u64(64, file.count - at));
        else
            file.items[at] ^= (unsigned char)(1 << random_below(random, 8));
    }
    bool is_cut = random_below(random, 5) == 0;
    bytes_to_file(path, file.items, is_cut ? file.count * 3 / 4 : file.count);
    free(file.items);
}

TEST(damaged_traces_give_the_same_results_with_any_workers)
{
    for (uint64_t seed = 0; seed < 100; seed++) {
        struct random random = { seed };
        struct plan plan = plan_random(seed % 11, 1);
        snprintf(plan.shape.compression, sizeof plan.shape.compression, "%s",
                 seed % 2 ? "zip" : compressions[seed / 2 % LENGTH(compressions)]);
        const char *directory = write_plan(&plan);
        char *path = plan_shard_path(&plan, directory, 0);
        damage_file(path, &random);
        struct error error;
        struct trace *trace = trace_open(directory, &error);
        if (trace)
            assert_same_with_any_workers(directory, seed);
        trace_close(trace);
        free(path);
        plan_clear(&plan);
    }
}
