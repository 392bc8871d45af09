/* Tells what kind of interrupt woke a thread: by the handler's name, or else by the kernel's
 * functions in the stacks. */
#include "private.h"

#define IPI_HANDLERS                                                                            \
    "reschedule Rescheduling resched call_function Function callfunc ipi IPI irq_work irqwork " \
    "x86_platform_ipi"
/* These come from no device, or their level is all that is known. */
#define OTHER_HANDLERS                                                                            \
    "RCU SCHED softirq hardirq NMI interrupt irq_handler thermal_apic threshold_apic error_apic " \
    "deferred_error_apic spurious_apic"

/* The timer's own interrupt entry is not among these, since any softirq can run at its end. */
#define TIMER_FUNCTIONS \
    "hrtimer_wakeup process_timeout __hrtimer_run_queues __run_hrtimer call_timer_fn"
#define COMPLETION_FUNCTIONS                                                                      \
    "bio_endio blk_update_request blk_mq_end_request blk_mq_end_request_batch blk_complete_reqs " \
    "blk_done_softirq"
#define IPI_FUNCTIONS "sched_ttwu_pending scheduler_ipi"

/* Beyond these, a stack is that of whatever was interrupted. */
#define INTERRUPT_ENTRIES                                                                        \
    "__do_softirq handle_softirqs __handle_irq_event_percpu handle_irq_event hrtimer_interrupt " \
    "__flush_smp_call_function_queue flush_smp_call_function_queue irq_work_run"

#define SLEEP_FUNCTIONS "do_nanosleep hrtimer_nanosleep msleep usleep_range_state"
#define IO_FUNCTIONS "io_schedule io_schedule_timeout"

static enum wake_source source_by_name(const char *name)
{
    if (!name || text_is_one_of(name, OTHER_HANDLERS) || text_starts_with(name, "softirq "))
        return SOURCE_UNKNOWN;
    if (interrupt_is_timer(name))
        return SOURCE_TIMER;
    return text_starts_with_one_of(name, IPI_HANDLERS) ? SOURCE_IPI : SOURCE_DEVICE;
}

/* Returns the innermost function at a record that is one of some names, or "". */
static const char *find_function(struct stack_source source, struct location location,
                                 const char *names)
{
    const char *found = "";
    struct call_stack stack = { 0 };
    if (source.stacks && location.record != UNKNOWN)
        stacks_at(source.stacks, source.query, &location, &stack);
    for (size_t i = 0; i < stack.frames.count && !*found && !stack.is_stale; i++) {
        const char *function = stack.frames.items[i].frame.function;
        found = function && text_is_one_of(function, names) ? function : "";
    }
    call_stack_clear(&stack);
    return found;
}

bool waker_stack_is_in_interrupt(struct stack_source source, const struct wait *wait)
{
    return *find_function(source, wait_waker(wait), TIMER_FUNCTIONS " " INTERRUPT_ENTRIES);
}

enum wake_source wake_source_of(struct stack_source source, const struct wait *wait)
{
    enum wake_source named = source_by_name(wait_interrupt(source.query->snapshot, wait));
    if (named == SOURCE_TIMER || named == SOURCE_DEVICE)
        return named;
    const char *function = find_function(source, wait_waker(wait),
                                         TIMER_FUNCTIONS " " COMPLETION_FUNCTIONS " " IPI_FUNCTIONS
                                                         " " INTERRUPT_ENTRIES);
    if (*function && text_is_one_of(function, TIMER_FUNCTIONS))
        return SOURCE_TIMER;
    if (*function && text_is_one_of(function, COMPLETION_FUNCTIONS))
        return SOURCE_DEVICE;
    if (named == SOURCE_IPI || (*function && text_is_one_of(function, IPI_FUNCTIONS)))
        return SOURCE_IPI;
    /* No other interrupt ends such a sleep. */
    return *find_function(source, wait_start(wait), SLEEP_FUNCTIONS) ? SOURCE_TIMER
                                                                     : SOURCE_UNKNOWN;
}

bool wait_is_for_io(struct stack_source source, const struct wait *wait)
{
    return wait->flags & WAIT_IOWAIT || *find_function(source, wait_start(wait), IO_FUNCTIONS);
}
