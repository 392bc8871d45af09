/* Makes a drmemtrace's waits from its system calls. */
#pragma once

#include "weft/model/snapshot.h"

/* Fills the waits table of a complete snapshot that has its threads, and their sums of sleep. */
void call_waits_add(struct snapshot *snapshot);
