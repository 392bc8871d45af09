/* Checks the kernel code of system calls and context switches, and files of templates for it. */
#include "checker_state.h"

enum {
    SWITCH_TYPES = 2, /* thread switches and process switches */
    DEFAULT_TEMPLATE = 0x0fffffff,
};

#define KINDS_SYSCALL_DETAIL                                                                  \
    (KIND(FUNC_ARG) | KIND(MAYBE_BLOCKING) | KIND(DIRECT_SWITCH) | KIND(SYSCALL_UNSCHEDULE) | \
     KIND(SYSCALL_SCHEDULE) | KIND(SYSCALL_TIMEOUT))

/* Returns false after a gap or a change of thread, when the previous record is unknown. */
static bool has_history(const struct checker *checker)
{
    return is_set(&checker->flow->previous.record) ||
           (!checker->damaged && !shard_has(checker->shard, FILE_CORE_SHARDED));
}

void kernel_check_instruction(struct checker *checker, const struct instr *instruction)
{
    struct flow *flow = checker->flow;
    if (flow->must_exit)
        fault(checker, CHECK_EXIT_AFTER_ZERO, NULL,
              "runs on after kernel code that branched to 0, where only its exit may follow");
    bool in_call = is_set(&checker->call_region.start);
    flow->must_exit = in_call && type_in(instruction->record.type, TYPES_INDIRECT) &&
                      instruction->record.value == 0 && !in_reconstructed_code(checker);
    if (in_call)
        return;
    if (flow->expects_kernel_trace)
        fault(checker, CHECK_KTRACE_PRESENT, &flow->syscall,
              "has no kernel code for system call %" PRIu64
              ", although its file type says that every call has some",
              flow->syscall.value);
    flow->expects_kernel_trace = false;
    flow->was_traced = false;
}

static void check_number(struct checker *checker, const struct record *marker)
{
    const struct record *syscall = &checker->flow->syscall;
    if (is_set(syscall) && (uint32_t)syscall->value != (uint32_t)marker->value)
        fault(checker, CHECK_KTRACE_NUMBER, syscall,
              "has kernel code for system call %" PRIu64 ", but made call %" PRIu64, marker->value,
              syscall->value);
}

static void open_region(struct checker *checker, struct region *region, enum check nested,
                        const struct record *start)
{
    struct flow *flow = checker->flow;
    if (is_set(&region->start))
        fault(checker, nested, &region->start,
              "starts kernel code inside kernel code of the same kind");
    *region = (struct region){ *start, flow->contexts.count };
    flow->kernel_exit = (struct instr){ 0 };
}

struct region_checks {
    enum check paired, balanced, ends_indirect;
};

/* Returns false if the region was not open. */
static bool close_region(struct checker *checker, struct region *region,
                         struct region_checks checks)
{
    struct flow *flow = checker->flow;
    const struct record *last = &flow->previous.record;
    if (!is_set(&region->start)) {
        if (!checker->damaged)
            fault(checker, checks.paired, NULL, "ends kernel code that it never started");
        return false;
    }
    if (flow->contexts.count > region->context_depth)
        fault(checker, checks.balanced, &flow->contexts.items[flow->contexts.count - 1].event,
              "ends kernel code while still in a handler that it entered");
    if (is_set(last) && !type_in(last->type, TYPES_INDIRECT))
        fault(checker, checks.ends_indirect, last,
              "ends kernel code with the instruction at 0x%" PRIx64
              ", which is not an indirect branch",
              last->pc);
    data_check_complete(checker);
    flow->may_lack_accesses = true;
    if (!in_reconstructed_code(checker))
        flow->kernel_exit = flow->previous;
    *region = (struct region){ 0 };
    return true;
}

static void start_call(struct checker *checker, const struct record *marker)
{
    struct flow *flow = checker->flow;
    const struct instr *previous = &flow->previous;
    if (!shard_has(checker->shard, FILE_KERNEL_SYSCALLS | FILE_KERNEL_INSTR_ONLY | FILE_TEMPLATES |
                                       FILE_WHOLE_SYSTEM))
        fault(checker, CHECK_KTRACE_FILETYPE, NULL,
              "has kernel code, but its file type says that it has none");
    open_region(checker, &checker->call_region, CHECK_KTRACE_NESTED, marker);
    if (flow->was_traced)
        fault(checker, CHECK_KTRACE_ONCE, &flow->syscall,
              "has kernel code for a second call with no user instruction between");
    if (!flow->follows_syscall_marker && has_history(checker))
        fault(checker, CHECK_KTRACE_AFTER_SYSCALL, &flow->history[0],
              "starts a call's kernel code with no system call marker before it");
    if (!shard_has(checker->shard, FILE_KERNEL_INSTR_ONLY))
        check_number(checker, marker);
    if (previous->info.flags & INSTR_DECODED && !(previous->info.flags & INSTR_SYSCALL))
        fault(checker, CHECK_KTRACE_AFTER_INSTR, &previous->record,
              "starts a call's kernel code after the instruction at 0x%" PRIx64
              ", which is not a system call",
              previous->record.pc);
    flow->before_kernel = *previous;
    checker->has_default_template |= marker->value == DEFAULT_TEMPLATE;
}

