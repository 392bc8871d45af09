/* The symbols of one module, by offset. One thread adds them and finishes the table. After that any
 * thread may look them up, without a lock. */
#pragma once

#include "weft/symbols/symbols.h"

/* Which of several symbols at one offset names it: the first in this order. */
enum symbol_rank {
    RANK_GLOBAL,
    RANK_WEAK,
    RANK_LOCAL,
    RANK_NAMELESS, /* a function that only the unwind tables know */
};

struct table_symbol {
    uint64_t start, end;
    _Atomic(const char *) shown; /* the demangled name, once it has been asked for */
    uint32_t name;               /* an offset into the table's names */
    uint8_t rank;                /* enum symbol_rank */
    bool is_function;
    bool is_sizeless; /* so `end` is only a bound, and the next symbol ends it earlier */
};

struct symbol_table {
    VECTOR(struct table_symbol) symbols; /* by start, and among aliases the best first */
    VECTOR(char) names;

    /* The offsets from 0 on, cut into ranges that each belong to one symbol or to none. */
    VECTOR(uint64_t) starts;
    VECTOR(uint32_t) owners; /* 1 + an index into `symbols`, or 0 */
};

struct symbol_table *symbol_table_new(void);
void symbol_table_free(struct symbol_table *table);

void symbol_table_add(struct symbol_table *table, const char *name, size_t length,
                      struct table_symbol symbol);

/* Returns the name, not demangled, that the symbols added so far give to an offset at which one
 * starts; or NULL. It reads the whole table, and the name lasts until the next is added. */
const char *symbol_table_name_so_far(const struct symbol_table *table, uint64_t offset);

void symbol_table_finish(struct symbol_table *table);

/* Returns the range around an offset, and sets `origin` to the start of its symbol. The two starts
 * differ after a symbol that is nested in another. Names are interned in `symbols`. */
struct symbol symbol_table_at(struct symbol_table *table, struct symbols *symbols, uint64_t offset,
                              uint64_t *origin);

void symbol_table_find(struct symbol_table *table, struct symbols *symbols, const char *name,
                       struct symbol_list *found);

/* Appends copies of the demangled names that start with a prefix. */
void symbol_table_complete(const struct symbol_table *table, const char *prefix,
                           struct names *names);
