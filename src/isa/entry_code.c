/* Recognises a thread's first instructions. The ABIs have the outermost frame clear the frame
 * pointer, and a dynamic loader starts by passing the stack pointer on. */
#include <string.h>

#include "weft/base/memory.h"
#include "weft/isa/stack_effect.h"

enum {
    AT_ONCE = 1,
    AFTER_CLONE = 6, /* the child first tests the call's result */
};

static const struct {
    enum isa isa;
    unsigned within; /* instructions */
    size_t size;
    const char *bytes;
} entry_code[] = {
    { ISA_X86_64, AFTER_CLONE, 2, "\x31\xed" },          /* xor %ebp, %ebp */
    { ISA_X86_64, AFTER_CLONE, 3, "\x48\x31\xed" },      /* xor %rbp, %rbp */
    { ISA_X86_64, AT_ONCE, 3, "\x48\x89\xe7" },          /* mov %rsp, %rdi */
    { ISA_X86_32, AFTER_CLONE, 2, "\x31\xed" },          /* xor %ebp, %ebp */
    { ISA_X86_32, AT_ONCE, 2, "\x89\xe0" },              /* mov %esp, %eax */
    { ISA_AARCH64, AFTER_CLONE, 4, "\x1d\x00\x80\xd2" }, /* mov x29, #0 */
    { ISA_AARCH64, AFTER_CLONE, 4, "\xfd\x03\x1f\xaa" }, /* mov x29, xzr */
    { ISA_AARCH64, AT_ONCE, 4, "\xe0\x03\x00\x91" },     /* mov x0, sp */
    { ISA_ARM32, AT_ONCE, 4, "\x00\xb0\xa0\xe3" },       /* mov fp, #0 */
    { ISA_ARM32, AT_ONCE, 4, "\x4f\xf0\x00\x0b" },       /* mov.w fp, #0 */
    { ISA_ARM32, AT_ONCE, 4, "\x0d\x00\xa0\xe1" },       /* mov r0, sp */
    { ISA_ARM32, AT_ONCE, 2, "\x68\x46" },               /* mov r0, sp, in Thumb */
};

bool isa_is_entry_code(enum isa isa, uint64_t ordinal, const uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i < LENGTH(entry_code); i++) {
        if (entry_code[i].isa == isa && ordinal <= entry_code[i].within &&
            entry_code[i].size == size && memcmp(entry_code[i].bytes, bytes, size) == 0)
            return true;
    }
    return false;
}

bool isa_may_follow_clone(enum isa isa, const uint8_t *bytes, size_t size)
{
    if (isa != ISA_X86_64 && isa != ISA_X86_32)
        return true;
    /* test %eax, %eax, or the same with %rax */
    return (size == 2 && memcmp(bytes, "\x85\xc0", size) == 0) ||
           (size == 3 && memcmp(bytes, "\x48\x85\xc0", size) == 0);
}
