#include "program.h"

#include <stdlib.h>
#include <string.h>

enum {
    BASE = 0x400000,
    FUNCTION_LENGTH = 24,
    MAX_DEPTH = 6,
    GUARD = 8, /* the branch around the main loop's system call */
};

enum operation {
    ADD,
    LONG_MOVE,
    LOAD,
    STORE,
    STRING_COPY,
    SYSCALL,
    BRANCH,
    CALL,
    JUMP,
    RETURN,
    DISPATCH,
};

static const struct form {
    unsigned type;
    uint8_t size;
    uint8_t code[10]; /* a branch's last four bytes become its displacement */
} forms[] = {
    [ADD] = { TYPE_INSTR, 3, { 0x48, 0x01, 0xd8 } },
    [LONG_MOVE] = { TYPE_INSTR, 10, { 0x48, 0xb8, 1, 2, 3, 4, 5, 6, 7, 8 } },
    [LOAD] = { TYPE_INSTR, 2, { 0x8b, 0x07 } },
    [STORE] = { TYPE_INSTR, 2, { 0x89, 0x07 } },
    [STRING_COPY] = { TYPE_INSTR, 2, { 0xf3, 0xa4 } },
    [SYSCALL] = { TYPE_INSTR, 2, { 0x0f, 0x05 } },
    [BRANCH] = { TYPE_UNTAKEN_JUMP, 6, { 0x0f, 0x84 } },
    [CALL] = { TYPE_DIRECT_CALL, 5, { 0xe8 } },
    [JUMP] = { TYPE_DIRECT_JUMP, 5, { 0xe9 } },
    [RETURN] = { TYPE_RETURN, 1, { 0xc3 } },
    [DISPATCH] = { TYPE_INDIRECT_CALL, 2, { 0xff, 0xd0 } },
};

struct instruction {
    enum operation operation;
    uint64_t pc;
    size_t target;
};

struct program {
    VECTOR(struct instruction) code;
};

