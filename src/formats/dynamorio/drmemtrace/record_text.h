/* The text of a drmemtrace's records. */
#pragma once

#include "../../importer.h"

struct str512 describe_record(const struct trace *trace, uint32_t stream,
                              const struct record *record);

/* Returns the text of an instruction whose disassembly is `code`. */
struct str512 describe_instruction(const struct record *record, const char *code);

/* Every word that the text of a data record can have, in lower case. */
extern const char describe_data_words[];

/* Returns a system call's Linux name on the trace's architecture, or else "system call N". */
struct str64 describe_syscall(const struct trace *trace, uint32_t stream, uint32_t number);
