/* What the files of this layer share: a trace's modules, and the search for their files.
 *
 * `symbols.lock` is never held while a file is read. `module.loading` is held while that module's
 * symbols are, and the caches in debug_info.c and cfi.c have a lock each. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "symbol_table.h"
#include "weft/base/map.h"
#include "weft/symbols/binary.h"

/* Why a module has no names. Where there are several reasons, the note gives the last of these. */
enum absence {
    ABSENCE_NONE,
    ABSENCE_MISSING,
    ABSENCE_UNCONFIRMED, /* the recording has nothing to check a file against */
    ABSENCE_MALFORMED,
    ABSENCE_MISMATCH,
};

struct problem {
    enum absence absence;
    struct str512 cause; /* "bin/ledger has another build id"; may be empty */
};

/* A file that has been verified. It is opened again only while it has this stamp. */
struct found_file {
    char *path; /* NULL if there is none */
    struct file_stamp stamp;
};

struct module {
    struct symbols *symbols;
    struct module_info info;
    const char *name;

    pthread_mutex_t loading;
    _Atomic(struct symbol_table *) table; /* NULL until the search has ended */
    struct found_file binary, debug_file; /* set before `table` */
    atomic_bool has_names;

    enum absence absence; /* this and `cause` are under `symbols.lock` */
    const char *cause;
};

struct symbols {
    char *trace_path;
    struct names directories; /* from --symbols */
    char *kallsyms_path;      /* from --kallsyms, or NULL */

    pthread_mutex_t lock;
    struct map interned; /* char *, by hash */
    struct map by_path;  /* struct module *, by hash */
    VECTOR(struct module *) modules;
};

/* Returns a module's symbols, which it reads on first need; or NULL if it has no names. */
struct symbol_table *module_table(struct module *module);

/* Returns the offset whose function and line a frame has, or UNKNOWN. */
static inline uint64_t frame_lookup_offset(const struct frame *frame)
{
    if (!frame->module || frame->offset == UNKNOWN)
        return UNKNOWN;
    return frame->offset - frame->is_return_address;
}

/* Returns NULL if there is no file, or it has changed. */
struct binary *found_file_open(const struct found_file *found);

/* Keeps the reason that says more. Returns false. */
bool problem_set(struct problem *problem, enum absence absence, const char *format, ...)
    PRINTF_LIKE(3, 4);

/* search.c */

struct str512 build_id_text(const struct build_id *id);

/* Returns true if a file's build id is the recorded one, which perf may have cut or padded. */
bool build_id_matches(const struct build_id *recorded, const struct build_id *actual);

/* Returns the trace's directory, and the two above it. */
struct names search_near_trace(const struct symbols *symbols);

/* Returns perf's build-id cache, or NULL. The caller frees it. */
char *search_perf_cache(void);

struct binary *search_binary(const struct module *module, struct problem *problem);

/* Returns a binary's separate debug file, or NULL. */
struct binary *search_debug_file(const struct module *module, const struct binary *binary);

/* Returns the file that dwz made for the DWARF that `debug_file` shares with others, or NULL. */
struct binary *search_alt_file(const struct module *module, const struct binary *debug_file,
                               const char *name, const struct build_id *id);

/* elf_symbols.c */

/* Adds all that a binary and its debug file, which may be NULL, say about its symbols. */
void elf_symbols_read(struct symbol_table *table, enum module_kind kind,
                      const struct binary *binary, const struct binary *debug_file);

/* Where the symbols of a binary go. */
struct elf_symbols {
    struct symbol_table *table;
    enum module_kind kind;
    const struct binary *binary;
};

/* Adds a symbol whose start and end are the binary's addresses. */
void elf_symbols_add(const struct elf_symbols *to, const char *name, size_t length,
                     struct table_symbol symbol);
