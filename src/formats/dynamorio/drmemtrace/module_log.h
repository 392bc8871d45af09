/* Parses modules.log, in which DynamoRIO lists each segment that the program had mapped.
 *
 *     Module Table: version 5, count 25
 *     Columns: id, containing_id, start, end, entry, offset, preferred_base, (custom fields), path
 *       4,   4, 0x7f3b815fa000, 0x7f3b815fb000, 0x7f3b815fb1e0, 00000000, 0x0, v#1,0, /opt/ledger
 *
 * The columns differ between versions and systems, so they are taken from the second line. The
 * custom field is "v#1,SIZE," and SIZE bytes of the segment, and then whatever a client adds. */
#pragma once

#include "weft/base/error.h"
#include "weft/base/number.h"

/* One segment, or before version 4 perhaps several. */
struct module_row {
    uint64_t id;
    size_t first_row;     /* the index of its module's lowest row, which may be its own */
    uint64_t start, end;  /* the addresses [start, end) */
    uint64_t entry;       /* the address of its module's entry point */
    uint64_t file_offset; /* or UNKNOWN */
    char *path;
    const char *contents; /* old recorders keep the vdso's bytes */
    size_t contents_size;
};

struct module_log {
    VECTOR(struct module_row) rows;
    char *bytes;          /* the file */
    struct error problem; /* the first, or empty. The rows that could be read are still there */
};

void module_log_read(struct module_log *log, const char *path);
void module_log_clear(struct module_log *log);
