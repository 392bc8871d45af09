/* Checks encodings, and the reads and writes that they call for. */
#include "checker_state.h"

static void require_accesses(struct checker *checker, uint8_t expected, uint64_t made,
                             const char *noun)
{
    const struct record *instruction = &checker->flow->previous.record;
    if (expected != ANY_ACCESSES && made < expected)
        fault(checker, CHECK_TOO_FEW_DATA, instruction,
              "has %s for the instruction at 0x%" PRIx64 ", whose operands call for %u",
              text_counted(made, noun).text, instruction->pc, expected);
}

void data_check_complete(struct checker *checker)
{
    const struct flow *flow = checker->flow;
    if (!is_set(&flow->previous.record) || flow->may_lack_accesses ||
        in_reconstructed_code(checker))
        return;
    require_accesses(checker, flow->previous.info.reads, flow->reads, "read");
    require_accesses(checker, flow->previous.info.writes, flow->writes, "write");
}

void data_check_instruction(struct checker *checker, const struct instr *instruction)
{
    uint64_t pc = instruction->record.pc;
    /* The first converters with encodings did not yet store them afresh in each chunk. */
    bool may_be_in_earlier_chunk =
        checker->part > 0 && checker->shard->version < VERSION_WITH_BRANCH_TARGETS;
    data_check_complete(checker);
    if (!(instruction->info.flags & CODE_ENCODED) && !may_be_in_earlier_chunk &&
        !in_reconstructed_code(checker))
        fault(checker, CHECK_MISSING_ENCODING, NULL,
              "has no encoding of %s for the instruction at 0x%" PRIx64,
              text_counted(instruction->record.size, "byte").text, pc);
    if (instruction->info.flags & INSTR_MALFORMED)
        fault(checker, CHECK_REGDEPS_ENCODING, NULL,
              "has an encoding at 0x%" PRIx64 " whose length does not fit its number of registers",
              pc);
}

void data_check_access(struct checker *checker, const struct record *access)
{
    struct flow *flow = checker->flow;
    const struct instr *instruction = &flow->previous;
    bool writes = access->type == TYPE_WRITE;
    uint64_t made = writes ? ++flow->writes : ++flow->reads;
    uint8_t expected = writes ? instruction->info.writes : instruction->info.reads;
    if (is_set(&instruction->record) && expected != ANY_ACCESSES && made > expected)
        fault(checker, CHECK_TOO_MANY_DATA, &instruction->record,
              "has %s for the instruction at 0x%" PRIx64 ", whose operands call for %u",
              text_counted(made, writes ? "write" : "read").text, instruction->record.pc, expected);
}
