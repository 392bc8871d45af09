#include "script.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "pack.h"

struct scribe {
    struct plan plan;
    struct items *items;
    int64_t tid;
    uint64_t pc;
    uint64_t timestamp;
    int64_t cpu;
    uint64_t numbers[5]; /* the arguments of the word at hand */
    const char *text;    /* the last of them, as it was written */
};

static void set_version(struct scribe *scribe)
{
    scribe->plan.shape.version = scribe->numbers[0];
}

static void set_type(struct scribe *scribe)
{
    scribe->plan.shape.file_type = scribe->numbers[0];
}

static void set_chunk(struct scribe *scribe)
{
    scribe->plan.shape.chunk_instructions = scribe->numbers[0];
}

static void set_narrow(struct scribe *scribe)
{
    scribe->plan.shape.narrow = true;
}

static void set_compression(struct scribe *scribe)
{
    snprintf(scribe->plan.shape.compression, sizeof scribe->plan.shape.compression, "%s",
             scribe->text);
}

static void set_pc(struct scribe *scribe)
{
    scribe->pc = scribe->numbers[0];
}

static void begin_file(struct scribe *scribe)
{
    scribe->tid = (int64_t)scribe->numbers[0];
    scribe->items = plan_add_shard(&scribe->plan, scribe->tid);
    scribe->pc = 0x1000;
}

static void add_header(struct scribe *scribe)
{
    scribe->tid = (int64_t)scribe->numbers[0];
    items_header(scribe->items, &scribe->plan.shape, scribe->tid);
}

static void begin_thread(struct scribe *scribe)
{
    begin_file(scribe);
    add_header(scribe);
}

static void begin_core(struct scribe *scribe)
{
    scribe->plan.shape.file_type |= FILE_CORE_SHARDED;
    begin_file(scribe);
}

static void add_turn(struct scribe *scribe)
{
    scribe->tid = (int64_t)scribe->numbers[0];
    items_turn(scribe->items, scribe->tid);
}

static void add_stamp(struct scribe *scribe)
{
    scribe->timestamp = scribe->numbers[0];
    scribe->cpu = (int64_t)scribe->numbers[1];
    items_stamp(scribe->items, scribe->timestamp, scribe->cpu);
}

static void add_marker(struct scribe *scribe)
{
    items_marker(scribe->items, (unsigned)scribe->numbers[0], scribe->numbers[1]);
}

static void add_raw(struct scribe *scribe)
{
    items_raw(scribe->items, (unsigned)scribe->numbers[0], (unsigned)scribe->numbers[1],
              scribe->numbers[2]);
}

static void add_code(struct scribe *scribe, uint64_t type, const char *hex)
{
    struct item item = { .code_size = (uint8_t)min_u64(strlen(hex) / 2, sizeof item.code) };
    for (size_t i = 0; i < item.code_size; i++) {
        char digits[] = { hex[2 * i], hex[2 * i + 1], '\0' };
        item.code[i] = (uint8_t)strtoul(digits, NULL, 16);
    }
    if (type == TYPE_NO_FETCH)
        scribe->pc -= item.code_size;
    item.raw = (struct raw){ (uint16_t)type, item.code_size, scribe->pc };
    scribe->pc += item.code_size;
    VECTOR_PUSH(scribe->items, item);
}

static void add_instruction(struct scribe *scribe)
{
    add_code(scribe, scribe->numbers[0], scribe->text);
}

static void add_nops(struct scribe *scribe)
{
    bool is_aarch64 = scribe->plan.shape.file_type & FILE_AARCH64;
    for (uint64_t i = 0; i < scribe->numbers[0]; i++)
        add_code(scribe, TYPE_INSTR, is_aarch64 ? "1f2003d5" : "90");
}

static void add_read(struct scribe *scribe)
{
    items_raw(scribe->items, TYPE_READ, 4, 0x5000);
}

static void add_write(struct scribe *scribe)
{
    items_raw(scribe->items, TYPE_WRITE, 4, 0x5000);
}

static void add_syscall(struct scribe *scribe)
{
    add_code(scribe, TYPE_INSTR, "0f05");
    items_stamp(scribe->items, scribe->timestamp, scribe->cpu);
    items_marker(scribe->items, MARKER_SYSCALL, scribe->numbers[0]);
}

static void add_exit(struct scribe *scribe)
{
    items_exit(scribe->items, scribe->tid);
}

static void add_footer(struct scribe *scribe)
{
    items_raw(scribe->items, TYPE_FOOTER, 0, 0);
}

static void add_schedules(struct scribe *scribe)
{
    plan_add_schedules(&scribe->plan);
}

static void add_entry(struct scribe *scribe, enum schedule_file_kind kind, const uint64_t *fields,
                      int64_t list)
{
    scribe->plan.has_schedules = true;
    VECTOR_PUSH(&scribe->plan.schedules[kind], (struct schedule_entry){ .tid = (int64_t)fields[0],
                                                                        .timestamp = fields[1],
                                                                        .cpu = (int64_t)fields[2],
                                                                        .start = fields[3],
                                                                        .list = list });
}

static void add_serial_entry(struct scribe *scribe)
{
    add_entry(scribe, SCHEDULE_FILE_SERIAL, scribe->numbers, NO_ID);
}

static void add_cpu_entry(struct scribe *scribe)
{
    add_entry(scribe, SCHEDULE_FILE_BY_CPU, scribe->numbers + 1, (int64_t)scribe->numbers[0]);
}

static const struct verb {
    const char *usage; /* its name, then one word for each argument */
    void (*run)(struct scribe *scribe);
} verbs[] = {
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

static const struct verb *verb_named(const char *word)
{
    const struct verb *found = NULL;
    for (size_t i = 0; i < LENGTH(verbs); i++) {
        if (strcspn(verbs[i].usage, " ") == strlen(word) &&
            strncmp(verbs[i].usage, word, strlen(word)) == 0)
            found = &verbs[i];
    }
    builder_require(found, word);
    return found;
}

struct plan script_plan(const char *script)
{
    static const char blanks[] = " \t\n";
    struct scribe scribe = { .plan = plan_new() };
    char *copy = memory_string(script);
    char *rest;
    for (char *word = strtok_r(copy, blanks, &rest); word; word = strtok_r(NULL, blanks, &rest)) {
        const struct verb *verb = verb_named(word);
        size_t count = 0;
        for (const char *blank = verb->usage; (blank = strchr(blank, ' ')); blank++) {
            scribe.text = strtok_r(NULL, blanks, &rest);
            builder_require(scribe.text, verb->usage);
            scribe.numbers[count++] = strtoull(scribe.text, NULL, 0);
        }
        verb->run(&scribe);
    }
    free(copy);
    return scribe.plan;
}
