/* libdw reads the rules for an address, and this file applies them to a sample's registers and its
 * copy of the stack. libdwfl would need a session for each address space, and may ask debuginfod.
 *
 * Unwinding stops where there are no rules, since a guess from a frame pointer may skip a caller.
 */
#include "unwind.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <pthread.h>
#include <stdlib.h>

#include "weft/symbols/binary.h"

enum {
    OPEN_BINARIES = 32,
    CACHED_RULES = 1024, /* for each of those */
    MAX_OPERANDS = 16,
};

const struct architecture *architecture_named(const char *machine, bool is_64_bit)
{
    static const struct architecture x86_64 = {
        8, 17, 7, 16, UINT64_MAX, { 0, 3, 2, 1, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23, 8 }
    };
    static const struct architecture x86 = {
        4, 9, 4, 8, UINT32_MAX, { 0, 2, 3, 1, 7, 6, 4, 5, 8 }
    };
    static const struct architecture aarch64 = {
        8, 33, 31, 32, UINT64_MAX >> 16, { 0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10,
                                           11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21,
                                           22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32 }
    };
    if (text_is_one_of(machine, "x86_64 i386 i486 i586 i686"))
        return is_64_bit ? &x86_64 : &x86;
    return is_64_bit && text_is_one_of(machine, "aarch64 arm64") ? &aarch64 : NULL;
}

/* A module's call frame information. */
struct open_binary {
    struct module *module;
    struct binary *binary;     /* or NULL */
    Dwarf_CFI *eh_frame;       /* or NULL */
    struct binary *debug_file; /* or NULL */
    Dwarf *dwarf;              /* for .debug_frame, once an address has needed that */
    bool has_tried_dwarf;
    struct cached_rules {
        uint64_t offset;
        Dwarf_Frame *rules;
    } cache[CACHED_RULES];
};

struct unwinder {
    pthread_mutex_t lock;
    struct open_binary *open[OPEN_BINARIES]; /* most recent first; NULL in unused slots */
};

struct unwinder *unwinder_new(void)
{
    struct unwinder *unwinder = memory_zeroed(1, sizeof *unwinder);
    pthread_mutex_init(&unwinder->lock, NULL);
    return unwinder;
}

static void close_binary(struct open_binary *open)
{
    if (!open)
        return;
    for (size_t i = 0; i < CACHED_RULES; i++)
        free(open->cache[i].rules);
    dwarf_cfi_end(open->eh_frame);
    dwarf_end(open->dwarf);
    binary_close(open->debug_file);
    binary_close(open->binary);
    free(open);
}

void unwinder_free(struct unwinder *unwinder)
{
    for (size_t i = 0; i < OPEN_BINARIES; i++)
        close_binary(unwinder->open[i]);
    pthread_mutex_destroy(&unwinder->lock);
    free(unwinder);
}

static struct open_binary *open_binary(struct unwinder *unwinder, struct module *module)
{
    size_t slot = 0;
    while (slot + 1 < OPEN_BINARIES && unwinder->open[slot] &&
           unwinder->open[slot]->module != module)
        slot++;
    struct open_binary *open = unwinder->open[slot];
    if (!open || open->module != module) {
        close_binary(open);
        open = memory_zeroed(1, sizeof *open);
        open->module = module;
        open->binary = module_open_binary(module);
        open->eh_frame = open->binary ? dwarf_getcfi_elf(open->binary->elf) : NULL;
    }
    for (; slot > 0; slot--)
        unwinder->open[slot] = unwinder->open[slot - 1];
    return unwinder->open[0] = open;
}

static bool has_debug_frame(const struct binary *binary)
{
    return binary && (binary_has_section(binary, ".debug_frame") ||
                      binary_has_section(binary, ".zdebug_frame"));
}

/* libdw reads all of a file's DWARF at once, so that waits until .debug_frame is needed. */
static Dwarf_CFI *debug_frame(struct open_binary *open)
{
    if (!open->has_tried_dwarf) {
        const struct binary *holder = open->binary;
        if (!has_debug_frame(holder))
            holder = open->debug_file = module_open_debug_file(open->module);
        if (has_debug_frame(holder))
            open->dwarf = dwarf_begin_elf(holder->elf, DWARF_C_READ, NULL);
    }
    open->has_tried_dwarf = true;
    return dwarf_getcfi(open->dwarf);
}

/* Returns the rules at an offset of a binary, or NULL. They last until the next call. */
static Dwarf_Frame *find_rules(struct open_binary *open, uint64_t offset)
{
    struct cached_rules *cached = &open->cache[offset % CACHED_RULES];
    if (cached->rules && cached->offset == offset)
        return cached->rules;
    uint64_t address = binary_address(open->binary, MODULE_FROM_FILE, offset);
    Dwarf_Frame *rules = NULL;
    if (address == UNKNOWN || (dwarf_cfi_addrframe(open->eh_frame, address, &rules) != 0 &&
                               dwarf_cfi_addrframe(debug_frame(open), address, &rules) != 0))
        return NULL;
    free(cached->rules);
    *cached = (struct cached_rules){ offset, rules };
    return rules;
}

