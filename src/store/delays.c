/* A kernel capture's gaps: its worst scheduling delays. */
#include "delays.h"

static struct gap gap_of(const struct delay *delay, bool is_coarse)
{
    return (struct gap){
        .place = { 0, delay->tid, delay->cpu, delay->record, UNKNOWN,
                   delay->ready_time + delay->duration_ns },
        .duration_ns = delay->duration_ns,
        .instructions = UNKNOWN,
        .reason = delay->was_preempted ? GAP_PREEMPTION : GAP_WAKE_UP,
        .delay = *delay,
        .is_rounded = is_coarse,
    };
}

void delays_list(const struct census *census, uint64_t min_ns, uint64_t most, struct table *gaps)
{
    for (size_t i = 0; i < lesser(census->delays.count, most); i++) {
        struct gap gap = gap_of(&census->delays.items[i], census->totals.is_coarse);
        if (gap.duration_ns >= min_ns)
            table_append(gaps, &gap);
    }
}

struct sentence delay_story(const struct survey *survey, const struct gap *gap)
{
    const struct delay *delay = &gap->delay;
    struct sentence text =
        text_sentence("%s waits %s for ", survey_thread_name(survey, delay->tid).text,
                      text_duration(delay->duration_ns).text);
    text_append(&text, delay->cpu == NO_ID ? "a cpu" : "cpu %s", text_id(delay->cpu).text);
    if (delay->was_preempted)
        text_append(&text, " after it is preempted.");
    else if (delay->waker == IDLE_TID)
        text_append(&text, " after an interrupt wakes it.");
    else
        text_append(&text, " after %s wakes it.",
                    delay->waker == NO_ID ? "something"
                                          : survey_thread_name(survey, delay->waker).text);
    struct word share = text_word(" for the last %s", text_duration(delay->held_ns).text);
    if (delay->held_ns == delay->duration_ns)
        share = text_word(" all that time");
    else if (delay->held_ns == UNKNOWN || delay->held_ns == 0)
        share = text_word(" just before");
    if (delay->holder == IDLE_TID)
        text_append(&text, " The cpu is idle%s.", share.text);
    else if (delay->holder != NO_ID)
        text_append(&text, " %s holds the cpu%s.", survey_thread_name(survey, delay->holder).text,
                    share.text);
    if (delay->spans_loss)
        text_append(&text, " Doubtful: events are missing meanwhile, so it may have run.");
    if (gap->is_rounded)
        text_append(&text, " Doubtful: the clock's step makes it up to %s more or less.",
                    text_duration(survey->census.totals.step_ns).text);
    return text;
}
