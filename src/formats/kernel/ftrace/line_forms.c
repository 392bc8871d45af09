/* A line starts with a thread's name, which may hold anything. So nothing is split at blanks: each
 * form is anchored on the whole run from the tid to the time. */
#include "line_forms.h"

#include <ctype.h>
#include <string.h>

#include "event_text.h"

/* `trace-cmd report` starts an instance's lines with its name. */
#define INSTANCE "^ *+(?:(?<instance>\\S++)(?<=:) ++)?"

/* Events are read behind a prefix such as dmesg's, so the lines about losses must be too. */
#define ANY_PREFIX "(?<!\\S)"

/* A tid of -1 is perf's, for a thread that has exited. */
#define FTRACE_THREAD INSTANCE "(?<name>" ANY_LONG_NAME ")-(?<tid>\\d+)(?<![ /]-1) +"
#define FLAGS "(?<flags>[.A-Za-z][.\\w]{2,8})"
#define SECONDS "(?<seconds>\\d+)\\.(?<fraction>\\d+)"

/* Tracers print their own entries with no event's name. perf's "sched:sched_switch" is not one. */
#define FTRACE_EVENT                                                                         \
    ":(?: ++|$)(?:\\(\\+\\d+\\) +)?(?!\\w+:[a-z]\\w*: )(?:(?<event>[A-Za-z_][\\w.]*+|0(?=: " \
    "))(?::|(?!=)) *)?"

/* A time, a thread with its cpu, a scheduler event, or the columns of function_graph. */
#define PART_OF_EVENT \
    "\\d\\.\\d{6,9}:|\\dus.?: |-\\d+ +\\[\\d+\\]|\\bsched_\\w+: | ==> |\\d\\) .{0,80} \\| "

static const char *const expressions[FORM_COUNT] = {
    [FORM_FTRACE] = FTRACE_THREAD "(?:\\( *(?:(?<pid>\\d+)|-+)\\) +)?\\[(?<cpu>\\d+)\\] *"
                                  "(?:" FLAGS " +)?(?:" SECONDS "|(?<ticks>\\d+))" FTRACE_EVENT,
    [FORM_LATENCY] = FTRACE_THREAD "(?<cpu>\\d+)" FLAGS " +(?:(?<microseconds>\\d+)us.?|" SECONDS
                                   "|(?<ticks>\\d+))" FTRACE_EVENT,
    /* -F adds the mode and the time of day, and can drop the name or the tid. "sched:sched_switch:"
     * is a tracepoint, and "cycles:ppp:" a counter with modifiers. */
    [FORM_PERF] =
        "^(?:(?=(?: {0,7}| {17,})[\\d/]{1,15} +[\\[\\d])(?! *\\d+ +-?[\\d/]+ ) *| "
        "*(?<name>" ANY_NAME "?) +)"
        "(?:(?:(?<pid>-?\\d+)/)?(?<tid>-?\\d+) +|(?=\\[\\d))"
        "(?:\\[(?<cpu>-?\\d+)\\] +)?(?:[KUHGgMESp]+ +)?(?:[\\d-]{10} [\\d:.]+ +)?" SECONDS ": +"
        "(?:(?=PERF_RECORD_)|(?:(?<period>\\d+) +)?"
        "(?:(?<system>\\w+):(?![ukhpPGHDSWe]+:))?(?<event>[A-Za-z]\\S*):(?: +|$))",
    [FORM_LOST] = ANY_PREFIX "(?:CPU: ?(?<cpu>\\d+) \\[(?:LOST (?:(?<lost>\\d+) )?EVENTS|"
                             "(?:(?<dropped>\\d+) )?EVENTS DROPPED)|"
                             "PERF_RECORD_LOST lost (?<records>\\d+))",
    [FORM_ENTRIES] = ANY_PREFIX "#.*(?:entries-written: | us, #)(?<kept>\\d+)/(?<written>\\d+)",
    [FORM_STARTED] = ANY_PREFIX "#+ CPU (?<cpu>\\d+) buffer started",
    [FORM_ROUND] = "^PERF_RECORD_FINISHED_ROUND",
    [FORM_STACK_FRAME] = "^(?:\\s*|(?:.* kernel: )?\\[[ \\d.]+\\]\\s+|.* kernel:\\s+)=> ",
    /* perf's addresses, also without their indent, and the source lines of -F +srcline. */
    [FORM_CALL_CHAIN] = "^(?:\\t|\\s+[0-9a-f]+(?: \\S++| .*\\)| .*\\+0x[0-9a-f]+)? *$|"
                        "[0-9a-f]+ .* \\([/\\[].*\\) *$|"
                        "  (?:\\S+|\\S[^:]*)(?::\\d+|\\])(?: \\([a-z]+(?: \\d+)?\\))*$)",
    [FORM_UNREADABLE_EVENT] = "^(?!#).*?(?:" PART_OF_EVENT ")",
    [FORM_NO_DATA] = "^(?:#|\\s*$|PERF_RECORD_|cpus=\\d|version = \\d|CPU \\d+ is empty|TRACE:$)",
};