/* A frame's registers, and the memory that was recorded. */
struct state {
    struct user_registers registers;
    const unsigned char *stack;
    uint64_t stack_start;
    uint64_t cfa;
    bool is_past_copy; /* the latest read has missed the copy of the stack */
};

static bool read_word(struct state *state, uint64_t address, uint64_t *value)
{
    unsigned size = state->registers.architecture->word_bytes;
    uint64_t at = address - state->stack_start;
    state->is_past_copy = sat_add(at, size) > state->registers.stack_bytes;
    if (!state->is_past_copy)
        *value = little_endian(state->stack + at, size);
    return !state->is_past_copy;
}

static bool read_register(const struct state *state, uint64_t number, uint64_t *value)
{
    if (number >= MAX_REGISTERS || !(state->registers.known >> number & 1))
        return false;
    *value = state->registers.values[number];
    return true;
}

/* Computes an operation that has no operands on the stack. */
static bool compute_operand(const struct state *state, const Dwarf_Op *op, uint64_t *value)
{
    uint64_t base = 0;
    if (op->atom == DW_OP_call_frame_cfa)
        *value = state->cfa;
    else if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31)
        *value = op->atom - (unsigned)DW_OP_lit0;
    else if (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts)
        *value = op->number;
    else if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31 &&
             read_register(state, op->atom - (unsigned)DW_OP_breg0, &base))
        *value = base + op->number;
    else if (op->atom == DW_OP_bregx && read_register(state, op->number, &base))
        *value = base + op->number2;
    else
        return false;
    return true;
}

static bool compute_binary(uint8_t atom, uint64_t *left, uint64_t right)
{
    switch (atom) {
    case DW_OP_plus:
        *left += right;
        return true;
    case DW_OP_minus:
        *left -= right;
        return true;
    case DW_OP_mul:
        *left *= right;
        return true;
    case DW_OP_and:
        *left &= right;
        return true;
    case DW_OP_shl:
        *left = right < 64 ? *left << right : 0;
        return true;
    case DW_OP_ge:
        *left = (int64_t)*left >= (int64_t)right;
        return true;
    case DW_OP_drop:
        return true;
    default:
        return false;
    }
}

/* Evaluates an expression of those operations that compilers, PLTs and signal trampolines use. */
static bool evaluate(struct state *state, const Dwarf_Op *ops, size_t count, uint64_t *result)
{
    uint64_t operands[MAX_OPERANDS];
    size_t depth = 0;
    for (size_t i = 0; i < count; i++) {
        const Dwarf_Op *op = &ops[i];
        if (depth < MAX_OPERANDS && compute_operand(state, op, &operands[depth]))
            depth++;
        else if (depth > 0 && op->atom == DW_OP_plus_uconst)
            operands[depth - 1] += op->number;
        else if (depth > 1 && compute_binary(op->atom, &operands[depth - 2], operands[depth - 1]))
            depth--;
        else if (depth == 0 || op->atom != DW_OP_deref ||
                 !read_word(state, operands[depth - 1], &operands[depth - 1]))
            return false;
    }
    if (depth > 0)
        *result = operands[depth - 1];
    return depth > 0;
}

enum recovery {
    RECOVERED,
    UNDEFINED,
    UNRECOVERABLE,
};

/* Finds the value that a register has in the caller. */
static enum recovery recover(struct state *state, Dwarf_Frame *rules, unsigned number,
                             uint64_t *value)
{
    Dwarf_Op room[3];
    Dwarf_Op *ops;
    size_t count;
    bool is_known;
    if (dwarf_frame_register(rules, (int)number, room, &ops, &count) != 0)
        return UNRECOVERABLE;
    if (count == 0 && ops)
        return UNDEFINED;
    if (count == 0 || ops->atom == DW_OP_regx)
        is_known = read_register(state, count == 0 ? number : ops->number, value);
    else if (ops[count - 1].atom == DW_OP_stack_value)
        is_known = evaluate(state, ops, count - 1, value);
    else
        is_known = evaluate(state, ops, count, value) && read_word(state, *value, value);
    return is_known ? RECOVERED : UNRECOVERABLE;
}

/* Turns a frame's state into its caller's. The return address is UNDEFINED at a thread's start.
 *
 * A register without a rule keeps its value, as debuggers assume. So does one that was saved below
 * the stack pointer, since an epilogue has restored it. */
