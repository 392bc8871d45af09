#include "weft/delays.h"

#include <stdlib.h>

#include "weft/map.h"

enum {
    /* A cpu whose first event comes later than this may not have been recorded yet. */
    LATEST_CPU_START_NS = 10000000
};

struct gap delay_gap(const struct survey *survey, uint64_t row)
{
    struct delay delay = delay_at(survey->census.log.delays, row);
    return (struct gap){
        .place = { 0, delay.tid, delay.cpu, delay.record, UNKNOWN, delay.stay.to },
        .duration_ns = clock_elapsed_ns(&survey->trace->clock, delay.ready_time, delay.stay.to),
        .instructions = UNKNOWN,
        .reason = delay.flags & DELAY_PREEMPTED ? GAP_PREEMPTION : GAP_WAKE_UP,
        .delay = delay,
        .is_rounded = survey->census.totals.is_coarse,
    };
}

const char *delay_interrupt(const struct survey *survey, const struct delay *delay)
{
    bool is_named = delay->interrupt > 0 && delay->interrupt <= survey->census.interrupts.count;
    return is_named ? survey->census.interrupts.items[delay->interrupt - 1].text : NULL;
}

/* Steps to a delay's stay before this one. False if there is none. */
static bool step_back(const struct survey *survey, struct queue_stay *stay)
{
    uint64_t link = stay->previous;
    if (link == 0 || link > table_count(survey->census.log.stays))
        return false;
    *stay = queue_stay_at(survey->census.log.stays, link - 1);
    return stay->previous < link;
}

int64_t delay_queued_cpu(const struct survey *survey, const struct delay *delay)
{
    struct map totals = { .value_size = sizeof(uint64_t) };
    struct queue_stay stay = delay->stay;
    int64_t cpu = stay.cpu;
    uint64_t longest = 0;
    do {
        uint64_t *total = map_obtain(&totals, (uint64_t)stay.cpu, NULL);
        *total += capped_difference(stay.to, stay.from);
        if (*total > longest) {
            longest = *total;
            cpu = stay.cpu;
        }
    } while (step_back(survey, &stay));
    map_clear(&totals);
    return cpu;
}

/* Adds the part of a run that lies within a stay. `holders` maps threads to their `struct holder`.
 */
static void add_run(const struct survey *survey, const struct queue_stay *stay, struct holder run,
                    struct map *holders)
{
    uint64_t from = greater(run.time, stay->from);
    uint64_t to = lesser(capped_sum(run.time, run.ticks), stay->to);
    if (to <= from)
        return;
    const struct thread *thread = survey_thread_at(survey, run.tid, to);
    struct holder *holder =
        map_obtain(holders, thread ? (uint64_t)(thread - survey->threads.items) : UNKNOWN, NULL);
    *holder = (struct holder){ run.tid, to, holder->ticks + (to - from) };
}

static int id_against_cpu(const void *id, const void *cpu)
{
    ORDER_BY(*(const int64_t *)id, ((const struct cpu_totals *)cpu)->cpu);
    return 0;
}

/* Only a capture of all threads shows that a run went on where it has no event: before its cpu's
 * first switch, and from its switch-in until the thread that waited had gone to another cpu. */
static void add_open_runs(const struct survey *survey, const struct queue_stay *stay,
                          struct map *holders)
{
    const struct census *census = &survey->census;
    if (!census->totals.is_system_wide || census->totals.is_thinned || census->cpus.count == 0)
        return;
    const struct cpu_totals *cpu = bsearch(&(int64_t){ stay->cpu }, census->cpus.items,
                                           census->cpus.count, sizeof *cpu, id_against_cpu);
    if (cpu && cpu->first_tid != NO_ID &&
        cpu->first_event_time <= greater(capped_sum(stay->from, LATEST_CPU_START_NS), stay->to))
        add_run(survey, stay, (struct holder){ cpu->first_tid, 0, cpu->first_switch_time },
                holders);
    if (stay->holder != NO_ID)
        add_run(survey, stay, (struct holder){ stay->holder, stay->holder_since, UNKNOWN },
                holders);
}

static void add_finished_runs(const struct survey *survey, const struct queue_stay *stay,
                              struct map *holders)
{
    const struct table *slices = survey->streams[0].slices;
    for (uint64_t link = stay->latest_run, bound = table_count(slices);
         link > 0 && link <= bound;) {
        struct slice run = slice_at(slices, link - 1);
        if (run.end_time <= stay->from)
            return;
        add_run(survey, stay,
                (struct holder){ run.tid == NO_ID ? IDLE_TID : run.tid, run.time,
                                 capped_difference(run.end_time, run.time) },
                holders);
        bound = link - 1;
        link = run.previous_on_cpu;
    }
}

static int longest_first(const void *left, const void *right)
{
    const struct holder *a = left;
    const struct holder *b = right;
    ORDER_BY(b->ticks, a->ticks);
    ORDER_BY(a->tid, b->tid);
    ORDER_BY(a->time, b->time);
    return 0;
}

