/* Encodings, and the reads and writes that they call for. */
#include "inspection.h"

static void require_accesses(struct inspector *inspector, uint8_t expected, uint64_t made,
                             const char *noun)
{
    const struct record *instruction = &inspector->flow->previous.record;
    if (expected != ANY_ACCESSES && made < expected)
        fault(inspector, CHECK_TOO_FEW_DATA, instruction,
              "has %s for the instruction at 0x%" PRIx64 ", whose operands call for %u",
              text_counted(made, noun).text, instruction->address, expected);
}

void data_check_complete(struct inspector *inspector)
{
    const struct flow *flow = inspector->flow;
    if (!is_some(&flow->previous.record) || flow->accesses_excused ||
        in_reconstructed_code(inspector))
        return;
    require_accesses(inspector, flow->previous.facts.reads, flow->reads, "read");
    require_accesses(inspector, flow->previous.facts.writes, flow->writes, "write");
}

void data_check_instruction(struct inspector *inspector, const struct executed *instruction)
{
    uint64_t pc = instruction->record.address;
    /* The first converters with encodings did not yet store them afresh in each chunk. */
    bool may_be_in_earlier_chunk =
        inspector->part > 0 && inspector->shard->version < VERSION_WITH_BRANCH_TARGETS;
    data_check_complete(inspector);
    if (!(instruction->facts.flags & CODE_ENCODED) && !may_be_in_earlier_chunk &&
        !in_reconstructed_code(inspector))
        fault(inspector, CHECK_MISSING_ENCODING, NULL,
              "has no encoding of %s for the instruction at 0x%" PRIx64,
              text_counted(instruction->record.size, "byte").text, pc);
    if (instruction->facts.flags & FACT_MALFORMED)
        fault(inspector, CHECK_REGDEPS_ENCODING, NULL,
              "has an encoding at 0x%" PRIx64 " whose length does not fit its number of registers",
              pc);
}

void data_check_access(struct inspector *inspector, const struct record *access)
{
    struct flow *flow = inspector->flow;
    const struct executed *instruction = &flow->previous;
    bool writes = access->type == TYPE_WRITE;
    uint64_t made = writes ? ++flow->writes : ++flow->reads;
    uint8_t expected = writes ? instruction->facts.writes : instruction->facts.reads;
    if (is_some(&instruction->record) && expected != ANY_ACCESSES && made > expected)
        fault(inspector, CHECK_TOO_MANY_DATA, &instruction->record,
              "has %s for the instruction at 0x%" PRIx64 ", whose operands call for %u",
              text_counted(made, writes ? "write" : "read").text, instruction->record.address,
              expected);
}
