#include "calls.h"

enum {
    FUNCTIONS = 12, /* few, so that there is recursion */
    FUNCTION_BYTES = 0x4000,
    MAX_DEPTH = 24,
};

static const uint64_t program_base = 0x400000;
static const uint64_t stub_base = 0x3ff000;
static const uint64_t library_base = 0x70000000;
static const uint64_t kernel_base = 0xc0000000;

enum architecture {
    X86,
    AARCH64,
    ARM,
};

enum entry_kind {
    BY_CALL,
    BY_SIGNAL,
    BY_SYSCALL,
};

/* A function that is running. */
struct activation {
    enum entry_kind entry;
    uint64_t call_pc, return_pc;
    uint64_t entry_sp; /* before the call */
    uint64_t sp;       /* in its body */
    uint64_t base;     /* of its code */
    uint64_t hash;     /* of its callers */
    bool is_leaf;
    bool has_called; /* as a function has that setjmp or a catch leads back to */
};

struct machine {
    const struct shape *shape;
    enum architecture architecture;
    struct random *random;
    struct items *items;
    struct true_stacks truth;
    uint64_t pc;
    struct activation frames[MAX_DEPTH + 4];
    size_t depth;
    size_t kernel_depth;   /* of the kernel's first frame, or 0 */
    unsigned recent_jumps; /* since the latest call or return that showed the stack pointer */
};

/* An instruction in each architecture: x86's bytes, and the words of the other two. */
struct code {
    const char *x86;
    uint32_t aarch64, arm;
};

static const struct code nop = { "\x90", 0xd503201f, 0xe1a01001 };
static const struct code indirect_jump = { "\xff\xe0", 0xd61f0020, 0xe12fff11 };
static const struct code indirect_call = { "\xff\xd0", 0xd63f0020, 0xe12fff31 };
static const struct code return_code = { "\xc3", 0xd65f03c0, 0xe12fff1e };
static const struct code clear_frame_pointer = { "\x31\xed", 0xd280001d, 0xe3a0b000 };

static struct activation *top(struct machine *machine)
{
    return &machine->frames[machine->depth];
}

static uint64_t word_bytes(const struct machine *machine)
{
    return machine->shape->narrow ? 4 : 8;
}

static void emit(struct machine *machine, unsigned type, struct code code)
{
    bool is_x86 = machine->architecture == X86;
    uint32_t word = machine->architecture == AARCH64 ? code.aarch64 : code.arm;
    struct item item = { .code_size = (uint8_t)(is_x86 ? strlen(code.x86) : sizeof word) };
    for (size_t i = 0; i < item.code_size; i++)
        item.code[i] = (uint8_t)(is_x86 ? (uint32_t)code.x86[i] : word >> 8 * i);
    item.raw = (struct trace_entry){ (uint16_t)type, item.code_size, machine->pc };
    VECTOR_PUSH(machine->items, item);
    VECTOR_PUSH(&machine->truth,
                (struct true_stack){ .hash = stack_hash(top(machine)->hash, machine->pc),
                                     .depth = machine->depth });
    machine->pc += item.code_size;
}

static void branch(struct machine *machine, unsigned type, struct code code, uint64_t target)
{
    if (machine->shape->version >= VERSION_WITH_BRANCH_TARGETS)
        items_marker(machine->items, MARKER_BRANCH_TARGET, target);
    emit(machine, type, code);
}

static void jump(struct machine *machine, uint64_t target)
{
    branch(machine, TYPE_INDIRECT_JUMP, indirect_jump, target);
    machine->pc = target;
    machine->recent_jumps++;
}

static void add_access(struct machine *machine, unsigned type, uint64_t address)
{
    items_raw(machine->items, type, (unsigned)word_bytes(machine), address);
}

static uint64_t random_function(struct machine *machine)
{
    uint64_t base = machine->kernel_depth > 0          ? kernel_base
                    : random_below(machine->random, 3) ? program_base
                                                       : library_base;
    return base + random_below(machine->random, FUNCTIONS) * FUNCTION_BYTES;
}

/* Returns an address within a function that is no return address. */
static uint64_t random_label(struct machine *machine, uint64_t base)
{
    uint64_t label = base + 64 + 4 * random_below(machine->random, 1024);
    for (size_t i = machine->depth; i > 0; i--) {
        if (machine->frames[i].return_pc == label) {
            label += 4;
            i = machine->depth + 1;
        }
    }
    return label;
}

