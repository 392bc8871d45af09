/* One decoder for each family. Private to src/isa. */
#pragma once

#include <stdbool.h>

#include "weft/isa/stack_effect.h"

struct instr_info x86_decode(bool is_64_bit, const uint8_t *bytes, size_t size);

uint64_t x86_operand_address(bool is_64_bit, uint64_t pc, const uint8_t *bytes, size_t size);
size_t x86_length(bool is_64_bit, const uint8_t *bytes, size_t size);
struct str512 x86_disassemble(bool is_64_bit, uint64_t pc, const uint8_t *bytes, size_t size);

struct arm_decoder;

struct arm_decoder *arm_open(bool is_64_bit);
void arm_close(struct arm_decoder *decoder);
struct instr_info arm_decode(struct arm_decoder *decoder, uint64_t pc, const uint8_t *bytes,
                             size_t size);

struct str512 arm_disassemble(struct arm_decoder *decoder, uint64_t pc, const uint8_t *bytes,
                              size_t size);

struct stack_effect arm_stack_effect(struct arm_decoder *decoder, uint64_t pc, const uint8_t *bytes,
                                     size_t size);
