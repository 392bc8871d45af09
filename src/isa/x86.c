/* Decodes x86, through Zydis, which knows all of AVX-512. */
#include <Zydis/Zydis.h>

#include "decoders.h"
#include "weft/base/number.h"

/* Zydis and DynamoRIO model the memory operands of these alike. They differ, or the number depends
 * on the data, for string, masked, gathering, state-saving and system instructions. */
static bool has_plain_accesses(const ZydisDecodedInstruction *instruction)
{
    if (instruction->encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX && instruction->raw.evex.aaa != 0)
        return false;
    if (instruction->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR)
        return false;
    switch (instruction->mnemonic) {
    case ZYDIS_MNEMONIC_LEA:
    case ZYDIS_MNEMONIC_LEAVE:
        return true;
    case ZYDIS_MNEMONIC_BSF:
    case ZYDIS_MNEMONIC_BSR:
    case ZYDIS_MNEMONIC_MASKMOVDQU:
    case ZYDIS_MNEMONIC_VMASKMOVDQU:
    case ZYDIS_MNEMONIC_MASKMOVQ:
    case ZYDIS_MNEMONIC_VMASKMOVPS:
    case ZYDIS_MNEMONIC_VMASKMOVPD:
    case ZYDIS_MNEMONIC_VPMASKMOVD:
    case ZYDIS_MNEMONIC_VPMASKMOVQ:
    case ZYDIS_MNEMONIC_FXSAVE:
    case ZYDIS_MNEMONIC_FXSAVE64:
    case ZYDIS_MNEMONIC_FXRSTOR:
    case ZYDIS_MNEMONIC_FXRSTOR64:
    case ZYDIS_MNEMONIC_IRET:
    case ZYDIS_MNEMONIC_IRETD:
    case ZYDIS_MNEMONIC_IRETQ:
        return false;
    default:
        break;
    }
    switch (instruction->meta.category) {
    case ZYDIS_CATEGORY_AVX:
    case ZYDIS_CATEGORY_AVX2:
    case ZYDIS_CATEGORY_AVX512:
    case ZYDIS_CATEGORY_BINARY:
    case ZYDIS_CATEGORY_BITBYTE:
    case ZYDIS_CATEGORY_BMI1:
    case ZYDIS_CATEGORY_BMI2:
    case ZYDIS_CATEGORY_BROADCAST:
    case ZYDIS_CATEGORY_CALL:
    case ZYDIS_CATEGORY_COND_BR:
    case ZYDIS_CATEGORY_CONVERT:
    case ZYDIS_CATEGORY_DATAXFER:
    case ZYDIS_CATEGORY_LOGICAL:
    case ZYDIS_CATEGORY_LOGICAL_FP:
    case ZYDIS_CATEGORY_POP:
    case ZYDIS_CATEGORY_PUSH:
    case ZYDIS_CATEGORY_RET:
    case ZYDIS_CATEGORY_ROTATE:
    case ZYDIS_CATEGORY_SEMAPHORE:
    case ZYDIS_CATEGORY_SHIFT:
    case ZYDIS_CATEGORY_SSE:
    case ZYDIS_CATEGORY_UNCOND_BR:
    case ZYDIS_CATEGORY_VFMA:
        return true;
    default:
        return false;
    }
}

static void count_accesses(const ZydisDecodedInstruction *instruction,
                           const ZydisDecodedOperand *operands, struct instr_info *info)
{
    unsigned reads = 0;
    unsigned writes = 0;
    bool has_memory = false;
    bool is_certain = true;
    for (size_t i = 0; i < instruction->operand_count; i++) {
        const ZydisDecodedOperand *operand = &operands[i];
        if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY ||
            operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN)
            continue;
        has_memory = true;
        /* A compare-and-exchange is recorded with its write, whether or not the values matched. */
        unsigned actions = instruction->meta.category == ZYDIS_CATEGORY_SEMAPHORE
                               ? ZYDIS_OPERAND_ACTION_READWRITE
                               : operand->actions;
        is_certain &= operand->mem.type == ZYDIS_MEMOP_TYPE_MEM &&
                      !(actions & (ZYDIS_OPERAND_ACTION_CONDREAD | ZYDIS_OPERAND_ACTION_CONDWRITE));
        reads += (actions & ZYDIS_OPERAND_ACTION_READ) != 0;
        writes += (actions & ZYDIS_OPERAND_ACTION_WRITE) != 0;
    }
    bool is_bare_nop = instruction->mnemonic == ZYDIS_MNEMONIC_NOP && !has_memory;
    if (is_bare_nop || (is_certain && has_plain_accesses(instruction))) {
        info->reads = (uint8_t)reads;
        info->writes = (uint8_t)writes;
    }
}