static enum recovery step(struct state *state, Dwarf_Frame *rules)
{
    const struct architecture *architecture = state->registers.architecture;
    struct user_registers caller = state->registers;
    int return_register = dwarf_frame_info(rules, NULL, NULL, NULL);
    Dwarf_Op *ops;
    size_t count;
    uint64_t pc = 0;
    state->is_past_copy = false;
    if (return_register < 0 || dwarf_frame_cfa(rules, &ops, &count) != 0 ||
        !evaluate(state, ops, count, &state->cfa))
        return UNRECOVERABLE;
    enum recovery recovery = recover(state, rules, (unsigned)return_register, &pc);
    if (recovery != RECOVERED)
        return recovery;
    for (unsigned number = 0; number < architecture->register_count; number++) {
        uint64_t value;
        if (recover(state, rules, number, &value) == RECOVERED) {
            caller.values[number] = value;
            caller.known |= UINT64_C(1) << number;
        }
    }
    caller.values[architecture->sp] = state->cfa;
    caller.values[architecture->pc] = pc & architecture->code_mask;
    state->registers = caller;
    return RECOVERED;
}

/* Adds the caller of a stack's last frame. Returns false if it has none, or that is unknown. */
static bool add_caller(struct unwinder *unwinder, struct state *state,
                       const struct mappings *mappings, uint32_t address_space,
                       struct call_stack *stack)
{
    const struct architecture *architecture = state->registers.architecture;
    struct frame *callee = &VECTOR_LAST(&stack->frames).frame;
    struct open_binary *open = callee->module ? open_binary(unwinder, callee->module) : NULL;
    Dwarf_Frame *rules =
        open && open->binary ? find_rules(open, callee->offset - callee->is_return_address) : NULL;
    if (!rules) {
        stack->note =
            str512_printf("Unwinding stops at %s, which has no %s.", frame_text(callee).text,
                          open && open->binary ? "call frame information" : "binary here");
        return false;
    }
    bool is_signal_frame = false;
    uint64_t sp = state->registers.values[architecture->sp];
    dwarf_frame_info(rules, NULL, NULL, &is_signal_frame);
    enum recovery recovery = step(state, rules);
    uint64_t pc = state->registers.values[architecture->pc];
    struct stack_frame caller = { mappings_frame(mappings, address_space, MODE_USER, pc),
                                  is_signal_frame ? FRAME_TAKES_SIGNAL : FRAME_CALLS,
                                  location_nowhere() };
    /* Only the innermost function, or one that a signal has interrupted, may take no stack. */
    bool has_advanced =
        is_signal_frame || state->cfa > sp || (state->cfa == sp && !callee->is_return_address);
    stack->is_complete = recovery == UNDEFINED;
    if (recovery == UNRECOVERABLE && state->is_past_copy)
        stack->note = str512_printf("Only %s of the stack were recorded. `perf record --call-graph "
                                    "dwarf,65528` records the most.",
                                    text_counted(state->registers.stack_bytes, "byte").text);
    else if (recovery == UNRECOVERABLE ||
             (recovery == RECOVERED && (!has_advanced || !caller.frame.module)))
        stack->note = str512_printf("The call frame information at %s gives no caller.",
                                    frame_text(callee).text);
    if (recovery != RECOVERED || *stack->note.text)
        return false;
    if (is_signal_frame) { /* no call precedes a signal's trampoline */
        *callee = mappings_frame(mappings, address_space, MODE_USER, callee->address);
        frame_add_function(callee);
    }
    caller.frame.is_return_address = !is_signal_frame;
    frame_add_function(&caller.frame);
    VECTOR_PUSH(&stack->frames, caller);
    return true;
}

void unwinder_add_callers(struct unwinder *unwinder, const struct chain *chain,
                          const struct mappings *mappings, uint32_t address_space,
                          struct call_stack *stack)
{
    struct state state = { .stack = (const unsigned char *)chain->user_state.items +
                                    sizeof state.registers };
    memcpy(&state.registers, chain->user_state.items, sizeof state.registers);
    const struct architecture *architecture = state.registers.architecture;
    uint64_t pc;
    if (!architecture) {
        stack->note =
            str512_printf("weft unwinds the stacks of only x86 and AArch64. The output of "
                          "`perf script` has the others.");
        return;
    }
    if (!read_register(&state, architecture->sp, &state.stack_start) ||
        !read_register(&state, architecture->pc, &pc) ||
        VECTOR_LAST(&chain->frames).mode != MODE_USER) {
        stack->note = str512_printf("The sample lacks the registers to unwind its stack from.");
        return;
    }
    /* The registers may be a few instructions ahead of a precise sample's own address. */
    struct frame *innermost = &VECTOR_LAST(&stack->frames).frame;
    *innermost = mappings_frame(mappings, address_space, MODE_USER, pc);
    frame_add_function(innermost);
    pthread_mutex_lock(&unwinder->lock);
    while (stack->frames.count < MAX_CHAIN_FRAMES &&
           add_caller(unwinder, &state, mappings, address_space, stack))
        continue;
    pthread_mutex_unlock(&unwinder->lock);
}
