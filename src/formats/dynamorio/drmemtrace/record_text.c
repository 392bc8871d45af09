#include "record_text.h"

#include <inttypes.h>
#include <seccomp.h>
#include <stdlib.h>
#include <string.h>

#include "../waits/futex.h"
#include "decoder.h"
#include "drmemtrace.h"
#include "modules.h"

enum notation {
    NO_VALUE,
    DECIMAL,
    HEX,
    CODE_ADDRESS,
    SYSCALL,
    SIGNAL,
    ERRNO,
    FUNCTION,
};

static const struct marker_words {
    const char *words;
    enum notation notation;
} markers[MARKER_KIND_COUNT] = {
    [MARKER_KERNEL_EVENT] = { "kernel xfer to a handler from", CODE_ADDRESS },
    [MARKER_KERNEL_XFER] = { "syscall xfer from", CODE_ADDRESS },
    [MARKER_TIMESTAMP] = { "timestamp", DECIMAL },
    [MARKER_FUNC_ID] = { "function", FUNCTION },
    [MARKER_FUNC_RETADDR] = { "function return address", CODE_ADDRESS },
    [MARKER_FUNC_ARG] = { "function argument", HEX },
    [MARKER_FUNC_RETVAL] = { "function return value", HEX },
    [MARKER_FILETYPE] = { "filetype", HEX },
    [MARKER_CACHE_LINE_SIZE] = { "cache line size", DECIMAL },
    [MARKER_INSTRUCTION_COUNT] = { "instruction count", DECIMAL },
    [MARKER_VERSION] = { "version", DECIMAL },
    [MARKER_RSEQ_ABORT] = { "rseq abort from", CODE_ADDRESS },
    [MARKER_WINDOW_ID] = { "window", DECIMAL },
    [MARKER_PHYSICAL_ADDRESS] = { "physical address", HEX },
    [MARKER_NO_PHYSICAL_ADDRESS] = { "no physical address for", HEX },
    [MARKER_VIRTUAL_ADDRESS] = { "virtual address", HEX },
    [MARKER_PAGE_SIZE] = { "page size", DECIMAL },
    [MARKER_CHUNK_INSTR_COUNT] = { "chunk instruction count", DECIMAL },
    [MARKER_CHUNK_FOOTER] = { "chunk footer", DECIMAL },
    [MARKER_FILTER_ENDPOINT] = { "filter endpoint", NO_VALUE },
    [MARKER_RSEQ_ENTRY] = { "rseq entry with end at", CODE_ADDRESS },
    [MARKER_SYSCALL] = { "system call", SYSCALL },
    [MARKER_MAYBE_BLOCKING] = { "maybe-blocking system call", NO_VALUE },
    [MARKER_SYSCALL_TRACE_START] = { "trace start for system call", SYSCALL },
    [MARKER_SYSCALL_TRACE_END] = { "trace end for system call", SYSCALL },
    [MARKER_SYSCALL_FAILED] = { "system call failed with errno", ERRNO },
    [MARKER_DIRECT_SWITCH] = { "direct switch to thread", DECIMAL },
    [MARKER_CORE_WAIT] = { "wait for another core", NO_VALUE },
    [MARKER_CORE_IDLE] = { "core is idle", NO_VALUE },
    [MARKER_SWITCH_START] = { "trace start for context switch type", DECIMAL },
    [MARKER_SWITCH_END] = { "trace end for context switch type", DECIMAL },
    [MARKER_VECTOR_LENGTH] = { "vector length in bytes", DECIMAL },
    [MARKER_SYSCALL_UNSCHEDULE] = { "thread going unscheduled", NO_VALUE },
    [MARKER_SYSCALL_SCHEDULE] = { "re-schedule thread", DECIMAL },
    [MARKER_SYSCALL_TIMEOUT] = { "syscall timeout in microseconds", DECIMAL },
    [MARKER_SIGNAL_NUMBER] = { "signal", SIGNAL },
    [MARKER_UNCOMPLETED] = { "uncompleted instruction, encoding", HEX },
    [MARKER_HARDWARE_EVENT] = { "hardware xfer from", CODE_ADDRESS },
    [MARKER_HARDWARE_RETURN] = { "hardware context return", CODE_ADDRESS },
    [MARKER_SKIPPED_MEMREF] = { "skipped memref", HEX },
};