struct holders delay_holders(const struct survey *survey, const struct delay *delay)
{
    struct map found = { .value_size = sizeof(struct holder) };
    struct holders holders = { 0 };
    struct queue_stay stay = delay->stay;
    do {
        add_open_runs(survey, &stay, &found);
        add_finished_runs(survey, &stay, &found);
    } while (step_back(survey, &stay));
    for (size_t i = 0; i < found.count; i++)
        VECTOR_PUSH(&holders, *(struct holder *)map_value(&found, i));
    VECTOR_SORT(&holders, longest_first);
    map_clear(&found);
    return holders;
}

static void tell_cause(const struct survey *survey, const struct delay *delay,
                       struct sentence *text)
{
    const char *interrupt = delay_interrupt(survey, delay);
    if (delay->flags & DELAY_PREEMPTED)
        text_append(text, " after it is preempted");
    else if (interrupt)
        text_append(text, " after an interrupt (%s) wakes it", interrupt);
    else if (delay->waker == IDLE_TID || delay->waker == NO_ID)
        text_append(text, " after %s wakes it",
                    delay->waker == NO_ID ? "something" : "an interrupt");
    else
        text_append(text, " after %s%s wakes it",
                    survey_thread_name(survey, delay->waker, delay->ready_time).text,
                    delay->flags & DELAY_UNKNOWN_CONTEXT ? ", or an interrupt on its cpu," : "");
    text_append(text, "%s.", delay->flags & DELAY_EARLY_WAKE_UP ? " on its way to sleep" : "");
}

static void tell_doubts(const struct survey *survey, const struct gap *gap, struct sentence *text)
{
    static const struct {
        enum delay_doubt doubt;
        const char *reason;
    } reasons[] = {
        { DOUBT_THINNED_EVENTS, "the tracepoints were sampled, so it may have run" },
        { DOUBT_SHIFTED_STATES, "the states are shifted, so it may have slept" },
        { DOUBT_UNRECORDED_CPU, "it may have run on a cpu that was not recorded" },
        { DOUBT_MISSING_EVENTS, "events are missing meanwhile, so it may have run" },
        { DOUBT_WOKEN_TWICE,
          "it was woken before with no run recorded, so it may have waited longer" },
    };
    size_t i = 0;
    while (i < LENGTH(reasons) && !(gap->delay.doubts & reasons[i].doubt))
        i++;
    if (i < LENGTH(reasons))
        text_append(text, " Doubtful: %s.", reasons[i].reason);
    if (gap->is_rounded)
        text_append(text, " Doubtful: the clock's step makes it up to %s more or less.",
                    text_duration(survey->census.totals.step_ns).text);
}

static void tell_holders(const struct survey *survey, const struct delay *delay,
                         struct sentence *text)
{
    enum {
        MOST_NAMED = 3
    };
    const struct clock *clock = &survey->trace->clock;
    struct holders holders = delay_holders(survey, delay);
    uint64_t others = 0;
    for (size_t i = 0; i < holders.count; i++) {
        const struct holder *holder = &holders.items[i];
        struct word name = survey_thread_name(survey, holder->tid, holder->time);
        struct word length = clock_duration_text(clock, holder->ticks);
        if (i == 0 && holder->tid == IDLE_TID)
            text_append(text, " The cpu is idle");
        else if (i == 0)
            text_append(text, " %s holds the cpu", name.text);
        else if (i < MOST_NAMED)
            text_append(text, ", %s", name.text);
        if (holder->ticks == delay_ticks(delay))
            text_append(text, " all that time");
        else if (i < MOST_NAMED)
            text_append(text, " for %s", length.text);
        else
            others += holder->ticks;
    }
    if (holders.count > MOST_NAMED)
        text_append(text, ", and %s for %s", text_counted(holders.count - MOST_NAMED, "other").text,
                    clock_duration_text(clock, others).text);
    text_append(text, "%s", holders.count > 0 ? "." : "");
    free(holders.items);
}

struct sentence delay_story(const struct survey *survey, const struct gap *gap)
{
    const struct delay *delay = &gap->delay;
    int64_t cpu = delay_queued_cpu(survey, delay);
    struct sentence text = text_sentence(
        "%s waits %s for ", survey_thread_name(survey, delay->tid, delay->stay.to).text,
        clock_duration_text(&survey->trace->clock, delay_ticks(delay)).text);
    text_append(&text, cpu == NO_ID ? "a cpu" : "cpu %s", text_id(cpu).text);
    if (cpu != NO_ID && delay->flags & DELAY_INFERRED_MOVE)
        text_append(&text, " (a guess: its migration was not recorded)");
    tell_cause(survey, delay, &text);
    tell_doubts(survey, gap, &text);
    tell_holders(survey, delay, &text);
    if (delay->cpu != cpu && delay->cpu != NO_ID)
        text_append(&text, " It then runs on cpu %s.", text_id(delay->cpu).text);
    return text;
}
