/* A recorded chain is addresses, among which markers say whose they are. With `--call-graph dwarf`
 * it has only the kernel's, and the sample ends in:
 *
 *     | abi, 8 | a register for each bit of the mask, 8 | size, 8 | stack | bytes in use, 8 | */
#include "sample_chain.h"

#include <stdlib.h>

#include "../stacks/unwind.h"

#define CONTEXT_KERNEL ((uint64_t)-128)
#define CONTEXT_USER ((uint64_t)-512)
#define CONTEXT_USER_DEFERRED ((uint64_t)-640) /* a cookie follows, and no frames */
#define FIRST_CONTEXT ((uint64_t)-4095)

enum {
    ABI_64 = 2,
    BRANCH_BYTES = 24,
    BRANCH_CALL_STACK = 1 << 11,
    BRANCH_HAS_INDEX = 1 << 17,
    BRANCH_HAS_COUNTERS = 1 << 19,
};

/* Adds the frames of a recorded chain. Returns true if it had some in user mode.
 *
 * A precise sample's `ip` is a few instructions before the interrupt at which its chain begins, and
 * stands for the first frame. */
static bool add_callchain(struct chains *chains, struct bytes_left callchain,
                          enum cpu_mode sample_mode, bool has_ip, bool wants_user_callers)
{
    bool has_user_frames = false;
    enum cpu_mode mode = sample_mode;
    while (callchain.size >= 8 && chains_wants_frame(chains)) {
        uint64_t entry = bytes_number(&callchain, 8);
        if (entry == CONTEXT_USER_DEFERRED)
            break;
        if (entry >= FIRST_CONTEXT) {
            mode = entry == CONTEXT_KERNEL ? MODE_KERNEL
                   : entry == CONTEXT_USER ? MODE_USER
                                           : MODE_GUEST;
            continue;
        }
        has_user_frames |= mode == MODE_USER;
        if (!has_ip || (mode != sample_mode && sample_mode != MODE_USER))
            chains_add_address(chains, mode, entry);
        has_ip &= mode != sample_mode;
        if (has_user_frames && !wants_user_callers)
            break;
    }
    return has_user_frames;
}

/* Reads a sample's branch stack, and returns its entries: | from, 8 | to, 8 | flags, 8 |. */
static struct bytes_left read_branches(const struct attribute *attribute, struct bytes_left *tail)
{
    if (!(attribute->sample_type & SAMPLE_BRANCH_STACK))
        return bytes_part(tail, 0);
    uint64_t count = bytes_number(tail, 8);
    bytes_skip(tail, attribute->branch_type & BRANCH_HAS_INDEX ? 8 : 0);
    struct bytes_left entries = bytes_part(tail, sat_mul(count, BRANCH_BYTES));
    bytes_skip(tail, attribute->branch_type & BRANCH_HAS_COUNTERS ? sat_mul(count, 8) : 0);
    return entries;
}

/* With `--call-graph lbr`, the branch stack has the calls in user mode that have not returned. */
static void add_calls(struct chains *chains, struct bytes_left branches)
{
    chains_begin_calls(chains);
    while (branches.size >= BRANCH_BYTES)
        chains_add_address(chains, MODE_USER,
                           little_endian(bytes_skip(&branches, BRANCH_BYTES), 8));
}

static void read_registers(uint64_t mask, struct bytes_left values,
                           struct user_registers *registers)
{
    const struct architecture *architecture = registers->architecture;
    for (unsigned number = 0; architecture && number < architecture->register_count; number++) {
        uint64_t bit = UINT64_C(1) << architecture->perf_numbers[number];
        if (!(mask & bit))
            continue;
        registers->known |= UINT64_C(1) << number;
        registers->values[number] =
            little_endian(values.at + bytes_of_fields(mask & (bit - 1)), architecture->word_bytes);
    }
}

/* A perf that was killed has not named its machine, but its mask of registers tells. */
static const char *machine_of(const struct metadata *metadata, uint64_t mask)
{
    if (*metadata->machine.text)
        return metadata->machine.text;
    return mask == 0xff0fff ? "x86_64" : mask == UINT64_C(0x1ffffffff) ? "aarch64" : "";
}

/* Adds the registers and the stack of a sample's user mode, and its innermost frame there unless
 * that is the sample's own. */
static void add_user_state(const struct record_decoder *decoder, const struct attribute *attribute,
                           struct bytes_left tail, bool has_frame)
{
    struct chains *chains = decoder->sink->chains;
    uint64_t abi = bytes_number(&tail, 8);
    struct bytes_left values = bytes_part(&tail, bytes_of_fields(attribute->user_registers));
    struct bytes_left stack = bytes_part(&tail, bytes_number(&tail, 8));
    uint64_t used = stack.size > 0 ? bytes_number(&tail, 8) : 0;
    if (abi == 0 || tail.failed) /* a kernel thread has no user mode */
        return;
    struct user_registers registers = {
        .architecture = architecture_named(
            machine_of(&decoder->metadata, attribute->user_registers), abi & ABI_64),
        .stack_bytes = min_u64(used, stack.size) & ~UINT64_C(7),
    };
    read_registers(attribute->user_registers, values, &registers);
    if (!has_frame && registers.architecture && registers.known >> registers.architecture->pc & 1)
        chains_add_address(chains, MODE_USER, registers.values[registers.architecture->pc]);
    unsigned char *state = chains_add_user_state(chains, sizeof registers + registers.stack_bytes);
    if (state) {
        memcpy(state, &registers, sizeof registers);
        memcpy(state + sizeof registers, stack.at, registers.stack_bytes);
    }
}

uint32_t sample_chain_add(const struct record_decoder *decoder, const struct attribute *attribute,
                          const struct sample_rest *rest, enum cpu_mode mode, uint64_t ip)
{
    struct chains *chains = decoder->sink->chains;
    uint64_t needed = SAMPLE_REGS_USER | SAMPLE_STACK_USER;
    if (mode == MODE_KERNEL)
        perf_modules_need_kernel(decoder->metadata.modules);
    if (ip != UNKNOWN)
        chains_add_address(chains, mode, ip);
    struct bytes_left tail = rest->tail;
    struct bytes_left branches = read_branches(attribute, &tail);
    bool has_calls = attribute->branch_type & BRANCH_CALL_STACK && branches.size > 0;
    bool has_user_frames = add_callchain(chains, rest->callchain, mode, ip != UNKNOWN, !has_calls);
    if (has_user_frames && has_calls)
        add_calls(chains, branches);
    else if (!has_user_frames && (attribute->sample_type & needed) == needed &&
             mode != MODE_GUEST && chains_wants_frame(chains))
        add_user_state(decoder, attribute, tail, ip != UNKNOWN && mode == MODE_USER);
    return chains_end(chains);
}
