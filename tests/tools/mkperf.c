/* Prints a perf.data, as perf writes it to a pipe, from a script of words. Times are in ns, and
 * thread N is called tN.
 *
 *     mkperf WORD...
 *
 * First the settings:
 *     frequency HZ          as -F, for the tracepoints too
 *     period COUNT          as -c
 *     cpus RECORDED ONLINE  fewer are recorded with -C
 *     namespace FIRST       perf runs in a pid namespace, whose tid 1 is the kernel's FIRST
 *     chains                samples have an address and a call chain, as with -g
 *     lbr                   they also have a branch stack of calls
 *     dwarf MACHINE MASK    they also have these registers, and a copy of the stack
 * Then the records:
 *     cpu N, at TIME        of the records that follow
 *     flags BITS            the common_flags of the tracepoints that follow
 *     switch OUT STATE IN, waking WAKER WOKEN, wakeup-new PARENT CHILD
 *     sample TID            of cpu-clock
 *     fault TID             of page-faults; this and the next need `chains`
 *     off-cpu TID NS        a total of `perf record --off-cpu`
 *     chain LIST            of the samples that follow: addresses, `kernel`, `user` and `guest`
 *     registers LIST, stack LIST, calls LIST    likewise; a LIST has commas
 *     mmap PID START LENGTH OFFSET PATH             PID 0 is the kernel
 *     mmap2 PID START LENGTH OFFSET PATH IDENTITY   a build id in hex, or MAJOR,MINOR,INODE
 *     build-id HEX PATH, ksymbol START LENGTH NAME, exec TID
 *     in TID, out TID       switch records
 *     fork PARENT CHILD, exit TID, comm TID NAME
 *     lost COUNT            a LOST record
 *     lost-samples COUNT    an event's total, as perf appends it
 *     filtered COUNT        the same, of samples that a BPF filter has dropped */
#include <linux/perf_event.h>

#include "../builder/perf_fields.h"
#include "../builder/tracepoints.h"
#include "../builder/words.h"

/* Each is also its tracepoint's id, and the first of its sample ids. */
enum event {
    CPU_CLOCK = 1000,
    SCHED_SWITCH = 2000,
    SCHED_WAKING = 3000,
    SCHED_WAKEUP_NEW = 4000,
    PAGE_FAULTS = 5000,
    OFF_CPU = 6000,
};

enum {
    RECORD_ATTRIBUTE = 64,
    RECORD_TRACING_DATA = 66,
    RECORD_BUILD_ID = 67,
    RECORD_FEATURE = 80,
    FEATURE_MACHINE = 6,
    FEATURE_CPU_COUNTS = 7,
    MISC_FILTERED = 0x8000,
};

static struct {
    uint64_t frequency, period, recorded_cpus, online_cpus, first_tid;
    bool has_chains, has_calls;
    const char *machine; /* NULL unless samples have registers and a stack */
    uint64_t register_mask;
} settings = { .period = 1, .recorded_cpus = 4, .online_cpus = 4, .first_tid = 1 };

static struct {
    uint64_t cpu, time, flags;
    const char *chain, *registers, *stack, *calls;
} context = { .chain = "", .registers = "", .stack = "", .calls = "" };

static struct bytes out;

/* Frees the body. */
static void put_record(unsigned type, unsigned misc, struct bytes *body)
{
    pad(body);
    bytes_add_number(&out, type, 4);
    bytes_add_number(&out, misc, 2);
    bytes_add_number(&out, body->count + 8, 2);
    bytes_add(&out, body->items, body->count);
    free(body->items);
}

