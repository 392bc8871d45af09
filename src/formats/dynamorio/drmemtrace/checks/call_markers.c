/* Checks system call markers and function markers. */
#include <string.h>

#include "checker_state.h"

enum {
    MAX_RETURN_ADDRESSES = 4096 /* past that, the older half is dropped */
};

void checker_push_call(struct checker *checker, uint64_t return_address)
{
    struct flow *flow = checker->flow;
    if (in_kernel_region(checker))
        return;
    if (flow->return_addresses.count == MAX_RETURN_ADDRESSES) {
        flow->return_addresses.count /= 2;
        memmove(flow->return_addresses.items,
                flow->return_addresses.items + flow->return_addresses.count,
                flow->return_addresses.count * sizeof(uint64_t));
    }
    VECTOR_PUSH(&flow->return_addresses, return_address);
}

void calls_pop(struct checker *checker, size_t count)
{
    size_t *depth = &checker->flow->return_addresses.count;
    if (!in_kernel_region(checker))
        *depth = (size_t)sat_sub(*depth, count);
}

void calls_check_instruction(struct checker *checker, const struct instr *instruction)
{
    struct flow *flow = checker->flow;
    const struct record *record = &instruction->record;
    if (flow->expects_syscall_marker)
        fault(checker, CHECK_SYSCALL_HAS_MARKER, &flow->previous.record,
              "has no marker for the system call at 0x%" PRIx64, flow->previous.record.pc);
    flow->expects_syscall_marker = (instruction->info.flags & INSTR_SYSCALL) != 0;
    if (type_in(record->type, TYPES_CALL))
        checker_push_call(checker, record->pc + record->size);
    else if (record->type == TYPE_RETURN)
        calls_pop(checker, 1);
}

static void check_syscall(struct checker *checker, const struct record *marker)
{
    struct flow *flow = checker->flow;
    const struct instr *previous = &flow->previous;
    if (!shard_has(checker->shard, FILE_SYSCALL_NUMBERS))
        fault(checker, CHECK_SYSCALL_FILETYPE, NULL,
              "has a system call marker, but its file type says that it has none");
    if (previous->info.flags & INSTR_DECODED && !(previous->info.flags & INSTR_SYSCALL))
        fault(checker, CHECK_MARKER_AFTER_SYSCALL, &previous->record,
              "has a marker for system call %" PRIu64 ", but the instruction at 0x%" PRIx64
              " is not a system call",
              marker->value, previous->record.pc);
    if (record_is_marker(&flow->history[0], MARKER_CPU_ID) &&
        record_is_marker(&flow->history[1], MARKER_TIMESTAMP))
        checker->is_satisfied[CHECK_SYSCALL_STAMP] = true;
    else if (is_set(&flow->history[1]))
        fault(checker, CHECK_SYSCALL_STAMP, &flow->history[0],
              "has a system call marker without a timestamp and a CPU_ID right before it");
    flow->syscall = *marker;
    flow->expects_syscall_marker = false;
}

static void check_blocking(struct checker *checker)
{
    const struct record *before = &checker->flow->history[0];
    if (!shard_has(checker->shard, FILE_BLOCKING_SYSCALLS))
        fault(checker, CHECK_BLOCKING_FILETYPE, NULL,
              "has a maybe-blocking marker, but its file type says that it has none");
    if (is_set(before) && !record_is_marker(before, MARKER_SYSCALL))
        fault(checker, CHECK_BLOCKING_AFTER_SYSCALL, before,
              "lacks the system call marker that must come right before a maybe-blocking marker");
}

static void check_function(struct checker *checker, const struct record *marker)
{
    struct flow *flow = checker->flow;
    size_t depth = flow->return_addresses.count;
    uint64_t expected = depth > 0 ? flow->return_addresses.items[depth - 1] : 0;
    if (marker->size == MARKER_FUNC_ID)
        flow->function = *marker;
    if (marker->size == MARKER_FUNC_RETADDR && expected != 0 && marker->value != expected)
        fault(checker, CHECK_FUNC_RETADDR, &flow->function,
              "has a function that says it returns to 0x%" PRIx64
              ", but the latest call returns to 0x%" PRIx64,
              marker->value, expected);

    /* A signal can come between a call and the markers of the function that it enters. */
    bool resumes_call = record_is_marker(&flow->transfer, MARKER_KERNEL_XFER) &&
                        (!is_set(&flow->left.interrupted.record) || is_branch(&flow->in_context));
    if (is_set(&flow->function) &&
        flow->function.value < shard_first_syscall_function(checker->shard) &&
        is_set(&flow->previous.record) && !is_branch(&flow->previous) && !resumes_call &&
        !flow->window_changed)
        fault(checker, CHECK_FUNC_AFTER_BRANCH, &flow->previous.record,
              "has a function marker after the instruction at 0x%" PRIx64 ", which is not a branch",
              flow->previous.record.pc);
}

void calls_check_record(struct checker *checker, const struct record *record)
{
    const struct record *before = &checker->flow->history[0];
    if (record_is_marker(record, MARKER_SYSCALL))
        check_syscall(checker, record);
    else if (record_is_marker(record, MARKER_MAYBE_BLOCKING))
        check_blocking(checker);
    else if (is_marker_in(record, KINDS_FUNCTION))
        check_function(checker, record);
    else if (type_in(record->type, TYPES_DATA) && is_marker_in(before, KINDS_FUNCTION))
        fault(checker, CHECK_FUNC_SPLITS_INSTR, before,
              "has a function marker between an instruction and its data");
}
