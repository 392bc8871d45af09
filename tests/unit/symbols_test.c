/* Symbol tables and PLT entries, in ELF files for several machines that are written here. */
#include <fcntl.h>
#include <gelf.h>
#include <pthread.h>
#include <unistd.h>

#include "support.h"
#include "weft/symbols/binary.h"

enum {
    PLT = 0x1000,
    TEXT = 0x2000,
    TEXT_BYTES = 0x100,
    MAX_SYMBOLS = 24,
};

enum section {
    SECTION_PLT = 1,
    SECTION_TEXT,
    SECTION_SYMBOLS,
    SECTION_RELOCATIONS,
    SECTION_STRINGS,
};

struct test_symbol {
    char name[16];
    uint64_t value, size;
    unsigned char binding, type;
};

/* A file with a .text, and a .plt whose one relocation names "puts". */
struct test_elf {
    uint16_t machine;
    unsigned char class, byte_order;
    uint32_t plt[8];
    uint64_t slot;
    struct test_symbol symbols[MAX_SYMBOLS];
};

struct elf_writer {
    Elf *elf;
    char strings[1024];
    size_t strings_size;
    uint64_t contents[SECTION_STRINGS][128];
};

static GElf_Word add_string(struct elf_writer *writer, const char *text)
{
    size_t at = writer->strings_size;
    memcpy(writer->strings + at, text, strlen(text) + 1);
    writer->strings_size += strlen(text) + 1;
    return (GElf_Word)at;
}

static Elf_Data *add_section(struct elf_writer *writer, const char *name, GElf_Shdr header,
                             Elf_Type type, size_t count)
{
    Elf_Scn *section = elf_newscn(writer->elf);
    Elf_Data *data = elf_newdata(section);
    data->d_buf = writer->contents[elf_ndxscn(section) - 1];
    data->d_type = type;
    data->d_size = gelf_fsize(writer->elf, type, count, EV_CURRENT);
    data->d_align = 8;
    header.sh_name = add_string(writer, name);
    header.sh_flags = header.sh_addr > 0 ? SHF_ALLOC | SHF_EXECINSTR : SHF_ALLOC;
    gelf_update_shdr(section, &header);
    return data;
}

static void add_sections(struct elf_writer *writer, const struct test_elf *test)
{
    add_string(writer, "");
    Elf_Data *data =
        add_section(writer, ".plt", (GElf_Shdr){ .sh_type = SHT_PROGBITS, .sh_addr = PLT },
                    ELF_T_WORD, LENGTH(test->plt));
    memcpy(data->d_buf, test->plt, sizeof test->plt);
    add_section(writer, ".text", (GElf_Shdr){ .sh_type = SHT_PROGBITS, .sh_addr = TEXT },
                ELF_T_BYTE, TEXT_BYTES);
    data = add_section(writer, ".symtab",
                       (GElf_Shdr){ .sh_type = SHT_SYMTAB, .sh_link = SECTION_STRINGS }, ELF_T_SYM,
                       2 + MAX_SYMBOLS);
    gelf_update_sym(data, 1, &(GElf_Sym){ .st_name = add_string(writer, "puts") });
    for (int i = 0; i < MAX_SYMBOLS; i++) {
        const struct test_symbol *symbol = &test->symbols[i];
        gelf_update_sym(
            data, 2 + i,
            &(GElf_Sym){ .st_name = add_string(writer, symbol->name),
                         .st_info = (unsigned char)GELF_ST_INFO(symbol->binding, symbol->type),
                         .st_shndx = SECTION_TEXT,
                         .st_value = symbol->value,
                         .st_size = symbol->size });
    }
    data = add_section(writer, ".rel.plt",
                       (GElf_Shdr){ .sh_type = SHT_REL, .sh_link = SECTION_SYMBOLS }, ELF_T_REL, 1);
    gelf_update_rel(data, 0, &(GElf_Rel){ test->slot, GELF_R_INFO(1, 0) });
    data = add_section(writer, ".strtab", (GElf_Shdr){ .sh_type = SHT_STRTAB }, ELF_T_BYTE,
                       sizeof writer->strings);
    data->d_buf = writer->strings;
}