void forms_compile(struct pattern *patterns[FORM_COUNT])
{
    patterns_compile(patterns, expressions, FORM_COUNT, 0);
}

enum form form_of(struct pattern *const *patterns, const char *line)
{
    enum form form = 0;
    while (form < FORM_COUNT && !pattern_match(patterns[form], line))
        form++;
    return form;
}

/* An event's line has ": " after its time, whatever its thread is called. */
bool is_plain_frame(enum form event_form, const char *line)
{
    const char *start = line + strspn(line, " \t");
    bool starts_frame = event_form == FORM_PERF
                            ? *line == '\t' && isxdigit((unsigned char)*start)
                            : start[0] == '=' && start[1] == '>' && start[2] == ' ';
    return starts_frame && !strstr(start, ": ");
}

/* This computes in integers, since a double cannot hold nanoseconds since a boot of months ago. */
uint64_t form_time(const struct pattern *pattern, bool *is_ticks)
{
    struct str512 fraction;
    *is_ticks = false;
    if (!pattern_group(pattern, "fraction", &fraction)) {
        int64_t ticks = number_in_group(pattern, "ticks");
        *is_ticks = ticks != NO_ID;
        return *is_ticks ? (uint64_t)ticks
                         : sat_mul((uint64_t)number_in_group(pattern, "microseconds"), 1000);
    }
    uint64_t ns = 0;
    for (size_t i = 0, digits = strlen(fraction.text); i < 9; i++)
        ns = ns * 10 + (i < digits ? (uint64_t)(fraction.text[i] - '0') : 0);
    return sat_add(sat_mul((uint64_t)number_in_group(pattern, "seconds"), NS_PER_SECOND), ns);
}

/* The context's position among the flags varies with the kernel, but no other flag has one of its
 * letters. */
enum event_context form_context(const struct pattern *pattern, enum event_kind kind)
{
    struct str512 flags;
    if (!pattern_group(pattern, "flags", &flags))
        return CONTEXT_UNKNOWN;
    if (strpbrk(flags.text, "zZ"))
        return CONTEXT_NMI;
    if (strpbrk(flags.text, "hH"))
        return CONTEXT_HARDIRQ;
    if (strchr(flags.text, 's'))
        return CONTEXT_SOFTIRQ;
    /* The kernel wakes a thread with interrupts off, which is a flag. Converters that lack the
     * flags print only dots. */
    bool is_placeholder = kind == EVENT_WAKE && !flags.text[strspn(flags.text, ".")];
    return is_placeholder ? CONTEXT_UNKNOWN : CONTEXT_TASK;
}

const char *skip_log_prefix(const char *name)
{
    static const char syslog_end[] = " kernel: ";
    const char *syslog = strstr(name, syslog_end);
    name = syslog ? syslog + strlen(syslog_end) : name;
    size_t stamp = *name == '[' ? 1 + strspn(name + 1, " 0123456789.") : 0;
    if (stamp > strlen("[0.000000") && name[stamp] == ']')
        return text_skip_blanks(name + stamp + 1);
    return syslog ? text_skip_blanks(name) : name;
}

bool is_pseudo_event(enum form form, uint64_t time, const char *body)
{
    if (form == FORM_PERF)
        return time > UINT64_MAX - UINT32_MAX - 1000;
    return form == FORM_FTRACE && time == 0 && strstr(body, "trace_event_clock_sync:");
}