static void put_attribute(enum event event)
{
    bool is_clock = event == CPU_CLOCK;
    uint64_t period = is_clock && settings.period == 1 ? 1000000 : settings.period;
    struct perf_event_attr attribute = {
        .type = is_clock ? PERF_TYPE_SOFTWARE : PERF_TYPE_TRACEPOINT,
        .size = sizeof attribute,
        .config = is_clock ? PERF_COUNT_SW_CPU_CLOCK : (uint64_t)event,
        .sample_period = settings.frequency > 0 ? settings.frequency : period,
        .sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
                       PERF_SAMPLE_CPU | (is_clock ? 0 : PERF_SAMPLE_RAW),
        .freq = settings.frequency > 0,
        .sample_id_all = 1,
    };
    if (event >= PAGE_FAULTS) {
        attribute.type = PERF_TYPE_SOFTWARE;
        attribute.config = event == OFF_CPU ? PERF_COUNT_SW_BPF_OUTPUT : PERF_COUNT_SW_PAGE_FAULTS;
        attribute.sample_type &= ~(uint64_t)PERF_SAMPLE_RAW;
    }
    if (settings.has_chains)
        attribute.sample_type |= PERF_SAMPLE_IP | PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN;
    if (settings.has_calls && is_clock) {
        attribute.sample_type |= PERF_SAMPLE_BRANCH_STACK;
        attribute.branch_sample_type = PERF_SAMPLE_BRANCH_CALL_STACK | PERF_SAMPLE_BRANCH_HW_INDEX;
    }
    if (settings.machine && is_clock) {
        attribute.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
        attribute.sample_regs_user = settings.register_mask;
    }
    struct bytes body = { 0 };
    bytes_add(&body, &attribute, sizeof attribute);
    for (uint64_t cpu = 0; cpu < settings.recorded_cpus; cpu++)
        bytes_add_number(&body, event + cpu, 8);
    put_record(RECORD_ATTRIBUTE, 0, &body);
}

static void add_format(struct bytes *data, char *format)
{
    bytes_add_number(data, strlen(format), 8);
    bytes_add(data, format, strlen(format));
    free(format);
}

static void put_tracing_data(void)
{
    static const char start[] = "\x17\x08\x44tracing0.6\0\0\x08\0\x10\0\0"
                                "header_page\0\0\0\0\0\0\0\0\0header_event\0\0\0\0\0\0\0\0\0"
                                "\0\0\0\0\1\0\0\0sched\0\3\0\0\0";
    struct bytes data = { 0 };
    struct bytes body = { 0 };
    bytes_add(&data, start, sizeof start - 1);
    add_format(&data, format_of_switch(SCHED_SWITCH, 8));
    add_format(&data, format_of_wake_up("sched_waking", SCHED_WAKING));
    add_format(&data, format_of_wake_up("sched_wakeup_new", SCHED_WAKEUP_NEW));
    bytes_add_number(&data, 0, 8); /* no symbols, and no printk formats */
    bytes_add_number(&data, 0, 8); /* no names of threads */
    pad(&data);
    bytes_add_number(&body, data.count, 4);
    put_record(RECORD_TRACING_DATA, 0, &body);
    bytes_add(&out, data.items, data.count);
    free(data.items);
}

static bool has_word(struct words words, const char *word)
{
    while (*words.rest && strcmp(*words.rest, word) != 0)
        words.rest++;
    return *words.rest != NULL;
}

static void put_machine(void)
{
    struct bytes body = { 0 };
    bytes_add_number(&body, FEATURE_MACHINE, 8);
    bytes_add_number(&body, strlen(settings.machine) + 1, 4);
    add_string(&body, settings.machine);
    put_record(RECORD_FEATURE, 0, &body);
}

static void put_header(bool has_samples)
{
    struct bytes counts = { 0 };
    bytes_add(&out, "PERFILE2", 8);
    bytes_add_number(&out, 16, 8);
    for (enum event event = has_samples ? CPU_CLOCK : SCHED_SWITCH;
         event <= (settings.has_chains ? OFF_CPU : SCHED_WAKEUP_NEW); event += CPU_CLOCK)
        put_attribute(event);
    if (settings.machine)
        put_machine();
    bytes_add_number(&counts, FEATURE_CPU_COUNTS, 8);
    bytes_add_number(&counts, settings.online_cpus, 4);
    bytes_add_number(&counts, settings.online_cpus, 4);
    put_record(RECORD_FEATURE, 0, &counts);
    put_tracing_data();
}