static unsigned flags_of(const ZydisDecodedInstruction *instruction)
{
    switch (instruction->mnemonic) {
    case ZYDIS_MNEMONIC_SYSCALL:
    case ZYDIS_MNEMONIC_SYSENTER:
        return INSTR_DECODED | INSTR_SYSCALL;
    case ZYDIS_MNEMONIC_INT:
        /* Other systems have other gates, and no bit of a trace names its system. */
        return instruction->raw.imm[0].value.u == 0x80 ? INSTR_DECODED | INSTR_SYSCALL : 0;
    case ZYDIS_MNEMONIC_HLT:
        return INSTR_DECODED | INSTR_HALT;
    case ZYDIS_MNEMONIC_STI:
        return INSTR_DECODED | INSTR_ENABLES_INTERRUPTS;
    default:
        if (instruction->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR)
            return 0;
        return instruction->raw.imm[0].is_relative ? INSTR_DECODED | INSTR_DIRECT_BRANCH
                                                   : INSTR_DECODED;
    }
}

static ZydisDecoder decoder_for(bool is_64_bit)
{
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder,
                     is_64_bit ? ZYDIS_MACHINE_MODE_LONG_64 : ZYDIS_MACHINE_MODE_LEGACY_32,
                     is_64_bit ? ZYDIS_STACK_WIDTH_64 : ZYDIS_STACK_WIDTH_32);
    return decoder;
}

static bool decode(bool is_64_bit, const uint8_t *bytes, size_t size,
                   ZydisDecodedInstruction *instruction, ZydisDecodedOperand *operands)
{
    ZydisDecoder decoder = decoder_for(is_64_bit);
    return ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, bytes, size, instruction, operands)) &&
           instruction->length == size;
}

size_t x86_length(bool is_64_bit, const uint8_t *bytes, size_t size)
{
    ZydisDecoder decoder = decoder_for(is_64_bit);
    ZydisDecodedInstruction instruction;
    return ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, NULL, bytes, size, &instruction))
               ? instruction.length
               : 0;
}

uint64_t x86_operand_address(bool is_64_bit, uint64_t pc, const uint8_t *bytes, size_t size)
{
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    if (!decode(is_64_bit, bytes, size, &instruction, operands))
        return UNKNOWN;
    for (size_t i = 0; i < instruction.operand_count_visible; i++) {
        const ZydisDecodedOperand *operand = &operands[i];
        bool is_thread_local = operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
                               (operand->mem.segment == ZYDIS_REGISTER_FS ||
                                operand->mem.segment == ZYDIS_REGISTER_GS);
        ZyanU64 address;
        if (!is_thread_local &&
            ZYAN_SUCCESS(ZydisCalcAbsoluteAddress(&instruction, operand, pc, &address)))
            return is_64_bit ? address : (uint32_t)address;
    }
    return UNKNOWN;
}

static _Atomic enum isa_syntax chosen_syntax;

enum isa_syntax isa_syntax(void)
{
    return chosen_syntax;
}

void isa_set_syntax(enum isa_syntax syntax)
{
    chosen_syntax = syntax;
}

struct str512 x86_disassemble(bool is_64_bit, uint64_t pc, const uint8_t *bytes, size_t size)
{
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    ZydisFormatter formatter;
    struct str512 text;
    ZydisFormatterInit(&formatter, isa_syntax() == ISA_SYNTAX_INTEL ? ZYDIS_FORMATTER_STYLE_INTEL
                                                                    : ZYDIS_FORMATTER_STYLE_ATT);
    ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE);
    ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE,
                              ZYDIS_PADDING_DISABLED);
    if (!decode(is_64_bit, bytes, size, &instruction, operands))
        return (struct str512){ "" };
    /* Zydis shows the unused register field of a long nop as a second operand. */
    if (instruction.mnemonic == ZYDIS_MNEMONIC_NOP && instruction.operand_count_visible > 1)
        instruction.operand_count_visible = 1;
    if (ZYAN_FAILED(ZydisFormatterFormatInstruction(&formatter, &instruction, operands,
                                                    instruction.operand_count_visible, text.text,
                                                    sizeof text.text, pc, NULL)))
        *text.text = '\0';
    return text;
}

struct instr_info x86_decode(bool is_64_bit, const uint8_t *bytes, size_t size)
{
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    struct instr_info info = instr_info_unknown();
    if (!decode(is_64_bit, bytes, size, &instruction, operands))
        return info;
    int64_t displacement = instruction.raw.imm[0].value.s + (int64_t)size;
    info.flags = (uint8_t)flags_of(&instruction);
    if (info.flags & INSTR_DIRECT_BRANCH && displacement > INT32_MAX)
        return instr_info_unknown();
    if (info.flags & INSTR_DIRECT_BRANCH)
        info.displacement = (int32_t)displacement;
    count_accesses(&instruction, operands, &info);
    return info;
}
