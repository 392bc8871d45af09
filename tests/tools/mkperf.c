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
 * Then the records:
 *     cpu N, at TIME        of the records that follow
 *     flags BITS            the common_flags of the tracepoints that follow
 *     switch OUT STATE IN, waking WAKER WOKEN, wakeup-new PARENT CHILD
 *     sample TID            of cpu-clock
 *     in TID, out TID       switch records
 *     fork PARENT CHILD, exit TID, comm TID NAME
 *     lost COUNT            a LOST record
 *     lost-samples COUNT    an event's total, as perf appends it
 *     filtered COUNT        the same, of samples that a BPF filter has dropped */
#include <linux/perf_event.h>

#include "../builder/tracepoints.h"
#include "../builder/words.h"

/* Each is also its tracepoint's id, and the first of its sample ids. */
enum event {
    CPU_CLOCK = 1000,
    SCHED_SWITCH = 2000,
    SCHED_WAKING = 3000,
    SCHED_WAKEUP_NEW = 4000,
};

enum {
    RECORD_ATTRIBUTE = 64,
    RECORD_TRACING_DATA = 66,
    RECORD_FEATURE = 80,
    FEATURE_CPU_COUNTS = 7,
    MISC_FILTERED = 0x8000,
};

static struct {
    uint64_t frequency, period, recorded_cpus, online_cpus, first_tid;
} settings = { 0, 1, 4, 4, 1 };

static struct {
    uint64_t cpu, time, flags;
} context;

static struct bytes out;

static void pad(struct bytes *bytes)
{
    while (bytes->count % 8 != 0)
        bytes_add_number(bytes, 0, 1);
}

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

static void put_header(bool has_samples)
{
    struct bytes counts = { 0 };
    bytes_add(&out, "PERFILE2", 8);
    bytes_add_number(&out, 16, 8);
    for (enum event event = has_samples ? CPU_CLOCK : SCHED_SWITCH; event <= SCHED_WAKEUP_NEW;
         event += CPU_CLOCK)
        put_attribute(event);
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
    add_context(body, tid);
    bytes_add_number(body, SCHED_SWITCH, 8);
    put_record(type, misc, body);
}

static struct bytes start_sample(enum event event, uint64_t tid)
{
    struct bytes body = { 0 };
    bytes_add_number(&body, event, 8);
    add_context(&body, tid);
    return body;
}

static struct bytes start_tracepoint(enum event event, uint64_t tid, unsigned payload_bytes)
{
    struct bytes body = start_sample(event, tid);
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
    put_record(PERF_RECORD_SAMPLE, 0, &body);
}

static void put_wake_up(enum event event, struct words *words)
{
    struct bytes body = start_tracepoint(event, words_number(words), 36);
    add_thread(&body, words_number(words));
    bytes_add_number(&body, context.cpu, 4);
    put_record(PERF_RECORD_SAMPLE, 0, &body);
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
        struct bytes body = start_sample(CPU_CLOCK, words_number(words));
        put_record(PERF_RECORD_SAMPLE, 0, &body);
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
        else if (!read_sample(&words))
            read_other_record(&words);
    }
    return fwrite(out.items, 1, out.count, stdout) != out.count || fflush(stdout) != 0;
}
