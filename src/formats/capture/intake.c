/* From a dialect to events in order. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "capture.h"

enum event_kind event_kind_named(const char *name)
{
    static const struct {
        const char *name;
        enum event_kind kind;
    } kinds[] = {
        { "sched_switch", EVENT_SWITCH },        { "sched_waking", EVENT_WAKE },
        { "sched_wakeup", EVENT_WAKE },          { "sched_wakeup_new", EVENT_WAKE },
        { "sched_migrate_task", EVENT_MIGRATE }, { "sched_stat_runtime", EVENT_RUNTIME },
    };
    for (size_t i = 0; i < LENGTH(kinds); i++) {
        if (strcmp(name, kinds[i].name) == 0)
            return kinds[i].kind;
    }
    return EVENT_OTHER;
}

enum wake_stage event_wake_stages(const char *name)
{
    if (strcmp(name, "sched_wakeup") == 0)
        return STAGE_WAKEUP;
    return strcmp(name, "sched_wakeup_new") == 0 ? STAGE_BIRTH : STAGE_WAKING;
}

struct word event_state_name(uint64_t state)
{
    static const char *const timeless[] = { "R", "S", "D" };
    /* The bit for "preempted" has been each of these. */
    if (state == 256 || state == 1024 || state == 2048 || state == 4096)
        return text_word("R+");
    return state < LENGTH(timeless) ? text_word("%s", timeless[state])
                                    : text_word("%" PRIu64, state);
}

void intake_pass_round(struct intake *intake)
{
    intake->flushed = intake->newest_at_round;
    intake->newest_at_round = intake->newest;
}

/* A text is its number of words, and then those. */
uint64_t intake_keep_text(struct intake *intake, const char *text)
{
    if (!intake->texts)
        return 0;
    struct sentence padded = { "" };
    text_append(&padded, "%s", text);
    uint64_t place = table_count(intake->texts);
    uint64_t words = strlen(padded.text) / sizeof words + 1;
    table_append(intake->texts, &words);
    table_write(intake->texts, place + 1, (size_t)words, padded.text);
    return place;
}

struct sentence intake_text(const struct intake *intake, uint64_t value)
{
    struct sentence text;
    uint64_t words;
    table_read(intake->texts, value, 1, &words);
    table_read(intake->texts, value + 1, (size_t)words, text.text);
    return text;
}

void intake_report(struct intake *intake, enum check check, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *cause = memory_vprintf(format, arguments);
    va_end(arguments);
    findings_fold(&intake->findings, 0, finding_at(check, place_nowhere()), "%s: %s",
                  intake->capture->name, cause);
    free(cause);
}

bool intake_report_source(struct intake *intake, const struct source *source)
{
    enum check check = format_check_of(source);
    if (check == CHECK_COUNT)
        return false;
    intake_report(intake, check, "%s", source_problem(source));
    return true;
}

void sequence_open(struct sequence *sequence, const struct capture *capture, struct pager *pager,
                   bool keeps_texts)
{
    *sequence = (struct sequence){
        .intake = { .capture = capture,
                    .merger = merger_new(pager),
                    .texts = keeps_texts ? table_new(pager, sizeof(uint64_t)) : NULL },
    };
    sequence->state = capture->dialect->open(&sequence->intake);
}

void sequence_close(struct sequence *sequence)
{
    struct intake *intake = &sequence->intake;
    intake->capture->dialect->close(sequence->state);
    merger_free(intake->merger);
    lexicon_clear(&intake->lexicon);
    table_free(intake->texts);
    findings_clear(&intake->findings);
}

void sequence_read(struct sequence *sequence)
{
    sequence->has_ended = !sequence->intake.capture->dialect->advance(sequence->state);
    if (sequence->has_ended)
        merger_end(sequence->intake.merger);
}

bool sequence_advance(struct sequence *sequence)
{
    if (sequence->has_ended)
        return false;
    sequence_read(sequence);
    merger_admit(sequence->intake.merger);
    return true;
}
