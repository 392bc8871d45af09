/* A capture as text: that of `perf script`, of ftrace in its variants, or of `trace-cmd report`.
 *
 * A line starts with a thread's name, which may hold anything. So nothing is split at blanks: each
 * form is anchored on the whole run from the tid to the time. */
#include <stdlib.h>
#include <string.h>

#include "bodies.h"
#include "weft/lines.h"

enum {
    LINES_TO_RECOGNISE = 5000, /* a header, or the page around a systrace */
    LINES_TO_FIRST_ROUND = 50000,
    LINES_PER_ROUND = 4096,
};

enum form {
    FORM_FTRACE,
    FORM_LATENCY,
    FORM_PERF,
    FORM_LOST,
    FORM_ENTRIES,
    FORM_STARTED,
    FORM_ROUND,
    FORM_STRANGE, /* it has a time, and is no event that weft can read */
    FORM_QUIET,
    FORM_COUNT,
};

#define FTRACE_THREAD "^ *(?<name>" ANY_NAME ")-(?<tid>\\d+) +"
#define FTRACE_EVENT ": +(?:\\(\\+\\d+\\) +)?(?<event>[A-Za-z_][\\w.]*)(?::|(?![\\w.=])) *"
#define FLAGS "(?<flags>[.A-Za-z][.\\w]{2,8})"
#define SECONDS "(?<seconds>\\d+)\\.(?<fraction>\\d+)"

static const char *const expressions[FORM_COUNT] = {
    [FORM_FTRACE] = FTRACE_THREAD "(?:\\( *(?:(?<pid>\\d+)|-+)\\) +)?\\[(?<cpu>\\d+)\\] *"
                                  "(?:" FLAGS " +)?(?:" SECONDS "|(?<ticks>\\d+))" FTRACE_EVENT,
    [FORM_LATENCY] = FTRACE_THREAD "(?<cpu>\\d+)" FLAGS " +"
                                   "(?:(?<microseconds>\\d+)us.?|" SECONDS ")" FTRACE_EVENT,
    /* -F adds the mode and the time of day, and can drop the name or the tid. "sched:sched_switch:"
     * is a tracepoint, and "cycles:ppp:" a counter with modifiers. */
    [FORM_PERF] =
        "^(?:(?=(?: {0,7}| {17,})[\\d/]{1,15} +[\\[\\d])(?! *\\d+ +-?[\\d/]+ ) *| "
        "*(?<name>" ANY_NAME "?) +)"
        "(?:(?:(?<pid>-?\\d+)/)?(?<tid>-?\\d+) +|(?=\\[\\d))"
        "(?:\\[(?<cpu>-?\\d+)\\] +)?(?:[KUHGgMESp]+ +)?(?:[\\d-]{10} [\\d:.]+ +)?" SECONDS ": +"
        "(?:(?=PERF_RECORD_)|(?:(?<period>\\d+) +)?"
        "(?:(?<system>\\w+):(?![ukhpPGHDSWe]+:))?(?<event>[A-Za-z]\\S*):(?: +|$))",
    [FORM_LOST] =
        "^CPU: ?(?<cpu>\\d+) \\[(?:LOST (?<lost>\\d+) EVENTS|(?<dropped>\\d+) EVENTS DROPPED)",
    [FORM_ENTRIES] = "^#.*(?:entries-written: | us, #)(?<kept>\\d+)/(?<written>\\d+)",
    [FORM_STARTED] = "^#+ CPU (?<cpu>\\d+) buffer started",
    [FORM_ROUND] = "^PERF_RECORD_FINISHED_ROUND",
    [FORM_STRANGE] = "^(?!#).* \\d+\\.\\d{6,9}: ",
    [FORM_QUIET] = "^(?:#|\\s|$|PERF_RECORD_|cpus=\\d|version = \\d|CPU \\d+ is empty)",
};

