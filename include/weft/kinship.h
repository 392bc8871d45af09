/* Whether another account is of the same recording, so that its instructions can be lined up. */
#ifndef WEFT_KINSHIP_H
#define WEFT_KINSHIP_H

#include "weft/schedule.h"

/* For another trace or a replay's core files. Both surveys must be complete. */
bool kinship_of_surveys(const struct survey *recording, const struct survey *other);

/* True if one of two traces starts within the other, so that they number instructions differently.
 */
bool kinship_is_shifted(const struct survey *a, const struct survey *b);

/* For a schedule file or a journal, which tell less. */
bool kinship_of_schedule(const struct survey *recording, const struct schedule *schedule);

/* The lowest tid that it runs and the recording lacks, or NO_ID. */
int64_t kinship_first_stranger(const struct survey *recording, const struct schedule *schedule);

#endif
