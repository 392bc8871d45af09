/* Feeds bytes to the parsers through the real commands. tests/fuzz/scene.sh prepares the directory.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Exits if there is no such target. */
void target_choose(const char *name);

/* Unless it is to be thorough, the size picks one of the target's commands. */
void target_feed(const uint8_t *bytes, size_t size, bool is_thorough);