/* What follows an instruction's address, or the word "prefetch". */
static const char *const variants[TYPE_COUNT] = {
    [3] = "read L1",
    [4] = "read L2",
    [5] = "read L3",
    [6] = "non-temporal",
    [7] = "read",
    [8] = "write",
    [9] = "code",
    [TYPE_DIRECT_JUMP] = "jump",
    [TYPE_INDIRECT_JUMP] = "indirect jump",
    [TYPE_CONDITIONAL_JUMP] = "conditional jump",
    [TYPE_DIRECT_CALL] = "call",
    [TYPE_INDIRECT_CALL] = "indirect call",
    [TYPE_RETURN] = "return",
    [TYPE_SYSENTER] = "sysenter",
    [32] = "read L1 non-temporal",
    [33] = "read L2 non-temporal",
    [34] = "read L3 non-temporal",
    [35] = "code L1",
    [36] = "code L1 non-temporal",
    [37] = "code L2",
    [38] = "code L2 non-temporal",
    [39] = "code L3",
    [40] = "code L3 non-temporal",
    [41] = "write L1",
    [42] = "write L1 non-temporal",
    [43] = "write L2",
    [44] = "write L2 non-temporal",
    [45] = "write L3",
    [46] = "write L3 non-temporal",
    [TYPE_TAKEN_JUMP] = "conditional jump (taken)",
    [TYPE_UNTAKEN_JUMP] = "conditional jump (untaken)",
};

/* libseccomp has tables for every architecture. */
struct str64 syscall_name(const struct shard *shard, uint64_t number)
{
    static const struct {
        uint64_t file_type;
        uint32_t architecture;
    } tables[] = {
        { FILE_X86_64, SCMP_ARCH_X86_64 },
        { FILE_X86_32, SCMP_ARCH_X86 },
        { FILE_AARCH64, SCMP_ARCH_AARCH64 },
        { FILE_ARM32, SCMP_ARCH_ARM },
    };
    if (shard_has(shard, FILE_REGDEPS) && futex_has_number(shard, number))
        return str64_printf("futex");
    char *name = NULL;
    for (size_t i = 0; i < LENGTH(tables) && !name && number <= INT32_MAX; i++) {
        if (shard_has(shard, tables[i].file_type))
            name = seccomp_syscall_resolve_num_arch(tables[i].architecture, (int)number);
    }
    struct str64 word = str64_printf("%s", name ? name : "");
    free(name);
    return word;
}

struct str64 describe_syscall(const struct trace *trace, uint32_t stream, uint32_t number)
{
    if (number == UNKNOWN_SYSCALL)
        return str64_printf("a system call");
    struct str64 name = syscall_name(shard_of(trace, stream), number);
    return *name.text ? name : str64_printf("system call %" PRIu32, number);
}

/* Signals and errors have the same numbers on every architecture that DynamoRIO traces. */
static struct str512 name_of(const struct trace *trace, const struct shard *shard,
                             enum notation notation, uint64_t value)
{
    int number = (int)min_u64(value, INT32_MAX);
    if (notation == SYSCALL)
        return str512_printf("%s", syscall_name(shard, value).text);
    if (notation == SIGNAL && sigabbrev_np(number))
        return str512_printf("SIG%s", sigabbrev_np(number));
    if (notation == ERRNO && number > 0 && strerrorname_np(number))
        return str512_printf("%s", strerrorname_np(number));
    return str512_printf("%s", notation == FUNCTION ? drmemtrace_function_name(trace, value) : "");
}

void describe_address_name(struct str512 *text, struct describer describer, uint64_t address)
{
    struct frame frame =
        describer.adds_names ? modules_frame_at(describer.trace, address) : frame_at(address);
    if (!frame.module)
        return;
    frame_add_function(&frame);
    str512_append(text, " <%s>", frame_text(&frame).text);
}