/* The tid that perf is told for a thread: 0 if that is outside of its namespace. */
static uint64_t local_tid(uint64_t tid)
{
    return tid < settings.first_tid ? 0 : tid - settings.first_tid + 1;
}

/* Each thread is a process of its own. */
static void add_pid_and_tid(struct bytes *body, uint64_t tid)
{
    bytes_add_number(body, local_tid(tid), 4);
    bytes_add_number(body, local_tid(tid), 4);
}

static void add_context(struct bytes *body, uint64_t tid)
{
    add_pid_and_tid(body, tid);
    bytes_add_number(body, context.time, 8);
    bytes_add_number(body, context.cpu, 8);
}

/* Adds the trailer that all of the kernel's records but samples have. */
static void put_with_trailer(unsigned type, unsigned misc, struct bytes *body, uint64_t tid)
{
    pad(body);
    add_context(body, tid);
    bytes_add_number(body, SCHED_SWITCH, 8);
    put_record(type, misc, body);
}

/* A sample is taken in the mode and at the address with which its chain begins. */
static struct bytes start_sample(enum event event, uint64_t tid, uint64_t period)
{
    struct bytes body = { 0 };
    const char *chain = context.chain;
    bytes_add_number(&body, event, 8);
    next_in_list(&chain);
    if (settings.has_chains)
        bytes_add_number(&body, next_in_list(&chain), 8);
    add_context(&body, tid);
    if (settings.has_chains) {
        /* With `dwarf`, the kernel leaves the chain of user mode empty. */
        chain = settings.machine && *context.chain == 'u' ? "" : context.chain;
        bytes_add_number(&body, period, 8);
        bytes_add_number(&body, list_length(chain), 8);
        add_list(&body, chain);
    }
    return body;
}

static void put_sample(struct bytes *body)
{
    unsigned mode = *context.chain == 'k'   ? PERF_RECORD_MISC_KERNEL
                    : *context.chain == 'u' ? PERF_RECORD_MISC_USER
                    : *context.chain == 'g' ? PERF_RECORD_MISC_GUEST_KERNEL
                                            : 0;
    put_record(PERF_RECORD_SAMPLE, mode, body);
}

static void add_calls(struct bytes *body)
{
    bytes_add_number(body, list_length(context.calls), 8);
    bytes_add_number(body, 0, 8);
    for (const char *calls = context.calls; *calls;)
        bytes_add(body, (uint64_t[]){ next_in_list(&calls), 0, 0 }, 24);
}

static void add_user_state(struct bytes *body)
{
    uint64_t size = 8 * list_length(context.stack);
    bool is_32_bit = strcmp(settings.machine, "i686") == 0;
    bytes_add_number(body, is_32_bit ? PERF_SAMPLE_REGS_ABI_32 : PERF_SAMPLE_REGS_ABI_64, 8);
    add_list(body, context.registers);
    bytes_add_number(body, size, 8);
    add_list(body, context.stack);
    if (size > 0)
        bytes_add_number(body, size, 8);
}

static struct bytes start_tracepoint(enum event event, uint64_t tid, unsigned payload_bytes)
{
    struct bytes body = start_sample(event, tid, 1);
    bytes_add_number(&body, payload_bytes, 4);
    bytes_add_number(&body, event, 2);
    bytes_add_number(&body, context.flags, 2);
    bytes_add_number(&body, tid, 4);
    return body;
}

static void add_name(struct bytes *body, const char *name)
{
    char padded[16] = "";
    snprintf(padded, sizeof padded, "%s", name);
    bytes_add(body, padded, sizeof padded);
}

