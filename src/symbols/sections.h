/* The sections of a binary, for the code that reads them with libelf. */
#pragma once

#include <gelf.h>

#include "weft/symbols/binary.h"

/* Returns the first section of this name that has bytes in the file, or NULL. */
Elf_Scn *binary_section(const struct binary *binary, const char *name, GElf_Shdr *header);

/* Returns the bytes of that section, or NULL. They last as long as the binary. */
Elf_Data *binary_section_data(const struct binary *binary, const char *name, GElf_Shdr *header);

/* Returns a section's name, which is empty if it cannot be read. */
const char *binary_section_name(const struct binary *binary, const GElf_Shdr *header);

bool binary_has_dwarf(const struct binary *binary);