struct text {
    struct intake *intake;
    struct lines *lines;
    struct pattern *patterns[FORM_COUNT];
    struct bodies *bodies;
    enum form form; /* of the latest event */
    uint64_t number, unread, first_unread;
    uint64_t events, promised_events;
    bool is_unsorted; /* perf script keeps the order of the file if it shows the rounds */
    VECTOR(struct kernel_event) losses; /* that wait for the next event's time */
};

static void compile(struct pattern **patterns)
{
    for (enum form form = 0; form < FORM_COUNT; form++)
        patterns[form] = pattern_of_ours(expressions[form], 0);
}

static bool shows_rounds(const struct container *container, struct pattern *round)
{
    struct lines *lines = lines_open_head(container);
    const char *line = "";
    for (int i = 0; i < LINES_TO_FIRST_ROUND && line && !pattern_match(round, line); i++)
        line = lines_next(lines);
    bool found = line && pattern_match(round, line);
    lines_close(lines);
    return found;
}

static void *open_dialect(struct intake *intake)
{
    struct text *text = memory_zeroed(1, sizeof *text);
    text->intake = intake;
    text->lines = lines_open(&intake->capture->files.items[0]);
    text->bodies = bodies_new(intake);
    compile(text->patterns);
    text->is_unsorted = shows_rounds(&intake->capture->files.items[0], text->patterns[FORM_ROUND]);
    return text;
}

static void close_dialect(void *state)
{
    struct text *text = state;
    for (enum form form = 0; form < FORM_COUNT; form++)
        pattern_free(text->patterns[form]);
    lines_close(text->lines);
    bodies_free(text->bodies);
    free(text->losses.items);
    free(text);
}

/* In integers, since a double cannot hold nanoseconds since a boot of months ago. */
static uint64_t time_in(const struct pattern *pattern)
{
    struct sentence fraction;
    if (!pattern_group(pattern, "fraction", &fraction)) {
        int64_t microseconds = number_in_group(pattern, "microseconds");
        return microseconds != NO_ID ? capped_product((uint64_t)microseconds, 1000)
                                     : (uint64_t)number_in_group(pattern, "ticks");
    }
    uint64_t ns = 0;
    for (size_t i = 0, digits = strlen(fraction.text); i < 9; i++)
        ns = ns * 10 + (i < digits ? (uint64_t)(fraction.text[i] - '0') : 0);
    return capped_sum(capped_product((uint64_t)number_in_group(pattern, "seconds"), 1000000000),
                      ns);
}

/* The place of the context among the flags varies with the kernel, but no other flag has one of
 * its letters. */
static enum event_context context_in(const struct pattern *pattern)
{
    struct sentence flags;
    if (!pattern_group(pattern, "flags", &flags))
        return CONTEXT_UNKNOWN;
    if (strpbrk(flags.text, "zZ"))
        return CONTEXT_NMI;
    if (strpbrk(flags.text, "hH"))
        return CONTEXT_HARDIRQ;
    return strchr(flags.text, 's') ? CONTEXT_SOFTIRQ : CONTEXT_TASK;
}

static uint32_t leading_name(struct text *text, const struct pattern *pattern)
{
    struct sentence name = { "" };
    pattern_group(pattern, "name", &name);
    size_t size = strlen(name.text);
    while (size > 0 && name.text[size - 1] == ' ')
        size--;
    /* perf writes ":123" for a thread whose name it does not know. */
    return *name.text == ':' ? 0 : lexicon_number(&text->intake->lexicon, name.text, size);
}

static void read_sample(struct text *text, const char *name, const char *body,
                        struct kernel_event *event)
{
    char *end;
    uint64_t address = strtoull(body, &end, 16);
    int64_t period = number_in_group(text->patterns[FORM_PERF], "period");
    event->kind = EVENT_SAMPLE;
    event->type_name = lexicon_number(&text->intake->lexicon, name, SIZE_MAX);
    const char *modifiers = strrchr(name, ':');
    if (modifiers && !strchr(modifiers, 'u') != !strchr(modifiers, 'k'))
        event->flags |= EVENT_ONE_MODE;
    event->subject = event->tid;
    event->value = end > body ? address : UNKNOWN;
    event->other = strstr(name, "-clock") && period <= INT32_MAX ? (int32_t)period : 0;
    if (strstr(name, "faults") || strstr(name, "switches") || strstr(name, "migrations"))
        event->other = NO_ID;
}