/* Makes the frame of the function that starts at the pc, in one of the ways that compilers do. */
static void enter(struct machine *machine, bool is_leaf)
{
    struct activation *frame = top(machine);
    uint32_t bytes = 16 * (1 + (uint32_t)random_below(machine->random, 8));
    frame->base = machine->pc;
    frame->is_leaf = is_leaf;
    frame->sp = frame->entry_sp - (machine->architecture == X86 ? word_bytes(machine) : 0);
    emit(machine, TYPE_INSTR, nop);
    if (is_leaf)
        return;
    frame->sp -= bytes;
    if (machine->architecture == AARCH64 && random_below(machine->random, 2)) {
        emit(machine, TYPE_INSTR, (struct code){ .aarch64 = 0xd10003ff | bytes << 10 }); /* sub */
        emit(machine, TYPE_INSTR, (struct code){ .aarch64 = 0xa9007bfd | (bytes - 16) / 8 << 15 });
        add_access(machine, TYPE_WRITE, frame->entry_sp - 16);
    } else { /* push %rbp; stp x29, x30, [sp, #-bytes]!; push {r4, lr} */
        emit(machine, TYPE_INSTR,
             (struct code){ "\x55", 0xa9807bfd | (128 - bytes / 8) << 15, 0xe92d4010 });
        add_access(machine, TYPE_WRITE,
                   machine->architecture == ARM ? frame->entry_sp - 8 : frame->sp);
    }
}

static void push(struct machine *machine, enum entry_kind entry, uint64_t call_pc, uint64_t sp)
{
    uint64_t hash = stack_hash(top(machine)->hash, call_pc);
    machine->frames[++machine->depth] =
        (struct activation){ entry, call_pc, machine->pc, sp, .hash = hash };
}

static void call(struct machine *machine, uint64_t function, bool is_leaf)
{
    bool uses_stub = random_below(machine->random, 4) == 0;
    uint64_t call_pc = machine->pc;
    uint64_t sp = top(machine)->sp;
    branch(machine, TYPE_INDIRECT_CALL, indirect_call, uses_stub ? stub_base : function);
    if (machine->architecture == X86)
        add_access(machine, TYPE_WRITE, sp - word_bytes(machine));
    top(machine)->has_called |= !is_leaf;
    push(machine, BY_CALL, call_pc, sp);
    if (machine->architecture == X86 || !is_leaf)
        machine->recent_jumps = 0;
    machine->pc = uses_stub ? stub_base : function;
    if (uses_stub)
        jump(machine, function);
    enter(machine, is_leaf);
}

static void emit_return(struct machine *machine, uint64_t target, uint64_t entry_sp)
{
    /* The code at an address changes here, but in a real program no return lies where its call
     * does. */
    while (target - machine->pc - 1 < sizeof(uint32_t))
        emit(machine, TYPE_INSTR, nop);
    branch(machine, TYPE_RETURN, return_code, target);
    if (machine->architecture == X86)
        add_access(machine, TYPE_READ, entry_sp - word_bytes(machine));
    machine->pc = target;
}

static void leave(struct machine *machine)
{
    struct activation frame = *top(machine);
    if (frame.entry == BY_SYSCALL) {
        emit(machine, TYPE_INSTR, nop);
        items_marker(machine->items, MARKER_SYSCALL_TRACE_END, 0);
        machine->kernel_depth = 0;
    } else if (frame.entry == BY_SIGNAL) {
        emit_return(machine, library_base - 16, frame.entry_sp);
        emit(machine, TYPE_INSTR, nop);
        items_marker(machine->items, MARKER_KERNEL_XFER, machine->pc);
    } else {
        emit_return(machine, frame.return_pc, frame.entry_sp);
    }
    machine->pc = frame.return_pc;
    machine->depth--;
}

/* Calls a routine that goes on in an outer frame, by a jump as longjmp does, or by a return as some
 * unwinders do. */