static void add_thread(struct bytes *body, uint64_t tid)
{
    char *name = memory_printf("t%u", (unsigned)tid);
    add_name(body, name);
    bytes_add_number(body, tid, 4);
    bytes_add_number(body, 120, 4);
    free(name);
}

static void put_switch(struct words *words)
{
    uint64_t tid = words_number(words);
    struct bytes body = start_tracepoint(SCHED_SWITCH, tid, 64);
    add_thread(&body, tid);
    bytes_add_number(&body, *words_next(words) != 'R', 8);
    add_thread(&body, words_number(words));
    put_sample(&body);
}

static void put_wake_up(enum event event, struct words *words)
{
    struct bytes body = start_tracepoint(event, words_number(words), 36);
    add_thread(&body, words_number(words));
    bytes_add_number(&body, context.cpu, 4);
    put_sample(&body);
}

static void put_task(unsigned type, uint64_t parent, uint64_t child)
{
    struct bytes body = { 0 };
    for (int twice = 0; twice < 2; twice++) {
        bytes_add_number(&body, local_tid(child), 4);
        bytes_add_number(&body, local_tid(parent), 4);
    }
    bytes_add_number(&body, context.time, 8);
    put_with_trailer(type, 0, &body, parent);
}

static void put_lost_samples(unsigned misc, uint64_t count)
{
    struct bytes body = { 0 };
    context.time = 0;
    bytes_add_number(&body, count, 8);
    put_with_trailer(PERF_RECORD_LOST_SAMPLES, misc, &body, 0);
}

static bool read_setting(struct words *words)
{
    if (words_take(words, "frequency")) {
        settings.frequency = words_number(words);
    } else if (words_take(words, "period")) {
        settings.period = words_number(words);
    } else if (words_take(words, "namespace")) {
        settings.first_tid = words_number(words);
    } else if (words_take(words, "chains")) {
        settings.has_chains = true;
    } else if (words_take(words, "lbr")) {
        settings.has_chains = settings.has_calls = true;
    } else if (words_take(words, "dwarf")) {
        settings.has_chains = true;
        settings.machine = words_next(words);
        settings.register_mask = words_number(words);
    } else if (words_take(words, "cpus")) {
        settings.recorded_cpus = words_number(words);
        settings.online_cpus = words_number(words);
    } else {
        return false;
    }
    return true;
}

static bool read_sample(struct words *words)
{
    if (words_take(words, "switch")) {
        put_switch(words);
    } else if (words_take(words, "waking")) {
        put_wake_up(SCHED_WAKING, words);
    } else if (words_take(words, "wakeup-new")) {
        put_wake_up(SCHED_WAKEUP_NEW, words);
    } else if (words_take(words, "sample")) {
        struct bytes body = start_sample(CPU_CLOCK, words_number(words), 1);
        if (settings.has_calls)
            add_calls(&body);
        if (settings.machine)
            add_user_state(&body);
        put_sample(&body);
    } else if (words_take(words, "fault")) {
        struct bytes body = start_sample(PAGE_FAULTS, words_number(words), 1);
        put_sample(&body);
    } else if (words_take(words, "off-cpu")) {
        uint64_t tid = words_number(words);
        context.time = ~UINT64_C(0) << 32;
        struct bytes body = start_sample(OFF_CPU, tid, words_number(words));
        put_sample(&body);
    } else {
        return false;
    }
    return true;
}

static void put_mmap(unsigned type, struct words *words)
{
    struct bytes body = { 0 };
    uint64_t pid = words_number(words);
    unsigned misc = pid == 0 ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
    add_pid_and_tid(&body, pid);
    for (int field = 0; field < 3; field++)
        bytes_add_number(&body, words_number(words), 8);
    const char *path = words_next(words);
    const char *identity = type == PERF_RECORD_MMAP2 ? words_next(words) : NULL;
    if (identity && strchr(identity, ',')) {
        bytes_add_number(&body, next_in_list(&identity), 4);
        bytes_add_number(&body, next_in_list(&identity), 4);
        bytes_add_number(&body, next_in_list(&identity), 8);
        bytes_add_number(&body, 0, 8);
    } else if (identity) {
        misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
        bytes_add_number(&body, strlen(identity) / 2, 4);
        add_build_id(&body, identity);
    }
    if (identity)
        bytes_add_number(&body, 0, 8);
    add_string(&body, path);
    put_with_trailer(type, misc, &body, pid);
}

