/* The text of a drmemtrace's records. */
#pragma once

#include "../../importer.h"
#include "shard.h"

struct describer {
    const struct trace *trace;
    uint32_t stream;
    bool adds_names; /* to addresses, for which it may read binaries */
};

struct str512 describe_record(struct describer describer, const struct record *record);

/* Appends " <descend+0x1a>" or " <libc.so.6+0x2724a>" for an address in a module. */
void describe_address_name(struct str512 *text, struct describer describer, uint64_t address);

struct disassembly {
    struct str512 text;
    uint64_t address; /* that an operand stands for, or UNKNOWN */
};

struct str512 describe_instruction(struct describer describer, const struct record *record,
                                   const struct disassembly *code);

/* Every word that the text of a data record can have, in lower case, but for its address's name. */
extern const char describe_data_words[];

/* These return a system call's Linux name on the trace's architecture. For an unknown call the
 * first returns nothing, and the second "system call N". */
struct str64 syscall_name(const struct shard *shard, uint64_t number);
struct str64 describe_syscall(const struct trace *trace, uint32_t stream, uint32_t number);
