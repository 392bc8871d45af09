/* Records in words. */
#ifndef WEFT_DRMEMTRACE_DESCRIBE_H
#define WEFT_DRMEMTRACE_DESCRIBE_H

#include "weft/format.h"

const char *describe_type(const struct record *record);
struct sentence describe_record(const struct trace *trace, uint32_t stream,
                                const struct record *record);

/* For one whose disassembly is at hand. */
struct sentence describe_instruction(const struct record *record, const char *code);

/* All that the text of a data record has besides numbers, in small letters. */
extern const char describe_data_words[];

/* Its Linux name on the trace's architecture, else "system call N". */
struct word describe_syscall(const struct trace *trace, uint32_t stream, uint32_t number);

#endif
