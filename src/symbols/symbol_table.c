/* Sorts a module's symbols, chooses among aliases, and cuts the offsets into ranges. */
#include "symbol_table.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "demangle.h"

struct symbol_table *symbol_table_new(void)
{
    return memory_zeroed(1, sizeof(struct symbol_table));
}

void symbol_table_free(struct symbol_table *table)
{
    if (!table)
        return;
    free(table->symbols.items);
    free(table->names.items);
    free(table->starts.items);
    free(table->owners.items);
    free(table);
}

void symbol_table_add(struct symbol_table *table, const char *name, size_t length,
                      struct table_symbol symbol)
{
    enum {
        MAX_SYMBOLS = 1 << 23,
        MAX_NAME_BYTES = 1 << 30
    };
    size_t used = table->names.count + length + 1;
    if (symbol.end <= symbol.start || used > MAX_NAME_BYTES || table->symbols.count == MAX_SYMBOLS)
        return;
    symbol.name = (uint32_t)table->names.count;
    VECTOR_APPEND(&table->names, name, length);
    VECTOR_PUSH(&table->names, '\0');
    VECTOR_PUSH(&table->symbols, symbol);
}

/* Among aliases this is perf's choice, except that a weak symbol goes before a local one. So a
 * function has the same name with and without its library's debug file. */
static int compare_symbols(const void *left, const void *right, void *names)
{
    const struct table_symbol *a = left;
    const struct table_symbol *b = right;
    ORDER_BY(a->start, b->start);
    ORDER_BY(a->rank == RANK_NAMELESS, b->rank == RANK_NAMELESS);
    ORDER_BY(a->is_sizeless, b->is_sizeless);
    ORDER_BY(a->rank, b->rank);
    const char *a_name = (const char *)names + a->name;
    const char *b_name = (const char *)names + b->name;
    ORDER_BY(strspn(a_name, "_"), strspn(b_name, "_"));
    ORDER_BY(strlen(b_name), strlen(a_name));
    ORDER_BY(a->name, b->name);
    return 0;
}

const char *symbol_table_name_so_far(const struct symbol_table *table, uint64_t offset)
{
    const struct table_symbol *best = NULL;
    for (size_t i = 0; i < table->symbols.count; i++) {
        const struct table_symbol *symbol = &table->symbols.items[i];
        if (symbol->start == offset && symbol->rank != RANK_NAMELESS &&
            (!best || compare_symbols(symbol, best, table->names.items) < 0))
            best = symbol;
    }
    return best ? table->names.items + best->name : NULL;
}

static void start_range(struct symbol_table *table, uint64_t start, uint32_t owner)
{
    if (table->starts.count > 0 && VECTOR_LAST(&table->starts) == start) {
        VECTOR_LAST(&table->owners) = owner;
        return;
    }
    VECTOR_PUSH(&table->starts, start);
    VECTOR_PUSH(&table->owners, owner);
}

/* The symbols that contain the offset which has been reached, innermost last. */
struct nesting {
    uint32_t *items; /* as in `owners` */
    size_t count, capacity;
};

static struct table_symbol *innermost(struct symbol_table *table, const struct nesting *nesting)
{
    return nesting->count > 0 ? &table->symbols.items[VECTOR_LAST(nesting) - 1] : NULL;
}

static void end_symbols_up_to(struct symbol_table *table, struct nesting *nesting, uint64_t offset)
{
    while (nesting->count > 0 && innermost(table, nesting)->end <= offset) {
        uint64_t end = innermost(table, nesting)->end;
        while (nesting->count > 0 && innermost(table, nesting)->end <= end)
            nesting->count--;
        start_range(table, end, nesting->count > 0 ? VECTOR_LAST(nesting) : 0);
    }
}

/* Gives a symbol without a size that of an alias, or else ends it where the next one starts. */
static void settle_end(struct table_symbol *symbols, size_t count, size_t index)
{
    struct table_symbol *symbol = &symbols[index];
    size_t next = index + 1;
    for (; next < count && symbols[next].start == symbol->start; next++)
        if (!symbols[next].is_sizeless) {
            symbol->end = symbols[next].end;
            return;
        }
    if (next < count)
        symbol->end = min_u64(symbol->end, symbols[next].start);
}

/* Returns true if a symbol adds nothing to the aliases that the table ends with. */
static bool is_redundant(const struct symbol_table *table, const struct table_symbol *symbol,
                         const char *name)
{
    enum {
        MAX_COMPARED = 16
    };
    size_t count = table->symbols.count;
    for (size_t i = count; i-- > 0 && count - i <= MAX_COMPARED;) {
        const struct table_symbol *alias = &table->symbols.items[i];
        if (alias->start != symbol->start)
            break;
        if (symbol->rank == RANK_NAMELESS ? !alias->is_sizeless
                                          : strcmp(table->names.items + alias->name, name) == 0)
            return true;
    }
    return false;
}