static void take_event(struct text *text, const char *line)
{
    const struct pattern *pattern = text->patterns[text->form];
    const char *body = line + pattern_match_end(pattern);
    struct kernel_event event = event_blank(EVENT_NONE);
    struct sentence name;
    struct sentence system;
    if (text->events++ == 0)
        text->intake->counts_ticks = pattern_group(pattern, "ticks", &name);
    if (text->events == 1 && text->intake->counts_ticks)
        intake_report(text->intake, CHECK_UNKNOWN_CLOCK,
                      "its trace_clock is a counter, whose ticks weft shows as nanoseconds. The "
                      "clocks local, global and mono are in seconds");
    event.time = time_in(pattern);
    event.cpu = (int32_t)number_in_group(pattern, "cpu");
    event.tid = (int32_t)number_in_group(pattern, "tid");
    event.pid = (int32_t)number_in_group(pattern, "pid");
    event.context = (uint8_t)context_in(pattern);
    if (!pattern_group(pattern, "event", &name))
        bodies_read_perf_record(text->bodies, body, &event);
    else if (text->form == FORM_PERF && !pattern_group(pattern, "system", &system))
        read_sample(text, name.text, body, &event);
    else
        bodies_read_tracepoint(text->bodies, name.text, body, &event);
    if (event.kind == EVENT_SAMPLE || event.kind == EVENT_SWITCH_IN ||
        event.kind == EVENT_SWITCH_OUT)
        event.subject_name = leading_name(text, pattern);
    if (event.kind == EVENT_NONE)
        return;
    for (size_t i = 0; i < text->losses.count; i++) {
        text->losses.items[i].time = event.time;
        merger_add(text->intake->merger, &text->losses.items[i]);
    }
    text->losses.count = 0;
    /* These tools sort, so whatever is out of order here came too late for that. */
    intake_add(text->intake, &event,
               text->is_unsorted ? text->intake->flushed : text->intake->newest);
}

static void note_loss(struct text *text, int64_t cpu, int64_t count)
{
    enum {
        MOST_WAITING = 8192
    };
    struct kernel_event loss = event_blank(EVENT_LOSS);
    loss.cpu = (int32_t)cpu;
    loss.value = count > 0 ? (uint64_t)count : 0;
    text->intake->tells_loss = true;
    if ((count > 0 || cpu != NO_ID) && text->losses.count < MOST_WAITING)
        VECTOR_PUSH(&text->losses, loss);
}

/* Nothing shows that a last line without its end is whole, but that it reads well. */
static void doubt_last_line(struct text *text, bool is_read)
{
    if (!is_read || (text->events < text->promised_events && text->unread == 0))
        intake_report(text->intake, CHECK_CUT_FILE, "the text is cut short in line %s",
                      text_count(text->number).text);
}

/* Other lines that start with a blank are call chains, or the rest of an event. */
static bool is_head_of_event(const char *line)
{
    return *line == ' ' && line[strspn(line, " ")] != '=';
}

static uint64_t complaints(const struct text *text)
{
    uint64_t count = text->unread;
    for (size_t i = 0; i < text->intake->findings.count; i++)
        count += text->intake->findings.items[i].count;
    return count;
}

