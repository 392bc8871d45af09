/* Recognises the known reasons for a divergence. Private to src/diff. */
#ifndef WEFT_REPLAY_CAUSE_H
#define WEFT_REPLAY_CAUSE_H

#include "pieces.h"

/* True for the one instruction that DynamoRIO's replay takes along early at a switch. */
bool piece_is_shifted(const struct diff *diff, const struct piece *piece);

enum cause cause_of_placement(const struct diff *diff, const struct piece *piece);

/* The side that is a serial_schedule, or NULL. */
const struct schedule *diff_serial_side(const struct diff *diff);

/* True if damage to the recording may be all that it shows. */
bool verdict_is_clouded(const struct diff *diff, const struct divergence *divergence);

/* True if it is work that one side lacks, and that side's files are damaged. */
bool verdict_is_lost_work(const struct diff *diff, const struct divergence *divergence);

/* True if a replay as traced has no stream for the cpu on which the other side has the work. */
bool verdict_lacks_file(const struct diff *diff, const struct divergence *divergence,
                        enum side side);

/* Sets the fault, and takes back a cause that cannot be the replayer's. */
void verdict_judge(const struct diff *diff, struct divergence *divergence);

/* The last instruction after `from` that is sure to get the same verdict as the first. */
uint64_t verdict_holds_until(const struct diff *diff, int64_t tid, uint64_t from);

#endif
