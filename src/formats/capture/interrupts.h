/* Recognises the tracepoints that mark the start and the end of an interrupt handler. */
#ifndef WEFT_CAPTURE_INTERRUPTS_H
#define WEFT_CAPTURE_INTERRUPTS_H

#include "event.h"
#include "lexicon.h"

/* Which edge a tracepoint of this name, without its system, marks. */
enum handler_edge interrupt_edge_named(const char *tracepoint);

/* The context that the `common_flags` field of a tracepoint states. */
enum event_context interrupt_context_of_flags(uint64_t common_flags);

/* The name of a softirq, such as "NET_RX", by its vector number. */
struct word interrupt_softirq_name(uint64_t vector);

/* Sets `handler`, and an entry's `subject_name`, from a tracepoint's name and its printed fields.
 * It leaves the events of other tracepoints as they are. */
void interrupt_read_text(const char *tracepoint, const char *fields, struct lexicon *lexicon,
                         struct kernel_event *event);

#endif
