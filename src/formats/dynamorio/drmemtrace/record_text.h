/* Records in words. */
#ifndef WEFT_DRMEMTRACE_RECORD_TEXT_H
#define WEFT_DRMEMTRACE_RECORD_TEXT_H

#include "../../importer.h"

struct str512 describe_record(const struct trace *trace, uint32_t stream,
                              const struct record *record);

/* For one whose disassembly is at hand. */
struct str512 describe_instruction(const struct record *record, const char *code);

/* All that the text of a data record has besides numbers, in small letters. */
extern const char describe_data_words[];

/* Its Linux name on the trace's architecture, else "system call N". */
struct str64 describe_syscall(const struct trace *trace, uint32_t stream, uint32_t number);

#endif