static bool accept_any(void *context, const struct binary *binary, struct str512 *cause)
{
    (void)context;
    (void)cause;
    return binary->segments.count > 0;
}

static struct module *write_module(struct symbols *symbols, const struct test_elf *test)
{
    const char *path = scratch_path();
    int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    elf_version(EV_CURRENT);
    struct elf_writer writer = { .elf = elf_begin(file, ELF_C_WRITE, NULL) };
    GElf_Ehdr header = { .e_ident = { [EI_DATA] = test->byte_order },
                         .e_type = ET_DYN,
                         .e_machine = test->machine,
                         .e_version = EV_CURRENT,
                         .e_shstrndx = SECTION_STRINGS };
    gelf_newehdr(writer.elf, test->class);
    gelf_update_ehdr(writer.elf, &header);
    gelf_newphdr(writer.elf, 1);
    gelf_update_phdr(writer.elf, 0,
                     &(GElf_Phdr){ .p_type = PT_LOAD, .p_memsz = 2 * (uint64_t)TEXT });
    add_sections(&writer, test);
    assert_true(elf_update(writer.elf, ELF_C_WRITE) > 0);
    elf_end(writer.elf);
    close(file);
    return symbols_add_module(symbols, &(struct module_info){ .path = path, .verify = accept_any });
}

static struct str64 describe(struct module *module, uint64_t offset)
{
    struct symbol symbol = module_symbol_at(module, offset);
    return str64_printf("%s %x-%x", symbol.name ? symbol.name : "?", (unsigned)symbol.start,
                        (unsigned)symbol.end);
}

TEST(plt_entries_are_named_on_each_machine)
{
    static const struct {
        uint16_t machine;
        unsigned char class;
        uint32_t plt[8];
        uint64_t slot;
        const char *entry;
    } cases[] = {
        /* jmp *0x2000(%rip); push; and the same after endbr64, with bnd */
        { EM_X86_64, ELFCLASS64, { 0x200025ff, 0x00680000 }, 0x3006, "puts@plt 1000-1010" },
        { EM_X86_64, ELFCLASS64, { 0xfa1e0ff3, 0x0025fff2, 0x20 }, 0x300b, "puts@plt 1000-1010" },
        /* jmp *0x3000; nop */
        { EM_386, ELFCLASS32, { 0x300025ff, 0x90660000 }, 0x3000, "puts@plt 1000-1008" },
        /* adrp x16, 0x3000; ldr x17, [x16, 0x18]; add; br; and the same after bti c */
        { EM_AARCH64,
          ELFCLASS64,
          { 0xd0000010, 0xf9400e11, 0x91006210, 0xd61f0220 },
          0x3018,
          "puts@plt 1000-1010" },
        { EM_AARCH64,
          ELFCLASS64,
          { 0xd503245f, 0xd0000010, 0xf9400e11, 0x91006210, 0xd61f0220 },
          0x3018,
          "puts@plt 1000-1014" },
        /* add ip, pc, 0; add ip, ip, 0x2000; ldr pc, [ip, 4]!; and the same after Thumb's bx pc */
        { EM_ARM,
          ELFCLASS32,
          { 0xe28fc600, 0xe28cca02, 0xe5bcf004 },
          0x300c,
          "puts@plt 1000-100c" },
        { EM_ARM,
          ELFCLASS32,
          { 0x46c04778, 0xe28fc600, 0xe28cca02, 0xe5bcf004 },
          0x3010,
          "puts@plt 1000-1010" },
    };
    struct symbols *symbols = symbols_new("-");
    for (size_t i = 0; i < LENGTH(cases); i++) {
        struct test_elf test = { .machine = cases[i].machine,
                                 .class = cases[i].class,
                                 .byte_order = ELFDATA2LSB,
                                 .slot = cases[i].slot };
        memcpy(test.plt, cases[i].plt, sizeof test.plt);
        assert_string_equal(describe(write_module(symbols, &test), PLT + 4).text, cases[i].entry);
    }
    symbols_free(symbols);
}

