#include "script.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "pack.h"

struct script_state {
    struct plan plan;
    struct items *items;
    int64_t tid;
    uint64_t pc;
    uint64_t timestamp;
    int64_t cpu;
    uint64_t numbers[5]; /* the arguments of the word at hand */
    const char *text;    /* the last of them, as it was written */
};

static void set_version(struct script_state *state)
{
    state->plan.shape.version = state->numbers[0];
}

static void set_type(struct script_state *state)
{
    state->plan.shape.file_type = state->numbers[0];
}

static void set_chunk(struct script_state *state)
{
    state->plan.shape.chunk_instructions = state->numbers[0];
}

static void set_narrow(struct script_state *state)
{
    state->plan.shape.narrow = true;
}

static void set_compression(struct script_state *state)
{
    snprintf(state->plan.shape.compression, sizeof state->plan.shape.compression, "%s",
             state->text);
}

static void set_pc(struct script_state *state)
{
    state->pc = state->numbers[0];
}

static void begin_file(struct script_state *state)
{
    state->tid = (int64_t)state->numbers[0];
    state->items = plan_add_shard(&state->plan, state->tid);
    state->pc = 0x1000;
}

static void add_header(struct script_state *state)
{
    state->tid = (int64_t)state->numbers[0];
    items_header(state->items, &state->plan.shape, state->tid);
}

static void begin_thread(struct script_state *state)
{
    begin_file(state);
    add_header(state);
}

static void begin_core(struct script_state *state)
{
    state->plan.shape.file_type |= FILE_CORE_SHARDED;
    begin_file(state);
}

static void add_turn(struct script_state *state)
{
    state->tid = (int64_t)state->numbers[0];
    items_turn(state->items, state->tid);
}

static void add_stamp(struct script_state *state)
{
    state->timestamp = state->numbers[0];
    state->cpu = (int64_t)state->numbers[1];
    items_stamp(state->items, state->timestamp, state->cpu);
}

static void add_marker(struct script_state *state)
{
    items_marker(state->items, (unsigned)state->numbers[0], state->numbers[1]);
}

static void add_raw(struct script_state *state)
{
    items_raw(state->items, (unsigned)state->numbers[0], (unsigned)state->numbers[1],
              state->numbers[2]);
}

static void add_code(struct script_state *state, uint64_t type, const char *hex)
{
    struct item item = { .code_size = (uint8_t)min_u64(strlen(hex) / 2, sizeof item.code) };
    for (size_t i = 0; i < item.code_size; i++) {
        char digits[] = { hex[2 * i], hex[2 * i + 1], '\0' };
        item.code[i] = (uint8_t)strtoul(digits, NULL, 16);
    }
    if (type == TYPE_NO_FETCH)
        state->pc -= item.code_size;
    item.raw = (struct trace_entry){ (uint16_t)type, item.code_size, state->pc };
    state->pc += item.code_size;
    VECTOR_PUSH(state->items, item);
}

static void add_instruction(struct script_state *state)
{
    add_code(state, state->numbers[0], state->text);
}

static void add_nops(struct script_state *state)
{
    bool is_aarch64 = state->plan.shape.file_type & FILE_AARCH64;
    for (uint64_t i = 0; i < state->numbers[0]; i++)
        add_code(state, TYPE_INSTR, is_aarch64 ? "1f2003d5" : "90");
}

static void add_read(struct script_state *state)
{
    items_raw(state->items, TYPE_READ, 4, 0x5000);
}

static void add_write(struct script_state *state)
{
    items_raw(state->items, TYPE_WRITE, 4, 0x5000);
}

static void add_syscall(struct script_state *state)
{
    add_code(state, TYPE_INSTR, "0f05");
    items_stamp(state->items, state->timestamp, state->cpu);
    items_marker(state->items, MARKER_SYSCALL, state->numbers[0]);
}

static void add_exit(struct script_state *state)
{
    items_exit(state->items, state->tid);
}

static void add_footer(struct script_state *state)
{
    items_raw(state->items, TYPE_FOOTER, 0, 0);
}

static void add_schedules(struct script_state *state)
{
    plan_add_schedules(&state->plan);
}

static void add_entry(struct script_state *state, enum schedule_file_kind kind,
                      const uint64_t *fields, int64_t list)
{
    state->plan.has_schedules = true;
    VECTOR_PUSH(&state->plan.schedules[kind], (struct schedule_entry){ .tid = (int64_t)fields[0],
                                                                       .timestamp = fields[1],
                                                                       .cpu = (int64_t)fields[2],
                                                                       .start = fields[3],
                                                                       .list = list });
}

static void add_serial_entry(struct script_state *state)
{
    add_entry(state, SCHEDULE_FILE_SERIAL, state->numbers, NO_ID);
}

static void add_cpu_entry(struct script_state *state)
{
    add_entry(state, SCHEDULE_FILE_BY_CPU, state->numbers + 1, (int64_t)state->numbers[0]);
}

static const struct command {
    const char *usage; /* its name, then one word for each argument */
    void (*run)(struct script_state *state);
} commands[] = {
    /* For the whole trace, before its first file. */
    { "version N", set_version },
    { "type BITS", set_type },
    { "chunk INSTRUCTIONS", set_chunk },
    { "narrow", set_narrow },
    { "pack PACKING", set_compression },
    /* A new file: with a thread's header, empty, or empty and for a core. */
    { "thread TID", begin_thread },
    { "file TID", begin_file },
    { "core N", begin_core },
    /* Entries. */
    { "header TID", add_header },
    { "turn TID", add_turn },
    { "at TIMESTAMP CPU", add_stamp },
    { "m KIND VALUE", add_marker },
    { "raw TYPE SIZE VALUE", add_raw },
    { "pc ADDRESS", set_pc },
    { "i TYPE BYTES", add_instruction },
    { "run NOPS", add_nops },
    { "read", add_read },
    { "write", add_write },
    { "syscall NUMBER", add_syscall },
    { "exit", add_exit },
    { "footer", add_footer },
    /* Schedule files: as the converter would write them so far, or entry by entry. */
    { "schedules", add_schedules },
    { "serial TID TIMESTAMP CPU START", add_serial_entry },
    { "listed LIST TID TIMESTAMP CPU START", add_cpu_entry },
};

static const struct command *command_named(const char *word)
{
    const struct command *found = NULL;
    for (size_t i = 0; i < LENGTH(commands); i++) {
        if (strcspn(commands[i].usage, " ") == strlen(word) &&
            strncmp(commands[i].usage, word, strlen(word)) == 0)
            found = &commands[i];
    }
    builder_require(found, word);
    return found;
}

struct plan script_plan(const char *script)
{
    static const char blanks[] = " \t\n";
    struct script_state state = { .plan = plan_new() };
    char *copy = memory_string(script);
    char *rest;
    for (char *word = strtok_r(copy, blanks, &rest); word; word = strtok_r(NULL, blanks, &rest)) {
        const struct command *command = command_named(word);
        size_t count = 0;
        for (const char *blank = command->usage; (blank = strchr(blank, ' ')); blank++) {
            state.text = strtok_r(NULL, blanks, &rest);
            builder_require(state.text, command->usage);
            state.numbers[count++] = strtoull(state.text, NULL, 0);
        }
        command->run(&state);
    }
    free(copy);
    return state.plan;
}