static bool read_code_record(struct words *words)
{
    struct bytes body = { 0 };
    if (words_take(words, "mmap")) {
        put_mmap(PERF_RECORD_MMAP, words);
    } else if (words_take(words, "mmap2")) {
        put_mmap(PERF_RECORD_MMAP2, words);
    } else if (words_take(words, "build-id")) {
        bytes_add_number(&body, UINT32_MAX, 4);
        add_build_id(&body, words_next(words));
        bytes_add_number(&body, 0, 4);
        add_string(&body, words_next(words));
        put_record(RECORD_BUILD_ID, PERF_RECORD_MISC_USER, &body);
    } else if (words_take(words, "ksymbol")) {
        bytes_add_number(&body, words_number(words), 8);
        bytes_add_number(&body, words_number(words), 8);
        add_string(&body, words_next(words));
        put_with_trailer(PERF_RECORD_KSYMBOL, 0, &body, 0);
    } else if (words_take(words, "exec")) {
        uint64_t tid = words_number(words);
        add_pid_and_tid(&body, tid);
        add_name(&body, "program");
        put_with_trailer(PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC, &body, tid);
    } else {
        return false;
    }
    return true;
}

static void read_other_record(struct words *words)
{
    struct bytes body = { 0 };
    const char *word = words_next(words);
    uint64_t number = words_number(words);
    if (strcmp(word, "in") == 0 || strcmp(word, "out") == 0) {
        put_with_trailer(PERF_RECORD_SWITCH, *word == 'o' ? PERF_RECORD_MISC_SWITCH_OUT : 0, &body,
                         number);
    } else if (strcmp(word, "fork") == 0) {
        put_task(PERF_RECORD_FORK, number, words_number(words));
    } else if (strcmp(word, "exit") == 0) {
        put_task(PERF_RECORD_EXIT, number, number);
    } else if (strcmp(word, "comm") == 0) {
        add_pid_and_tid(&body, number);
        add_name(&body, words_next(words));
        put_with_trailer(PERF_RECORD_COMM, 0, &body, number);
    } else if (strcmp(word, "lost") == 0) {
        bytes_add_number(&body, SCHED_SWITCH, 8);
        bytes_add_number(&body, number, 8);
        put_with_trailer(PERF_RECORD_LOST, 0, &body, 0);
    } else {
        bool is_filtered = strcmp(word, "filtered") == 0;
        builder_require(is_filtered || strcmp(word, "lost-samples") == 0, word);
        put_lost_samples(is_filtered ? MISC_FILTERED : 0, number);
    }
}

int main(int argc, char **argv)
{
    builder_require(argc > 1, "usage: mkperf WORD...");
    struct words words = { argv + 1 };
    while (read_setting(&words))
        continue;
    put_header(has_word(words, "sample"));
    while (*words.rest) {
        if (words_take(&words, "cpu"))
            context.cpu = words_number(&words);
        else if (words_take(&words, "at"))
            context.time = words_number(&words);
        else if (words_take(&words, "flags"))
            context.flags = words_number(&words);
        else if (words_take(&words, "chain"))
            context.chain = words_next(&words);
        else if (words_take(&words, "registers"))
            context.registers = words_next(&words);
        else if (words_take(&words, "calls"))
            context.calls = words_next(&words);
        else if (words_take(&words, "stack"))
            context.stack = words_next(&words);
        else if (!read_sample(&words) && !read_code_record(&words))
            read_other_record(&words);
    }
    return fwrite(out.items, 1, out.count, stdout) != out.count || fflush(stdout) != 0;
}