/* Sorts the symbols. Most are in two or three of a binary's tables, and are kept only once. */
static void sort_symbols(struct symbol_table *table)
{
    char *names = table->names.items;
    size_t count = table->symbols.count;
    if (count == 0)
        return;
    qsort_r(table->symbols.items, count, sizeof *table->symbols.items, compare_symbols, names);
    table->symbols.count = table->names.count = table->names.capacity = 0;
    table->names.items = NULL;
    for (size_t i = 0; i < count; i++) {
        const struct table_symbol *symbol = &table->symbols.items[i];
        const char *name = names + symbol->name;
        if (!is_redundant(table, symbol, name))
            symbol_table_add(table, name, strlen(name), *symbol);
    }
    free(names);
    table->names.capacity = table->names.count;
    table->names.items = memory_resize(table->names.items, table->names.count, 1);
    table->symbols.capacity = table->symbols.count;
    table->symbols.items =
        memory_resize(table->symbols.items, table->symbols.count, sizeof *table->symbols.items);
}

void symbol_table_finish(struct symbol_table *table)
{
    sort_symbols(table);
    struct table_symbol *symbols = table->symbols.items;
    size_t count = table->symbols.count;
    struct nesting nesting = { 0 };
    start_range(table, 0, 0);
    for (size_t i = 0; i < count; i++) {
        struct table_symbol *symbol = &symbols[i];
        if (i > 0 && symbol->start == symbols[i - 1].start) {
            symbol->end = symbols[i - 1].end;
            continue;
        }
        end_symbols_up_to(table, &nesting, symbol->start);
        if (symbol->is_sizeless)
            settle_end(symbols, count, i);
        const struct table_symbol *outer = innermost(table, &nesting);
        if (outer && symbol->is_sizeless)
            symbol->end = min_u64(symbol->end, outer->end);
        /* A label or an unwind entry inside a named function is a part of that function. */
        if (outer && outer->rank != RANK_NAMELESS &&
            (symbol->is_sizeless || symbol->rank == RANK_NAMELESS))
            continue;
        VECTOR_PUSH(&nesting, (uint32_t)i + 1);
        start_range(table, symbol->start, (uint32_t)i + 1);
    }
    end_symbols_up_to(table, &nesting, UNKNOWN);
    free(nesting.items);
}

static const char *shown_name(const struct symbol_table *table, struct symbols *symbols,
                              struct table_symbol *symbol)
{
    const char *name = atomic_load_explicit(&symbol->shown, memory_order_acquire);
    if (name || symbol->rank == RANK_NAMELESS)
        return name;
    struct demangled buffer;
    name = symbols_intern(symbols, demangle(table->names.items + symbol->name, &buffer));
    atomic_store_explicit(&symbol->shown, name, memory_order_release);
    return name;
}

struct symbol symbol_table_at(struct symbol_table *table, struct symbols *symbols, uint64_t offset,
                              uint64_t *origin)
{
    const uint64_t *starts = table->starts.items;
    size_t index = 0;
    for (size_t count = table->starts.count; count > 1; count -= count / 2)
        index += starts[index + count / 2] <= offset ? count / 2 : 0;
    struct symbol range = { .start = starts[index],
                            .end = index + 1 < table->starts.count ? starts[index + 1] : UNKNOWN };
    *origin = range.start;
    if (table->owners.items[index] > 0) {
        struct table_symbol *symbol = &table->symbols.items[table->owners.items[index] - 1];
        range.name = shown_name(table, symbols, symbol);
        range.is_function = symbol->is_function;
        *origin = symbol->start;
    }
    return range;
}

/* Returns true if the rest of a name is nothing, or only says which copy of a function it is:
 * ".cold", "<int>" or "[abi:cxx11]". */
static bool is_variant_suffix(const char *rest)
{
    if (text_starts_with(rest, "[abi:") && strchr(rest, ']'))
        rest = strchr(rest, ']') + 1;
    if (text_starts_with(rest, "::<")) /* in Rust */
        rest += 2;
    for (int depth = 0; *rest == '<' || (depth > 0 && *rest); rest++)
        depth += (*rest == '<') - (*rest == '>');
    return *rest == '\0' || (*rest == '.' && !strchr(rest, '@'));
}

bool symbol_is_named(const char *whole, const char *name)
{
    size_t length = strlen(name);
    int depth = 0; /* within template arguments */
    for (const char *at = whole; *at; at++) {
        bool starts_part = at == whole || (depth == 0 && at[-1] == ':');
        if (starts_part && strncmp(at, name, length) == 0 && is_variant_suffix(at + length))
            return true;
        depth += (*at == '<') - (*at == '>');
    }
    return false;
}

void symbol_table_find(struct symbol_table *table, struct symbols *symbols, const char *name,
                       struct symbol_list *found)
{
    struct demangled buffer;
    struct table_symbol *best = NULL; /* of the aliases at the current offset */
    const struct table_symbol *listed = NULL;
    for (size_t i = 0; i < table->symbols.count && *name; i++) {
        struct table_symbol *symbol = &table->symbols.items[i];
        const char *raw = table->names.items + symbol->name;
        if (!best || best->start != symbol->start)
            best = symbol;
        if (best == listed ||
            (strcmp(raw, name) != 0 && !symbol_is_named(demangle(raw, &buffer), name)))
            continue;
        VECTOR_PUSH(found, (struct symbol){ shown_name(table, symbols, best), best->start,
                                            best->end, best->is_function });
        listed = best;
    }
}

void symbol_table_complete(const struct symbol_table *table, const char *prefix,
                           struct names *names)
{
    struct demangled buffer;
    for (size_t i = 0; i < table->symbols.count; i++) {
        const char *name = demangle(table->names.items + table->symbols.items[i].name, &buffer);
        if (*name && text_starts_with(name, prefix))
            VECTOR_PUSH(names, memory_string(name));
    }
}