TEST(thumb_bits_mapping_symbols_and_labels_do_not_move_names)
{
    struct test_elf test = { .machine = EM_ARM,
                             .class = ELFCLASS32,
                             .byte_order = ELFDATA2MSB,
                             .symbols = {
                                 { "$t", 0x2000, 0, STB_LOCAL, STT_NOTYPE },
                                 { "thumb", 0x2001, 0x10, STB_GLOBAL, STT_FUNC },
                                 { "loop", 0x2004, 0, STB_LOCAL, STT_NOTYPE },
                                 { "$d.1", 0x2010, 0, STB_LOCAL, STT_NOTYPE },
                                 { "sizeless", 0x2020, 0, STB_GLOBAL, STT_FUNC },
                                 { "last@@V2", 0x2040, 0, STB_GLOBAL, STT_FUNC },
                             } };
    struct symbols *symbols = symbols_new("-");
    struct module *module = write_module(symbols, &test);
    assert_string_equal(describe(module, 0x2008).text, "thumb 2000-2010");
    assert_string_equal(describe(module, 0x2010).text, "? 2010-2020");
    assert_string_equal(describe(module, 0x2030).text, "sizeless 2020-2040");
    assert_string_equal(describe(module, 0x2040).text, "last 2040-2100");
    assert_null(symbols_note(symbols));

    module_withdraw(module, "its code differs");
    assert_null(module_symbol_at(module, 0x2008).name);
    assert_int_equal(symbols_withdrawals(symbols), 1);
    char *note = symbols_note(symbols);
    assert_contains(note, "its code differs");
    free(note);
    symbols_free(symbols);
}

TEST(the_choice_among_aliases_follows_perf)
{
    struct test_elf test = { .machine = EM_X86_64,
                             .class = ELFCLASS64,
                             .byte_order = ELFDATA2LSB,
                             .symbols = {
                                 { "local", 0x2000, 8, STB_LOCAL, STT_FUNC },
                                 { "__weak", 0x2000, 8, STB_WEAK, STT_FUNC },
                                 { "weak", 0x2010, 8, STB_WEAK, STT_FUNC },
                                 { "__global", 0x2010, 8, STB_GLOBAL, STT_FUNC },
                                 { "__libc_malloc", 0x2020, 8, STB_GLOBAL, STT_FUNC },
                                 { "ma", 0x2020, 8, STB_GLOBAL, STT_FUNC },
                                 { "malloc", 0x2020, 8, STB_GLOBAL, STT_FUNC },
                                 { "sizeless_alias", 0x2020, 0, STB_GLOBAL, STT_FUNC },
                             } };
    struct symbols *symbols = symbols_new("-");
    struct module *module = write_module(symbols, &test);
    assert_string_equal(module_symbol_at(module, 0x2000).name, "__weak");
    assert_string_equal(module_symbol_at(module, 0x2010).name, "__global");
    assert_string_equal(describe(module, 0x2020).text, "malloc 2020-2028");
    struct symbol_list found = { 0 };
    module_find_symbols(module, "__libc_malloc", &found);
    assert_int_equal(found.count, 1);
    assert_ptr_equal(found.items[0].name, symbols_intern(symbols, "malloc"));
    free(found.items);
    symbols_free(symbols);
}

TEST(an_offset_belongs_to_the_latest_symbol_that_contains_it)
{
    unsigned seed = 1;
    struct symbols *symbols = symbols_new("-");
    for (int round = 0; round < 40; round++) {
        struct test_elf test = { .machine = EM_X86_64,
                                 .class = ELFCLASS64,
                                 .byte_order = ELFDATA2LSB };
        for (unsigned i = 0; i < MAX_SYMBOLS; i++) {
            test.symbols[i] =
                (struct test_symbol){ "", TEXT + i * 8 + (unsigned)rand_r(&seed) % 8,
                                      1 + (unsigned)rand_r(&seed) % (i % 4 > 0 ? 9 : 60),
                                      STB_GLOBAL, STT_FUNC };
            text_format(test.symbols[i].name, sizeof test.symbols[i].name, "f%u", i);
        }
        struct module *module = write_module(symbols, &test);
        for (uint64_t offset = TEXT - 1; offset <= TEXT + TEXT_BYTES; offset++) {
            struct frame naive = { .module = module, .offset = offset };
            struct frame frame = naive;
            for (const struct test_symbol *at = test.symbols; at < test.symbols + MAX_SYMBOLS; at++)
                if (offset - at->value < at->size)
                    naive = (struct frame){ .function = at->name,
                                            .function_offset = offset - at->value };
            frame_add_function(&frame);
            assert_string_equal(frame_text(&frame).text, frame_text(&naive).text);
        }
    }
    symbols_free(symbols);
}