static void take_line(struct text *text, const char *line)
{
    /* One tool has written them all, so the latest form is by far the likeliest. */
    enum form form = text->form;
    if (!pattern_match(text->patterns[form], line)) {
        for (form = 0; form < FORM_COUNT && !pattern_match(text->patterns[form], line);)
            form++;
    }
    const struct pattern *pattern = form < FORM_COUNT ? text->patterns[form] : NULL;
    if (form <= FORM_PERF) {
        text->form = form;
        take_event(text, line);
    } else if (form == FORM_LOST) {
        int64_t lost = number_in_group(pattern, "lost");
        note_loss(text, number_in_group(pattern, "cpu"),
                  lost != NO_ID ? lost : number_in_group(pattern, "dropped"));
    } else if (form == FORM_STARTED) {
        note_loss(text, number_in_group(pattern, "cpu"), 0);
    } else if (form == FORM_ROUND) {
        intake_pass_round(text->intake);
    } else if (form == FORM_STRANGE) {
        intake_report(text->intake, CHECK_UNKNOWN_RECORD,
                      "line %s has a time, but not the thread and the event as weft knows them, "
                      "and is skipped",
                      text_count(text->number).text);
    } else if (form == FORM_ENTRIES) {
        text->promised_events = (uint64_t)number_in_group(pattern, "kept");
        note_loss(text, NO_ID,
                  number_in_group(pattern, "written") - number_in_group(pattern, "kept"));
    } else if (form == FORM_COUNT && text->unread++ == 0) {
        text->first_unread = text->number;
    }
}

static bool advance(void *state)
{
    struct text *text = state;
    const char *line = NULL;
    for (int i = 0; i < LINES_PER_ROUND && (line = lines_next(text->lines)); i++) {
        uint64_t events = text->events;
        uint64_t before = lines_was_whole(text->lines) ? 0 : complaints(text);
        text->number++;
        take_line(text, line);
        if (!lines_was_whole(text->lines) && events > 0)
            doubt_last_line(text, complaints(text) == before &&
                                      (text->events > events || !is_head_of_event(line)));
    }
    merger_end_round(text->intake->merger);
    text->intake->bytes_read = source_progress(lines_source(text->lines));
    if (line)
        return true;
    const struct source *source = lines_source(text->lines);
    if (format_check_of(source) != CHECK_COUNT)
        intake_report(text->intake, format_check_of(source), "%s, after line %s",
                      source_problem(source), text_count(text->number).text);
    if (text->unread > 0) {
        intake_report(text->intake, CHECK_UNREAD_LINES,
                      "weft does not understand %s of its %s; the first is line %s",
                      text_count(text->unread).text, text_counted(text->number, "line").text,
                      text_count(text->first_unread).text);
        text->intake->findings.items[text->intake->findings.count - 1].count = text->unread;
    }
    return false;
}

static const struct dialect dialect = { open_dialect, advance, close_dialect };

/* The form of the first event; FORM_ENTRIES for ftrace's header alone; or else FORM_COUNT. */
static enum form recognise(const struct container *container)
{
    struct pattern *patterns[FORM_COUNT];
    struct lines *lines = lines_open_head(container);
    enum form found = FORM_COUNT;
    const char *line;
    compile(patterns);
    for (int i = 0; i < LINES_TO_RECOGNISE && found > FORM_PERF && (line = lines_next(lines));
         i++) {
        for (enum form form = FORM_COUNT; form-- > 0;) {
            if ((form <= FORM_PERF || form == FORM_ENTRIES) && pattern_match(patterns[form], line))
                found = form;
        }
    }
    for (enum form form = 0; form < FORM_COUNT; form++)
        pattern_free(patterns[form]);
    lines_close(lines);
    return found;
}

static enum opening open_text(struct trace *trace, const char *path, struct error *error)
{
    struct container container;
    (void)error;
    if (!format_open_text(&container, path))
        return OPENING_NOT_MINE;
    enum form form = recognise(&container);
    if (form == FORM_COUNT) {
        container_close(&container);
        return OPENING_NOT_MINE;
    }
    capture_adopt(trace, &container, &dialect, form == FORM_PERF ? "perf-script" : "ftrace");
    return OPENING_DONE;
}

const struct format format_capture_text = CAPTURE_FORMAT(open_text);
