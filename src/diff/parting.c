#include "weft/parting.h"

#include "weft/map.h"

enum {
    CODE_PAGE_BYTES = 4096,
    MOST_PAIRED_PAGES = 1 << 18,
    RECORDS_PER_LOOK = 1 << 20,
};

/* Each side's pages of code, with the other's that stands for it. */
struct relocation {
    struct map partners[2];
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
        const uint64_t *partner = map_find(&relocation->partners[side], pages[side]);
        if (partner && *partner != pages[1 - side])
            return false;
        if (relocation->partners[side].count < MOST_PAIRED_PAGES)
            *(uint64_t *)map_obtain(&relocation->partners[side], pages[side], NULL) =
                pages[1 - side];
        relocation->latest[side] = pages[side];
    }
    return true;
}

struct parting parting_of(const struct trace *a, const struct trace *b, struct onlooker onlooker)
{
    const struct format *format = a->format;
    struct reader *readers[] = { format->reader_open(a, 0, 0), format->reader_open(b, 0, 0) };
    struct parting parting = { .record = UNKNOWN, .data_record = UNKNOWN };
    struct relocation relocation = { { { .value_size = sizeof(uint64_t) },
                                       { .value_size = sizeof(uint64_t) } },
                                     { UNKNOWN, UNKNOWN } };
    for (; !parting.was_called_off; parting.shared++) {
        struct record records[2];
        for (size_t side = 0; side < 2; side++)
            parting.has_ended[side] = !format->reader_next(readers[side], &records[side]);
        if (parting.has_ended[0] || parting.has_ended[1])
            break;
        const uint64_t pcs[] = { records[0].value, records[1].value };
        parting.is_relocated |= parting.shared == 0 && pcs[0] != pcs[1] &&
                                pcs[0] % CODE_PAGE_BYTES == pcs[1] % CODE_PAGE_BYTES;
        if (records[0].type != records[1].type ||
            !(parting.is_relocated ? is_same_code(&relocation, pcs) : pcs[0] == pcs[1]))
            break;
        if (records[0].address != records[1].address && !parting.is_relocated)
            parting.data_record = lesser(parting.data_record, parting.shared + 1);
        parting.was_called_off = (parting.shared + 1) % RECORDS_PER_LOOK == 0 &&
                                 !onlooker_agrees(onlooker, format->reader_progress(readers[0]),
                                                  a->streams.items[0].bytes);
    }
    if (!parting.was_called_off && (!parting.has_ended[0] || !parting.has_ended[1]))
        parting.record = parting.shared + 1;
    for (size_t side = 0; side < 2; side++) {
        const char *problem = format->reader_problem(readers[side]);
        parting.problems[side] = text_sentence("%s", problem ? problem : "");
        format->reader_close(readers[side]);
        map_clear(&relocation.partners[side]);
    }
    return parting;
}
