/* Shortens a record's text and its function, for the Records pane. */
#pragma once

#include "weft/model/reader.h"

/* Returns "descend+0x1a" in so many cells, which are at least four. The offset gives way first, and
 * then the name's start, since that is a C++ name's namespace. */
struct str512 function_text(const struct frame *frame, int cells);

/* Returns a record's text without its pc, and an instruction's as only its disassembly. */
struct str512 text_without_pc(const struct decoded_record *decoded);

/* Replaces each "0x401000 <main>" by "main", in place. */
void drop_named_addresses(char *text);
