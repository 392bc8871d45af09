/* A small language for traces, in which a test says only what matters to it:
 *
 *     thread 7  at 100 0  run 5  at 200 1  syscall 202  exit  schedules
 *
 * script.c has the table of words. Numbers may be negative or hexadecimal. */
#pragma once

#include "plan.h"

struct plan script_plan(const char *script);
