/* Results on damaged input depend neither on the workers nor on what the heap held before. */
#include <inttypes.h>
#include <malloc.h>
#include <stdio.h>

#include "support.h"
#include "weft/search.h"

/* Makes malloc fill new memory with a byte that depends on `seed`, or not at all for 0. */
static void perturb_heap(unsigned seed)
{
#ifdef M_PERTURB
    mallopt(M_PERTURB, (int)seed);
#else
    (void)seed;
#endif
}

static bool print_hit(void *file, const struct hit *hit)
{
    fprintf(file, "%" PRIu32 " %" PRIu64 " %" PRIu64 " %s\n", hit->stream, hit->record.number,
            hit->record.instruction, hit->text.text);
    return true;
}

static void print_markers(const struct opened *opened, unsigned jobs, FILE *file)
{
    struct sieve sieve = sieve_of_all();
    sieve.expressions[0] = text_sentence("cpu|invalid|footer|exit");
    search_all(&(struct sweep){ .course = { .trace = opened->trace, .sieve = &sieve },
                                .from = place_nowhere(),
                                .jobs = jobs,
                                .take = print_hit,
                                .context = file });
}

static void print_scan(const struct opened *opened, FILE *file)
{
    const struct survey *survey = opened->survey;
    for (size_t i = 0; i < opened->report.findings.count; i++) {
        const struct finding *finding = &opened->report.findings.items[i];
        fprintf(file, "%" PRIu64 " %" PRIu64 " %" PRIu64 " %s%s\n", finding->place.record,
                finding->place.instruction, finding->place.time, finding->message,
                finding_folded_text(finding, " ").text);
    }
    for (size_t i = 0; i < opened->trace->format->counter_count; i++)
        fprintf(file, "%" PRIu64 " ", survey->counts[i]);
    fprintf(file, "%" PRIu64 " %" PRIu64 " %" PRIu64 "\n", survey->records, survey->instructions,
            table_count(survey->slices));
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
        size_t from = (size_t)capped_difference(same, 80);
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
            memset(file.items + at, 0, (size_t)lesser(64, file.count - at));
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
        snprintf(plan.shape.packing, sizeof plan.shape.packing, "%s",
                 seed % 2 ? "zip" : packings[seed / 2 % LENGTH(packings)]);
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
