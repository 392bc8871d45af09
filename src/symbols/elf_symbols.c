/* Reads a binary's symbol tables. */
#include "module.h"
#include "sections.h"

void elf_symbols_add(const struct elf_symbols *to, const char *name, size_t length,
                     struct table_symbol symbol)
{
    uint64_t size = symbol.end - symbol.start;
    symbol.start = binary_offset(to->binary, to->kind, symbol.start);
    symbol.end = sat_add(symbol.start, size);
    symbol_table_add(to->table, name, length, symbol);
}

/* These mark where code and data start on Arm and RISC-V ("$x", "$t.1"), or are an assembler's own.
 */
static bool is_marker(const char *name, unsigned type)
{
    return *name == '\0' || (*name == '$' && type == STT_NOTYPE) || text_starts_with(name, ".L");
}

/* `lists_all` is true if the table has every function, so that one ends where the next starts. */
static void add_symbol(const struct elf_symbols *to, const GElf_Sym *symbol, const char *name,
                       const GElf_Shdr *section, bool lists_all)
{
    unsigned type = GELF_ST_TYPE(symbol->st_info);
    unsigned binding = GELF_ST_BIND(symbol->st_info);
    bool is_code = type == STT_FUNC || type == STT_GNU_IFUNC;
    uint64_t start = symbol->st_value;
    if (is_code && to->binary->machine == EM_ARM)
        start &= ~UINT64_C(1); /* the bit that means Thumb */
    is_code |= type == STT_NOTYPE && section->sh_flags & SHF_EXECINSTR;
    if (!is_code && ((type != STT_OBJECT && type != STT_NOTYPE) || symbol->st_size == 0))
        return;
    if (!(section->sh_flags & SHF_ALLOC) || start - section->sh_addr >= section->sh_size ||
        is_marker(name, type))
        return;

    uint64_t end = sat_add(section->sh_addr, section->sh_size);
    if (symbol->st_size > 0 || !lists_all)
        end = min_u64(end, sat_add(start, max_u64(symbol->st_size, 1)));
    elf_symbols_add(to, name, strcspn(name + 1, "@") + 1, /* without its version */
                    (struct table_symbol){ .start = start,
                                           .end = end,
                                           .rank = binding == STB_LOCAL  ? RANK_LOCAL
                                                   : binding == STB_WEAK ? RANK_WEAK
                                                                         : RANK_GLOBAL,
                                           .is_function = is_code,
                                           .is_sizeless = symbol->st_size == 0 });
}

/* Returns true if a table has local functions, which `strip --discard-all` removes. */
static bool has_local_functions(Elf_Data *data)
{
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(data, i, &symbol); i++)
        if (symbol.st_info == GELF_ST_INFO(STB_LOCAL, STT_FUNC))
            return true;
    return false;
}

/* Adds the symbols in a file's table of one type. Returns false if it has none. */
static bool add_table(const struct elf_symbols *to, const struct binary *file, GElf_Word type)
{
    GElf_Shdr header;
    Elf_Scn *table = NULL;
    while ((table = elf_nextscn(file->elf, table)))
        if (gelf_getshdr(table, &header) && header.sh_type == type)
            break;
    Elf_Data *data = table ? elf_getdata(table, NULL) : NULL;
    if (!data)
        return false;
    GElf_Shdr unused;
    bool lists_all = type == SHT_SYMTAB &&
                     (has_local_functions(data) || !binary_section(file, ".dynsym", &unused));
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
        const char *name = elf_strptr(file->elf, header.sh_link, symbol.st_name);
        GElf_Shdr section;
        if (name && symbol.st_shndx != SHN_UNDEF && symbol.st_shndx < SHN_LORESERVE &&
            gelf_getshdr(elf_getscn(file->elf, symbol.st_shndx), &section))
            add_symbol(to, &symbol, name, &section, lists_all);
    }
    return true;
}

void elf_symbols_read(struct symbol_table *table, enum module_kind kind,
                      const struct binary *binary, const struct binary *debug_file)
{
    struct elf_symbols to = { table, kind, binary };
    /* The dynamic symbols come first, so that they win a tie with or without the others. */
    add_table(&to, binary, SHT_DYNSYM);
    if (!debug_file || !add_table(&to, debug_file, SHT_SYMTAB))
        add_table(&to, binary, SHT_SYMTAB);
}
