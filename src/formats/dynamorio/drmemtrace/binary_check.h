/* Decides whether a file is the binary that ran. modules.log has no build ids, so the file must
 * have the recorded layout, and the recorded instructions. */
#pragma once

#include "module_log.h"
#include "seen_code.h"
#include "weft/symbols/binary.h"

/* Compares a binary with one load of its module, whose rows start at `first_row`. */
bool binary_has_layout(const struct binary *binary, const struct module_log *log, size_t first_row,
                       struct str512 *cause);

/* Compares instructions with one binary's. It belongs to one thread at a time. */
struct code_checker {
    const struct binary *binary;
    struct isa_decoder *decoder;
    uint64_t buffer_offset;
    size_t buffer_size;
    uint8_t buffer[4096];
};

void code_checker_start(struct code_checker *checker, const struct binary *binary);
void code_checker_clear(struct code_checker *checker);

/* Returns false, and sets `cause`, if the binary contradicts an instruction. Here its `pc` is an
 * offset in the module. */
bool code_checker_accepts(struct code_checker *checker, struct seen_instruction seen,
                          struct str512 *cause);