static void end_call(struct checker *checker, const struct record *marker)
{
    struct flow *flow = checker->flow;
    if (close_region(checker, &checker->call_region,
                     (struct region_checks){ CHECK_KTRACE_PAIRED, CHECK_KTRACE_BALANCED,
                                             CHECK_KTRACE_ENDS_INDIRECT }))
        flow->previous = flow->in_context = flow->before_kernel;
    check_number(checker, marker);
    flow->expects_kernel_trace = false;
    flow->was_traced = true;
}

static void start_switch(struct checker *checker, const struct record *marker)
{
    open_region(checker, &checker->switch_region, CHECK_SWITCH_NESTED, marker);
    if (marker->value < 1 || marker->value > SWITCH_TYPES)
        fault(checker, CHECK_SWITCH_TYPE, NULL,
              "has a context switch of type %" PRIu64 ", where 1 and 2 are the only ones",
              marker->value);
    else
        checker->switch_types_seen |= marker->value;
}

static void end_switch(struct checker *checker)
{
    if (close_region(checker, &checker->switch_region,
                     (struct region_checks){ CHECK_SWITCH_PAIRED, CHECK_SWITCH_BALANCED,
                                             CHECK_SWITCH_ENDS_INDIRECT }))
        checker->flow->in_context = (struct instr){ 0 };
}

static void check_marker(struct checker *checker, const struct record *marker)
{
    struct flow *flow = checker->flow;
    bool is_function_argument = marker->size == MARKER_FUNC_ARG &&
                                flow->function.value < shard_first_syscall_function(checker->shard);
    if (is_marker_in(marker, KINDS_SYSCALL_DETAIL) && flow->was_traced && !is_function_argument)
        fault(checker, CHECK_SYSCALL_ARGS_BEFORE_TRACE, &flow->syscall,
              "has a marker about its system call after that call's kernel code");
    if (marker->size == MARKER_SYSCALL_TRACE_START)
        start_call(checker, marker);
    else if (marker->size == MARKER_SYSCALL_TRACE_END)
        end_call(checker, marker);
    else if (marker->size == MARKER_SWITCH_START)
        start_switch(checker, marker);
    else if (marker->size == MARKER_SWITCH_END)
        end_switch(checker);
    flow->expects_kernel_trace |= marker->size == MARKER_SYSCALL;
    if (!is_marker_in(marker, KINDS_SYSCALL_DETAIL | KIND(FUNC_ID)))
        flow->follows_syscall_marker = marker->size == MARKER_SYSCALL;
}

void kernel_check_record(struct checker *checker, const struct record *record)
{
    if (checker->expects_switch_trace && record_is_marker(record, MARKER_SWITCH_START))
        checker->is_satisfied[CHECK_SWITCH_PRESENT] = true;
    else if (checker->expects_switch_trace)
        fault(checker, CHECK_SWITCH_PRESENT, NULL,
              "comes onto its core without the kernel code of a context switch");
    checker->expects_switch_trace = false;
    if (record->type == TYPE_MARKER)
        check_marker(checker, record);
}

void kernel_check_templates(struct checker *checker)
{
    bool has_calls = checker->markers_seen & KIND(SYSCALL_TRACE_START);
    bool has_switches = checker->markers_seen & KIND(SWITCH_START);
    if (has_calls == has_switches)
        fault(checker, CHECK_TEMPLATE_ONE_KIND, NULL,
              "has templates for %s system calls %s context switches",
              has_calls ? "both" : "neither", has_calls ? "and" : "nor");
    else if (has_calls && !checker->has_default_template)
        fault(checker, CHECK_TEMPLATE_DEFAULT, NULL,
              "has no default template, which is the one for call 0x%x", DEFAULT_TEMPLATE);
    else if (has_switches && checker->switch_types_seen != (1 | 2))
        fault(checker, CHECK_TEMPLATE_SWITCHES, NULL,
              "has a template for only one of the two types of context switch");
}
