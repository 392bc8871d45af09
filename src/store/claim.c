#include "weft/claim.h"

#include <stdlib.h>

#include "weft/format.h"

const char *claim_name(enum claim_kind kind)
{
    return kind == CLAIM_BY_CPU ? "cpu_schedule" : "serial_schedule";
}

struct claim *claim_load(const struct trace *trace, enum claim_kind kind, struct pager *pager)
{
    return trace->claim_paths[kind] ? claim_read(trace, kind, trace->claim_paths[kind], pager)
                                    : NULL;
}

struct claim *claim_read(const struct trace *trace, enum claim_kind kind, const char *path,
                         struct pager *pager)
{
    struct claim *claim = memory_zeroed(1, sizeof *claim);
    claim->kind = kind;
    claim->name = claim_name(kind);
    claim->entries = table_new(pager, sizeof(struct entry));
    trace->format->read_claim(path, claim);
    return claim;
}

void claim_free(struct claim *claim)
{
    if (!claim)
        return;
    table_free(claim->entries);
    findings_clear(&claim->damage);
    free(claim);
}
