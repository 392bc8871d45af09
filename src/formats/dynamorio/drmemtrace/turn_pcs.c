#include "turn_pcs.h"

static uint64_t successor_of(const struct annotated *instruction)
{
    struct raw raw = instruction->raw;
    if (raw.type == TYPE_SYSENTER || raw.type == TYPE_CONDITIONAL_JUMP)
        return UNKNOWN;
    if (type_in(raw.type, TYPES_INDIRECT))
        return instruction->target != 0 ? instruction->target : UNKNOWN;
    if (!type_in(raw.type, TYPES_BRANCH) || raw.type == TYPE_UNTAKEN_JUMP)
        return raw.value + raw.size;
    return instruction->info.flags & INSTR_DIRECT_BRANCH
               ? raw.value + (uint64_t)instruction->info.displacement
               : UNKNOWN;
}

void turn_pcs_instruction(struct turn_pcs *pcs, const struct shard *shard,
                          const struct annotated *instruction)
{
    if (pcs->in_kernel || shard_has(shard, FILE_INSTRUCTIONS_FILTERED))
        return;
    /* A further iteration of a rep instruction continues one that has the same successor. */
    if (!pcs->has_started)
        pcs->first = instruction->raw.type == TYPE_NO_FETCH ? successor_of(instruction)
                                                            : instruction->raw.value;
    pcs->has_started = true;
    pcs->next = successor_of(instruction);
    /* On ARM, the lowest bit of a target says Thumb. */
    if (pcs->next != UNKNOWN && shard_has(shard, FILE_ARM32))
        pcs->next &= ~UINT64_C(1);
}

void turn_pcs_jump(struct turn_pcs *pcs)
{
    pcs->has_started = true;
    pcs->next = UNKNOWN;
}

void turn_pcs_marker(struct turn_pcs *pcs, const struct record *marker)
{
    switch (marker->size) {
    case MARKER_SYSCALL_TRACE_START:
    case MARKER_SWITCH_START:
        pcs->in_kernel = true;
        break;
    case MARKER_SYSCALL_TRACE_END:
    case MARKER_SWITCH_END:
        if (!pcs->in_kernel) /* the turn began within kernel code */
            *pcs = (struct turn_pcs){ .first = UNKNOWN, .next = UNKNOWN, .has_started = true };
        pcs->in_kernel = false;
        break;
    case MARKER_KERNEL_EVENT:
    case MARKER_KERNEL_XFER:
    case MARKER_HARDWARE_EVENT:
    case MARKER_HARDWARE_RETURN:
        turn_pcs_jump(pcs);
        break;
    default:
        break;
    }
}