uint64_t random_below(struct random *random, uint64_t bound)
{
    /* splitmix64 */
    uint64_t value = random->state += UINT64_C(0x9e3779b97f4a7c15);
    value = (value ^ value >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    value = (value ^ value >> 27) * UINT64_C(0x94d049bb133111eb);
    return (value ^ value >> 31) % bound;
}

static struct instruction choose(struct random *random, size_t index, size_t functions)
{
    static const enum operation mix[] = { ADD,  ADD,  ADD,   ADD,   ADD,    LONG_MOVE, LOAD,
                                          LOAD, LOAD, STORE, STORE, BRANCH, BRANCH,    CALL };
    size_t function = index / FUNCTION_LENGTH;
    size_t last = (function + 1) * FUNCTION_LENGTH - 1;
    if (index == last)
        return (struct instruction){ .operation = function == 0 ? JUMP : RETURN };
    struct instruction instruction = { .operation = mix[random_below(random, LENGTH(mix))] };
    if (index == 3 || index == GUARD + 1)
        instruction.operation = index == 3 ? STRING_COPY : SYSCALL;
    if (index == 6 || index == 12 || index == 15)
        instruction.operation = CALL;
    if (index == 18)
        instruction.operation = DISPATCH;
    if (index == GUARD)
        return (struct instruction){ .operation = BRANCH, .target = GUARD + 2 };
    if (function == 0 && instruction.operation == BRANCH)
        instruction.operation = ADD;
    if (instruction.operation == BRANCH)
        instruction.target = index + 1 + (size_t)random_below(random, min_u64(last - index, 4));
    /* Calls go well towards the end, which keeps the stack shallow and rules out recursion. */
    size_t nearest = function + functions / MAX_DEPTH + 1;
    if (instruction.operation == CALL && nearest >= functions)
        instruction.operation = ADD;
    if (instruction.operation == CALL)
        instruction.target =
            (nearest + (size_t)random_below(random, functions - nearest)) * FUNCTION_LENGTH;
    return instruction;
}

struct program *program_new(struct random *random, size_t functions)
{
    struct program *program = memory_zeroed(1, sizeof *program);
    uint64_t pc = BASE;
    for (size_t i = 0; i < functions * FUNCTION_LENGTH; i++) {
        struct instruction instruction = choose(random, i, functions);
        instruction.pc = pc;
        pc += forms[instruction.operation].size;
        VECTOR_PUSH(&program->code, instruction);
    }
    return program;
}

void program_free(struct program *program)
{
    free(program->code.items);
    free(program);
}

static void add_instruction(const struct program *program, const struct instruction *instruction,
                            unsigned type, struct items *items)
{
    const struct form *form = &forms[instruction->operation];
    struct item item = { .raw = { (uint16_t)type, form->size, instruction->pc },
                         .code_size = form->size };
    memcpy(item.code, form->code, sizeof form->code);
    uint64_t displacement =
        program->code.items[instruction->target].pc - instruction->pc - form->size;
    for (int i = 0; i < 4 && instruction->operation >= BRANCH && instruction->operation <= JUMP;
         i++)
        item.code[form->size - 4 + i] = (uint8_t)(displacement >> 8 * i);
    VECTOR_PUSH(items, item);
}

static void add_access(struct items *items, unsigned type, const struct execution *execution,
                       struct random *random)
{
    uint64_t address = 0x7ff000 - execution->depth * 64;
    if (random_below(random, 4) == 0)
        address = 0x600000 + random_below(random, 4096) * 8;
    items_raw(items, type, 4, address);
}

/* As in a real program, a few functions are hot and there is a long tail. */
static size_t choose_function(const struct program *program, struct random *random)
{
    uint64_t choices = program->code.count / FUNCTION_LENGTH - 1;
    if (random_below(random, 64) > 0)
        choices = min_u64(choices, 2);
    return (size_t)(1 + random_below(random, 1 + random_below(random, choices))) * FUNCTION_LENGTH;
}

static void step(const struct program *program, struct execution *execution, struct random *random,
                 struct items *items)
{
    const struct instruction *instruction = &program->code.items[execution->next++];
    enum operation operation = instruction->operation;
    bool taken = operation == BRANCH && random_below(random, 8) == 0;
    if (execution->syscalls_are_rare && execution->next == GUARD + 1)
        taken = random_below(random, 100) > 0;
    if (operation == CALL || operation == DISPATCH)
        execution->returns[execution->depth++] = execution->next;
    if (taken || operation == CALL || operation == JUMP)
        execution->next = instruction->target;
    if (operation == RETURN || operation == DISPATCH) {
        execution->next = operation == RETURN ? execution->returns[--execution->depth]
                                              : choose_function(program, random);
        items_marker(items, MARKER_BRANCH_TARGET, program->code.items[execution->next].pc);
    }
    execution->instructions++;
    uint64_t rounds = operation == STRING_COPY ? 1 + random_below(random, 3) : 1;
    for (uint64_t round = 0; round < rounds; round++) {
        unsigned type = taken ? TYPE_TAKEN_JUMP : forms[operation].type;
        add_instruction(program, instruction, round > 0 ? TYPE_NO_FETCH : type, items);
        if (operation == LOAD || operation == RETURN || operation == STRING_COPY)
            add_access(items, TYPE_READ, execution, random);
        if (operation == STORE || operation == CALL || operation == DISPATCH ||
            operation == STRING_COPY)
            add_access(items, TYPE_WRITE, execution, random);
    }
}

bool program_run(const struct program *program, struct execution *execution, struct random *random,
                 uint64_t count, struct items *items)
{
    for (uint64_t done = 1;; done++) {
        enum operation operation = program->code.items[execution->next].operation;
        step(program, execution, random, items);
        if (operation == SYSCALL || (done >= count && operation < BRANCH))
            return operation == SYSCALL;
    }
}
