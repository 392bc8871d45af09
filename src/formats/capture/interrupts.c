#include "interrupts.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "weft/memory.h"

/* Each has the tracepoints NAME_entry and NAME_exit. All but the first two are x86's vectors and
 * Arm's IPIs, which bypass irq_handler_entry. */
static const char *const handlers[] = {
    "softirq",       "irq_handler",
    "local_timer",   "reschedule",
    "call_function", "call_function_single",
    "irq_work",      "x86_platform_ipi",
    "thermal_apic",  "threshold_apic",
    "error_apic",    "deferred_error_apic",
    "spurious_apic", "ipi",
};

enum handler_edge interrupt_edge_named(const char *tracepoint)
{
    const char *suffix = strrchr(tracepoint, '_');
    bool is_entry = suffix && strcmp(suffix, "_entry") == 0;
    if (!is_entry && (!suffix || strcmp(suffix, "_exit") != 0))
        return HANDLER_NONE;
    size_t length = (size_t)(suffix - tracepoint);
    for (size_t i = 0; i < LENGTH(handlers); i++) {
        if (strlen(handlers[i]) != length || strncmp(handlers[i], tracepoint, length) != 0)
            continue;
        if (i == 0)
            return is_entry ? HANDLER_SOFTIRQ_ENTRY : HANDLER_SOFTIRQ_EXIT;
        return is_entry ? HANDLER_HARDIRQ_ENTRY : HANDLER_HARDIRQ_EXIT;
    }
    return HANDLER_NONE;
}

enum event_context interrupt_context_of_flags(uint64_t common_flags)
{
    enum {
        FLAG_HARDIRQ = 0x08,
        FLAG_SOFTIRQ = 0x10,
        FLAG_NMI = 0x40, /* it meant something else before Linux 4.6, but an NMI is a hardirq too */
    };
    if (common_flags & FLAG_HARDIRQ)
        return common_flags & FLAG_NMI ? CONTEXT_NMI : CONTEXT_HARDIRQ;
    return common_flags & FLAG_SOFTIRQ ? CONTEXT_SOFTIRQ : CONTEXT_TASK;
}

struct word interrupt_softirq_name(uint64_t vector)
{
    static const char *const names[] = { "HI",       "TIMER",   "NET_TX", "NET_RX",  "BLOCK",
                                         "IRQ_POLL", "TASKLET", "SCHED",  "HRTIMER", "RCU" };
    return vector < LENGTH(names) ? text_word("%s", names[vector])
                                  : text_word("softirq %" PRIu64, vector);
}

void interrupt_read_text(const char *tracepoint, const char *fields, struct lexicon *lexicon,
                         struct kernel_event *event)
{
    event->handler = (uint8_t)interrupt_edge_named(tracepoint);
    if (event->handler != HANDLER_SOFTIRQ_ENTRY && event->handler != HANDLER_HARDIRQ_ENTRY)
        return;
    const char *name = strstr(fields, "name=");
    const char *vector = strstr(fields, "vec=");
    if (event->handler == HANDLER_SOFTIRQ_ENTRY && vector)
        event->subject_name = lexicon_number(
            lexicon, interrupt_softirq_name(strtoull(vector + strlen("vec="), NULL, 10)).text,
            SIZE_MAX);
    else if (name)
        event->subject_name = lexicon_number(lexicon, name + strlen("name="), SIZE_MAX);
    else
        event->subject_name =
            lexicon_number(lexicon, tracepoint, strlen(tracepoint) - strlen("_entry"));
}
