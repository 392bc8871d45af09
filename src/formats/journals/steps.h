/* What the formats of journals share. */
#ifndef WEFT_JOURNALS_STEPS_H
#define WEFT_JOURNALS_STEPS_H

#include "weft/format.h"
#include "weft/journal.h"

/* Where a stream's steps go: into a journal, or else into the index of the file opened alone. There
 * they are shown on their own clock. */
struct sink {
    const struct trace *trace;
    struct journal *journal;
    struct index *index;
    struct findings findings;
};

/* False if the scan is called off. */
bool sink_take(struct sink *sink, const struct step *step);
void sink_finish(struct sink *sink, uint32_t stream, uint64_t records);

#endif