TEST(names_are_demangled_without_parameters_hashes_or_versions)
{
    static const char *const cases[][2] = {
        { "_ZN2ns1K1fEi", "ns::K::f" },
        { "_Znwm@plt", "operator new@plt" },
        { "_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write" },
        { "_RNvNtCs1234_7mycrate3foo3bar", "mycrate::foo::bar" },
        { "memcpy@@GLIBC_2.14", "memcpy" },
        { "_Zbroken", "_Zbroken" },
    };
    struct symbols *symbols = symbols_new("-");
    for (size_t i = 0; i < LENGTH(cases); i++)
        assert_string_equal(symbols_function_name(symbols, cases[i][0]), cases[i][1]);

    /* Each type is a pair of the one before, so the whole name would take gigabytes. */
    struct str512 doubling = { "_Z1fI1pIiiE" };
    for (const char *digit = "123456789ABCDEFGHIJKLMNOPQRSTUV"; *digit; digit++)
        str512_append(&doubling, "S0_IS%c_S%c_E", *digit, *digit);
    str512_append(&doubling, "Evv");
    assert_contains(symbols_function_name(symbols, doubling.text), ELLIPSIS);
    symbols_free(symbols);
}

struct asker {
    struct symbols *symbols;
    struct frames frames;
    char *note;
};

/* Asks for the return address just past the end of `descend`, and for a module that is missing. */
static void *ask_for_lines(void *context)
{
    struct asker *asker = context;
    struct module_info info = { .path = "/gone/ledger", .verify = accept_any };
    struct frame frame = { .module = symbols_add_module(asker->symbols, &info),
                           .is_return_address = true };
    struct symbol_list found = { 0 };
    module_find_symbols(frame.module, "descend", &found);
    frame.offset = found.count > 0 ? found.items[0].end : UNKNOWN;
    free(found.items);
    frames_add_with_lines(&asker->frames, frame);
    info.path = "/gone/missing";
    module_has_binary(symbols_add_module(asker->symbols, &info));
    asker->note = symbols_note(asker->symbols);
    return NULL;
}

TEST(threads_share_modules_names_and_lines)
{
    struct symbols *symbols = symbols_new("samples/ledger");
    struct asker askers[4] = { 0 };
    pthread_t threads[LENGTH(askers)];
    for (size_t i = 0; i < LENGTH(askers); i++) {
        askers[i].symbols = symbols;
        assert_int_equal(pthread_create(&threads[i], NULL, ask_for_lines, &askers[i]), 0);
    }
    for (size_t i = 0; i < LENGTH(askers); i++) {
        pthread_join(threads[i], NULL);
        assert_ptr_equal(VECTOR_LAST(&askers[i].frames).function,
                         symbols_intern(symbols, "descend"));
        assert_string_equal(VECTOR_LAST(&askers[i].frames).file, "ledger.c");
        assert_contains(askers[i].note, "no names for missing (missing)");
        free(askers[i].frames.items);
        free(askers[i].note);
    }
    assert_int_equal(symbols_module_count(symbols), 2);
    symbols_free(symbols);
}

TEST(an_offered_kallsyms_gives_the_first_alias_as_ftrace_does)
{
    static const char text[] = "c0001000 T default_idle\nc0001000 T __cpuidle_text_start";
    struct symbols *symbols = symbols_new("-");
    symbols_offer_kallsyms(symbols, text, strlen(text));
    struct module_info kernel = { .kind = MODULE_KERNEL, .path = "[kernel]" };
    assert_string_equal(describe(symbols_add_module(symbols, &kernel), 0xc0001004).text,
                        "default_idle c0001000-c0002000");
    symbols_free(symbols);
}