static void unwind(struct machine *machine)
{
    size_t depth = random_below(machine->random, machine->depth + 1);
    if (!machine->frames[depth].has_called)
        return;
    call(machine, library_base + (uint64_t)FUNCTIONS * FUNCTION_BYTES * 2, false);
    for (uint64_t end = machine->pc + 24; machine->pc < end;) /* it restores the registers */
        emit(machine, TYPE_INSTR, nop);
    const struct activation *ended = &machine->frames[depth + 1];
    uint64_t landing = random_label(machine, machine->frames[depth].base);
    if (ended->entry == BY_CALL && random_below(machine->random, 3) == 0)
        emit_return(machine, landing, ended->entry_sp);
    else
        jump(machine, landing);
    /* ARM's returns do not show the stack pointer, so after recursion one may fit several frames.
     */
    bool is_ambiguous = false;
    for (size_t i = depth + 1; i <= machine->depth && machine->architecture != X86; i++)
        is_ambiguous |= machine->frames[i].return_pc == machine->frames[depth].return_pc;
    machine->depth = depth;
    size_t landed = machine->truth.count;
    /* What comes next shows the stack pointer, as the first call after a catch does. */
    for (uint64_t i = random_below(machine->random, 4); i > 0; i--)
        emit(machine, TYPE_INSTR, nop);
    if (random_below(machine->random, 3) == 0)
        jump(machine, machine->pc + 64);
    if (depth > 0 && top(machine)->entry == BY_CALL && !is_ambiguous &&
        random_below(machine->random, 2))
        leave(machine);
    else
        call(machine, random_function(machine), false);
    while (landed < machine->truth.count)
        machine->truth.items[landed++].follows_unwinding = true;
}

static void interrupt(struct machine *machine, enum entry_kind entry)
{
    uint64_t pc = machine->pc;
    emit(machine, TYPE_INSTR, nop);
    bool is_signal = entry == BY_SIGNAL;
    /* A handler runs below the thread's frames, or on a stack of its own. */
    uint64_t sp = !is_signal                         ? 0xe0000000
                  : random_below(machine->random, 4) ? top(machine)->sp - 1024
                                                     : top(machine)->sp - 0x100000;
    items_marker(machine->items, is_signal ? MARKER_KERNEL_EVENT : MARKER_SYSCALL_TRACE_START,
                 is_signal ? machine->pc : 0);
    push(machine, entry, is_signal ? machine->pc : pc, sp);
    machine->kernel_depth = is_signal ? 0 : machine->depth;
    machine->pc = random_function(machine);
    enter(machine, false);
}

static void step(struct machine *machine)
{
    struct activation *frame = top(machine);
    uint64_t choice = random_below(machine->random, 100);
    bool may_call = !frame->is_leaf && machine->depth < MAX_DEPTH;
    bool is_user = machine->kernel_depth == 0;
    if (machine->pc - frame->base > FUNCTION_BYTES - 256 ||
        (choice < 3 && machine->recent_jumps < 2)) {
        jump(machine, random_label(machine, frame->base));
    } else if (choice < 12 && may_call) {
        call(machine, random_function(machine), random_below(machine->random, 4) == 0);
    } else if (choice < 20 && machine->depth > 0) {
        leave(machine);
    } else if (choice == 20 && may_call && machine->depth > 0 && frame->entry == BY_CALL) {
        jump(machine, random_function(machine)); /* a tail call */
        enter(machine, false);
    } else if (choice == 21 && may_call && is_user) {
        unwind(machine);
    } else if (choice == 22 && machine->depth < MAX_DEPTH && is_user) {
        interrupt(machine, random_below(machine->random, 2) ? BY_SIGNAL : BY_SYSCALL);
    } else {
        emit(machine, TYPE_INSTR, nop);
    }
}

struct true_stacks calls_run(const struct shape *shape, struct random *random, uint64_t count,
                             struct items *items)
{
    enum architecture architecture = shape->file_type & FILE_AARCH64 ? AARCH64
                                     : shape->file_type & FILE_ARM32 ? ARM
                                                                     : X86;
    uint64_t sp = shape->narrow ? 0xbf000000 : 0x7ffc00000000;
    struct machine machine = {
        shape, architecture,       random,
        items, .pc = program_base, .frames = { { .sp = sp, .base = program_base } }
    };
    emit(&machine, TYPE_INSTR, clear_frame_pointer);
    while (machine.truth.count < count)
        step(&machine);
    emit(&machine, TYPE_INSTR, nop);
    return machine.truth;
}
