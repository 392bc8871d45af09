/* Checks signals, interrupts and restartable sequences. */
#include <string.h>

#include "checker_state.h"

enum {
    MAX_HARDWARE_DEPTH = 30,
    MAX_CONTEXTS = 256, /* handlers that leave by longjmp pile up, so the oldest are forgotten */
};

static bool is_outside_rseq(const struct flow *flow, uint64_t pc)
{
    return pc < flow->rseq_start || pc >= flow->rseq_entry.value;
}

void signals_skip_to(struct checker *checker, const struct instr *instruction)
{
    struct flow *flow = checker->flow;
    const struct record *record = &instruction->record;
    flow->follows_rseq_abort = false;
    if (!flow->in_rseq || record->type == TYPE_NO_FETCH)
        return;
    flow->rseq_start = flow->rseq_start ? flow->rseq_start : record->pc;
    flow->in_rseq =
        record->pc + record->size != flow->rseq_entry.value && !is_outside_rseq(flow, record->pc);
}

void signals_check_instruction(struct checker *checker, const struct instr *instruction)
{
    const struct flow *flow = checker->flow;
    const struct record *record = &instruction->record;
    const struct context *left = &flow->left;
    if (flow->in_rseq && record->type != TYPE_NO_FETCH && is_outside_rseq(flow, record->pc) &&
        record->pc + record->size != flow->rseq_entry.value && !is_branch(&flow->previous))
        fault(checker, CHECK_RSEQ_EXIT, &flow->rseq_entry,
              "leaves a restartable sequence for 0x%" PRIx64 " with no branch, commit or abort",
              record->pc);
    signals_skip_to(checker, instruction);

    if (is_marker_in(&flow->transfer, KINDS_RETURN) && left->event.value != 0 &&
        record->pc != left->event.value && left->interrupted.record.type != TYPE_SYSENTER &&
        record->type != TYPE_DIRECT_JUMP && !flow->window_changed)
        fault(checker, CHECK_SIGNAL_RETURN, &left->event,
              "returns from a handler to 0x%" PRIx64 ", but was interrupted at 0x%" PRIx64,
              record->pc, left->event.value);
}

static void check_rseq_abort(struct checker *checker, const struct record *abort)
{
    struct flow *flow = checker->flow;
    const struct record *previous = &flow->previous.record;
    if (is_set(&flow->rseq_entry) && is_set(previous) &&
        previous->pc + previous->size == flow->rseq_entry.value && previous->pc != abort->value)
        fault(checker, CHECK_RSEQ_ROLLBACK, previous,
              "aborts a restartable sequence, but its committing store at 0x%" PRIx64
              " is still there",
              previous->pc);
    flow->in_rseq = false;
    flow->may_lack_accesses = true;
}

static void enter_handler(struct checker *checker, const struct record *event)
{
    struct flow *flow = checker->flow;
    if (flow->in_rseq && event->size == MARKER_KERNEL_EVENT && !is_branch(&flow->previous))
        fault(checker, CHECK_RSEQ_SIGNAL, &flow->rseq_entry,
              "takes a signal inside a restartable sequence, with no abort marker");
    struct context context = { *event, flow->in_context };
    if (!flow_check_event(checker, event))
        context.event.value = 0; /* so that the return is not checked against a wrong PC */

    if (flow->contexts.count == MAX_CONTEXTS)
        memmove(flow->contexts.items, flow->contexts.items + 1,
                --flow->contexts.count * sizeof *flow->contexts.items);
    VECTOR_PUSH(&flow->contexts, context);
    flow->in_context = (struct instr){ 0 };
    checker_push_call(checker, 0);
}

static void require_own_context(struct checker *checker, enum check check,
                                const struct region *region)
{
    if (is_set(&region->start) && checker->flow->contexts.count <= region->context_depth)
        fault(checker, check, &region->start,
              "returns from a handler inside kernel code that did not enter one");
}

static void leave_handler(struct checker *checker, const struct record *marker)
{
    struct flow *flow = checker->flow;
    require_own_context(checker, CHECK_KTRACE_BALANCED, &checker->call_region);
    require_own_context(checker, CHECK_SWITCH_BALANCED, &checker->switch_region);
    /* If no context was saved, tracing began inside a handler. */
    flow->left = flow->contexts.count > 0 ? flow->contexts.items[--flow->contexts.count]
                                          : (struct context){ 0 };
    flow->in_context = flow->left.interrupted;
    bool from_hardware = marker->size == MARKER_HARDWARE_RETURN;
    if (is_set(&flow->left.event) &&
        from_hardware != (flow->left.event.size == MARKER_HARDWARE_EVENT))
        fault(checker, CHECK_CONTEXT_KIND, &flow->left.event,
              "returns from %s, but entered the handler for %s",
              from_hardware ? "an interrupt" : "a signal",
              from_hardware ? "a signal" : "an interrupt");
}

static void check_hardware(struct checker *checker, const struct record *marker)
{
    if (!shard_has(checker->shard, FILE_WHOLE_SYSTEM))
        fault(checker, CHECK_HARDWARE_FILETYPE, NULL,
              "has a hardware transfer marker, but its file type does not say whole-system");
    if (marker->size == MARKER_HARDWARE_RETURN)
        checker->hardware_depth = sat_sub(checker->hardware_depth, 1);
    else if (++checker->hardware_depth == MAX_HARDWARE_DEPTH)
        fault(checker, CHECK_HARDWARE_DEPTH, NULL,
              "is %d interrupts deep, so return markers are probably missing", MAX_HARDWARE_DEPTH);
}

static void check_transfer(struct checker *checker, const struct record *marker,
                           bool completes_abort)
{
    struct flow *flow = checker->flow;
    if (is_marker_in(marker, KIND(HARDWARE_EVENT) | KIND(HARDWARE_RETURN)))
        check_hardware(checker, marker);
    if (marker->value == 0)
        fault(checker, CHECK_XFER_VALUE, NULL, "has a kernel transfer marker with no PC in it");
    if (is_marker_in(marker, KINDS_RETURN))
        leave_handler(checker, marker);
    else if (!completes_abort) /* an abort jumps to its handler, and never returns */
        enter_handler(checker, marker);
    flow->transfer = *marker;
    flow->may_lack_accesses = true; /* the instruction may have faulted before its accesses */
}

void signals_check_marker(struct checker *checker, const struct record *marker)
{
    struct flow *flow = checker->flow;
    bool follows_abort = record_is_marker(&flow->history[0], MARKER_RSEQ_ABORT);
    bool completes_abort = follows_abort && marker->size == MARKER_KERNEL_EVENT;
    if (follows_abort && !completes_abort)
        fault(checker, CHECK_RSEQ_ABORT_THEN_EVENT, &flow->history[0],
              "has an rseq abort marker that no kernel event marker follows");
    if (is_marker_in(marker, KINDS_EVENT | KINDS_RETURN)) {
        check_transfer(checker, marker, completes_abort);
    } else if (marker->size == MARKER_RSEQ_ABORT) {
        check_rseq_abort(checker, marker);
    } else if (marker->size == MARKER_RSEQ_ENTRY) {
        flow->rseq_entry = *marker;
        flow->rseq_start = 0;
        flow->in_rseq = true;
    }
    if (!is_marker_in(marker, KIND(TIMESTAMP) | KIND(CPU_ID)))
        flow->follows_rseq_abort = completes_abort;
}
