/* Tells whether an event happened in an interrupt, and in which: by the event's flags, and by the
 * tracepoints that mark the start and the end of a handler. */
#ifndef WEFT_KERNEL_INTERRUPTS_H
#define WEFT_KERNEL_INTERRUPTS_H

#include "event.h"
#include "weft/base/strings.h"

/* Which edge a tracepoint of this name, without its system, marks. */
enum handler_edge interrupt_edge_named(const char *tracepoint);

/* The context that the `common_flags` field of a tracepoint states. */
enum event_context interrupt_context(uint64_t common_flags);

/* The name of a softirq, such as "NET_RX", by its vector number. */
struct str64 interrupt_softirq_name(uint64_t vector);

/* Sets `handler`, and an entry's `subject_name`, from a tracepoint's name and its printed fields.
 * It leaves the events of other tracepoints as they are. */
void interrupt_read_text(const char *tracepoint, const char *fields, struct strings *strings,
                         struct kernel_event *event);

/* An interrupt's level, and its name in the string pool or 0. */
struct interrupt {
    enum event_context context;
    uint32_t name;
};

/* Its name, or else its level's: "hardirq", "softirq" or "NMI". */
struct str64 interrupt_name(struct interrupt interrupt, const struct strings *strings);

/* The handlers that a cpu has entered and not left. An exit may be missing from a capture, so a
 * handler also ends at any event that cannot lie within it. Zeroed, there are none. */
struct open_handlers {
    struct open_handler {
        bool is_open;
        uint32_t name;
        uint64_t since;
    } hardirq, softirq;
};

/* Takes each record of the cpu. */
void open_handlers_take(struct open_handlers *handlers, const struct kernel_event *event);

/* What the cpu was executing at the record that was taken last. */
struct interrupt open_handlers_innermost(const struct open_handlers *handlers,
                                         const struct kernel_event *event);

#endif