static struct str512 describe_marker(struct describer describer, const struct record *record)
{
    const struct shard *shard = shard_of(describer.trace, describer.stream);
    uint64_t value = record->value;
    uint64_t first_syscall_id = shard_first_syscall_function(shard);
    struct marker_words marker = { 0 };
    if (record->size < MARKER_KIND_COUNT)
        marker = markers[record->size];
    if (record->size == MARKER_FUNC_ID && value >= first_syscall_id) {
        marker = (struct marker_words){ "function for system call", SYSCALL };
        value -= first_syscall_id;
    }
    if (record->size == MARKER_CPU_ID && id_from_value(value) == NO_ID)
        return str512_printf("cpu unknown");
    if (record->size == MARKER_CPU_ID)
        return str512_printf("cpu %s", trace_cpu_name(id_from_value(value)).text);
    if (!marker.words)
        return str512_printf("marker of kind %" PRIu64 ", value %" PRIu64, record->size, value);

    struct str512 text = str512_printf("%s", marker.words);
    if (marker.notation == HEX || marker.notation == CODE_ADDRESS)
        str512_append(&text, " 0x%" PRIx64, value);
    else if (marker.notation != NO_VALUE)
        str512_append(&text, " %" PRId64, (int64_t)value);
    bool is_offset = record->size <= MARKER_KERNEL_XFER && shard->version < VERSION_WITH_KERNEL_PCS;
    if (marker.notation == CODE_ADDRESS && !is_offset)
        describe_address_name(&text, describer, shard_code_address(shard, value));
    struct str512 name = name_of(describer.trace, shard, marker.notation, value);
    str512_append(&text, "%s%s", *name.text ? "  " : "", name.text);
    return text;
}

const char describe_data_words[] =
    "read write prefetch iflush dflush bytes @ by pc l1 l2 l3 non-temporal code";

static struct str512 describe_reference(const struct record *record)
{
    return str512_printf("%s %" PRIu64 " byte%s @ 0x%" PRIx64, record_kind_name(record->kind),
                         record->size, record->size == 1 ? "" : "s", record_address(record));
}

/* Returns the length of a disassembly up to the end of the operand that has the address. */
static int operand_end(const struct disassembly *code)
{
    const char *text = code->text.text;
    const char *operand = code->address == UNKNOWN
                              ? NULL
                              : strstr(text, str64_printf("0x%" PRIx64, code->address).text);
    return (int)(operand ? (size_t)(operand - text) + strcspn(operand, " ,]") : strlen(text));
}

static void append_target(struct str512 *text, struct describer describer, uint64_t target)
{
    str512_append(text, " 0x%" PRIx64, target);
    describe_address_name(text, describer,
                          shard_code_address(shard_of(describer.trace, describer.stream), target));
}

struct str512 describe_instruction(struct describer describer, const struct record *record,
                                   const struct disassembly *code)
{
    struct str512 text = describe_reference(record);
    int length = operand_end(code);
    str512_append(&text, "  %.*s", length, code->text.text);
    if (code->address != UNKNOWN) {
        describe_address_name(&text, describer, code->address);
        str512_append(&text, "%s", code->text.text + length);
    }
    if (record->type == TYPE_TAKEN_JUMP || record->type == TYPE_UNTAKEN_JUMP)
        str512_append(&text, " (%s)", record->type == TYPE_TAKEN_JUMP ? "taken" : "untaken");
    if (record->value != 0) {
        str512_append(&text, " (target");
        append_target(&text, describer, record->value);
        str512_append(&text, ")");
    }
    return text;
}

struct str512 describe_record(struct describer describer, const struct record *record)
{
    if (record->type == TYPE_MARKER)
        return describe_marker(describer, record);
    if (record->type == TYPE_THREAD_EXIT)
        return str512_printf("thread exit");
    if (record->type == TYPE_INVALID)
        return str512_printf("invalid record of type %" PRIu64 ", value 0x%" PRIx64, record->size,
                             record->value);

    struct str512 text = describe_reference(record);
    if (record_is_data(record)) {
        describe_address_name(&text, describer, record->data_address);
        str512_append(&text, " by PC 0x%" PRIx64, record->pc);
    }
    if (variants[record->type])
        str512_append(&text, "  %s", variants[record->type]);
    if (record_is_instruction(record) && record->value != 0) {
        str512_append(&text, " to");
        append_target(&text, describer, record->value);
    }
    return text;
}
