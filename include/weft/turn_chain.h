/* How the PCs link a thread's turns in the survey of a replay. */
#ifndef WEFT_TURN_CHAIN_H
#define WEFT_TURN_CHAIN_H

#include "weft/survey.h"

/* A slice of the survey as the index has it, with the PCs of its turn so far. */
struct slice turn_chain_slice(const struct survey *survey, const struct slice *slice);

/* The row of a thread's first slice after work that the files lack, or UNKNOWN. From there on its
 * instructions cannot be numbered. */
uint64_t turn_chain_find_break(const struct survey *survey, const struct thread *thread);

#endif
