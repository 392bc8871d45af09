#include "weft/analysis/instr_diff.h"

#include "weft/base/map.h"

enum {
    CODE_PAGE_BYTES = 4096,
    MAX_PAIRED_PAGES = 1 << 18,
    RECORDS_PER_UPDATE = 1 << 20,
};

/* Maps each side's pages of code to the other's, if they were loaded at different addresses. */
struct relocation {
    struct map pages[2];
    uint64_t latest[2];
};

static bool is_same_code(struct relocation *relocation, const uint64_t *pcs)
{
    const uint64_t pages[] = { pcs[0] / CODE_PAGE_BYTES, pcs[1] / CODE_PAGE_BYTES };
    if (pcs[0] % CODE_PAGE_BYTES != pcs[1] % CODE_PAGE_BYTES)
        return false;
    if (pages[0] == relocation->latest[0] && pages[1] == relocation->latest[1])
        return true;
    for (size_t side = 0; side < 2; side++) {
        const uint64_t *paired = map_find(&relocation->pages[side], pages[side]);
        if (paired && *paired != pages[1 - side])
            return false;
        if (relocation->pages[side].count < MAX_PAIRED_PAGES)
            *(uint64_t *)map_get_or_add(&relocation->pages[side], pages[side], NULL) =
                pages[1 - side];
        relocation->latest[side] = pages[side];
    }
    return true;
}

struct instr_diff instr_diff_of(const struct trace *a, const struct trace *b,
                                struct progress_cb progress)
{
    struct reader *readers[] = { reader_open(a, 0, 0), reader_open(b, 0, 0) };
    struct instr_diff diff = { .record = UNKNOWN, .data_record = UNKNOWN };
    struct relocation relocation = { { { .value_size = sizeof(uint64_t) },
                                       { .value_size = sizeof(uint64_t) } },
                                     { UNKNOWN, UNKNOWN } };
    for (; !diff.was_cancelled; diff.shared++) {
        struct record records[2];
        for (size_t side = 0; side < 2; side++)
            diff.has_ended[side] = !reader_next(readers[side], &records[side]);
        if (diff.has_ended[0] || diff.has_ended[1])
            break;
        const uint64_t pcs[] = { records[0].pc, records[1].pc };
        diff.is_relocated |= diff.shared == 0 && pcs[0] != pcs[1] &&
                             pcs[0] % CODE_PAGE_BYTES == pcs[1] % CODE_PAGE_BYTES;
        if (records[0].kind != records[1].kind ||
            !(diff.is_relocated ? is_same_code(&relocation, pcs) : pcs[0] == pcs[1]))
            break;
        if (records[0].data_address != records[1].data_address && !diff.is_relocated)
            diff.data_record = min_u64(diff.data_record, diff.shared + 1);
        diff.was_cancelled =
            (diff.shared + 1) % RECORDS_PER_UPDATE == 0 &&
            !progress_report(progress, reader_bytes_read(readers[0]), a->streams.items[0].bytes);
    }
    if (!diff.was_cancelled && (!diff.has_ended[0] || !diff.has_ended[1]))
        diff.record = diff.shared + 1;
    for (size_t side = 0; side < 2; side++) {
        const char *problem = reader_problem(readers[side]);
        diff.problems[side] = str512_printf("%s", problem ? problem : "");
        reader_close(readers[side]);
        map_clear(&relocation.pages[side]);
    }
    return diff;
}
