/* Reads the kernel's counters for each cpu's buffer, which a trace.dat keeps as the text of
 * tracefs' "stats" files. */
#include <stdlib.h>
#include <string.h>

#include "dat_layout.h"

uint64_t dat_number_after(const char *text, const char *label)
{
    const char *at = text ? strstr(text, label) : NULL;
    return at ? min_u64(strtoull(at + strlen(label), NULL, 10), UNKNOWN - 1) : 0;
}

void dat_layout_add_statistics(struct dat_layout *layout, const char *text)
{
    static const char heading[] = "\nBuffer: ";
    if (text_starts_with(text, heading)) {
        const char *name = text + strlen(heading);
        layout->statistics_instance = str64_printf("%.*s", (int)strcspn(name, "\n"), name);
    }
    if (!strstr(text, "CPU: ") || layout->statistics.count == DAT_MAX_CPU_BUFFERS)
        return;
    VECTOR_PUSH(&layout->statistics,
                (struct dat_statistics){
                    .instance = layout->statistics_instance,
                    .cpu = (int32_t)min_u64(dat_number_after(text, "CPU: "), INT32_MAX),
                    .overwritten = dat_number_after(text, "\noverrun:"),
                    .dropped = sat_add(dat_number_after(text, "\ndropped events:"),
                                       dat_number_after(text, "\ncommit overrun:")),
                    .read = dat_number_after(text, "\nread events:"),
                    .unread = dat_number_after(text, "\nentries:"),
                    .oldest_seconds = dat_number_after(text, "\noldest event ts:"),
                    .now_seconds = dat_number_after(text, "\nnow ts:"),
                });
}
