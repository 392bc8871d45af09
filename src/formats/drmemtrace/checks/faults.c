/* How a fault becomes a finding: on its own, as a repeat, or as the consequence of another. */
#include <stdlib.h>

#include "../describe.h"
#include "inspection.h"

/* These concern a whole thread or its clock, so they neither follow from a fault nor cause one. */
static bool stands_alone(enum check check)
{
    switch (check) {
    case CHECK_TIME_ORDER:
    case CHECK_HAS_EXIT:
    case CHECK_DUPLICATE_TID:
    case CHECK_HAS_LINE_SIZE:
    case CHECK_HAS_PAGE_SIZE:
    case CHECK_HAS_ICOUNT:
    case CHECK_HAS_ENDPOINT:
    case CHECK_THREAD_HAS_INSTR:
    case CHECK_FILETYPE_EXCLUSIVE:
    case CHECK_SYSCALL_FILETYPE:
    case CHECK_BLOCKING_FILETYPE:
    case CHECK_TEMPLATE_ONE_KIND:
    case CHECK_TEMPLATE_DEFAULT:
    case CHECK_TEMPLATE_SWITCHES:
    case CHECK_REGDEPS_ARCH:
        return true;
    default:
        return false;
    }
}

static bool relies_on_header(enum check check)
{
    return check == CHECK_CHUNK_SIZE ||
           (stands_alone(check) && check != CHECK_TIME_ORDER && check != CHECK_HAS_EXIT);
}

/* Healthy traces of some tools never satisfy these, so they hold only a shard that once does. */
static bool needs_proof(enum check check)
{
    return check == CHECK_SYSCALL_STAMP || check == CHECK_SWITCH_PRESENT;
}

/* One bad record upsets the checks up to the next instruction, which is compared with it. */
static bool follows_from_episode(const struct inspector *inspector, const struct finding *finding)
{
    const struct episode *episode = &inspector->episode;
    if (!episode->is_open || stands_alone(finding->check))
        return false;
    const struct finding *cause = &inspector->findings.items[episode->finding];
    /* Lost records take with them the encodings that the rest of their chunk relies on. */
    bool lost_its_encoding = finding->check == CHECK_MISSING_ENCODING &&
                             episode->part == inspector->part && check_shows_loss(cause->check);
    return (finding->place.instruction <= episode->instruction + 1 || lost_its_encoding) &&
           cause->severity <= finding->severity;
}

static size_t index_of_like(const struct findings *findings, const struct finding *finding)
{
    size_t index = 0;
    while (index < findings->count && (findings->items[index].check != finding->check ||
                                       findings->items[index].severity != finding->severity))
        index++;
    return index;
}

static uint64_t latest_time_in_thread(const struct findings *findings, int64_t tid)
{
    uint64_t latest = 0;
    for (size_t i = 0; i < findings->count; i++) {
        const struct place *place = &findings->items[i].place;
        if (place->tid == tid && place->time != UNKNOWN)
            latest = greater(latest, place->time);
    }
    return latest;
}

static void name_other_record(const struct inspector *inspector, const struct record *other,
                              struct finding *finding)
{
    struct place place = { finding->place.stream, other->tid,         NO_ID,
                           other->number,         other->instruction, UNKNOWN };
    finding_contradicts(finding, place, "record %s: %s", text_count(other->number).text,
                        describe_record(inspector->trace, place.stream, other).text);
}

static PRINTF_LIKE(4, 0) void raise_fault(struct inspector *inspector, struct finding finding,
                                          const struct record *other, const char *format,
                                          va_list arguments)
{
    if (inspector->skipped[finding.check] ||
        (inspector->header_is_lost && relies_on_header(finding.check)))
        return;
    if (inspector->faults_in_part++ == 0)
        inspector->first_fault_in_part = finding.place;
    if (follows_from_episode(inspector, &finding)) {
        inspector->findings.items[inspector->episode.finding].consequences++;
        return;
    }
    struct findings *findings =
        needs_proof(finding.check) ? &inspector->unproven : &inspector->findings;
    size_t index = index_of_like(findings, &finding);
    if (!stands_alone(finding.check) && !needs_proof(finding.check))
        inspector->episode =
            (struct episode){ index, finding.place.instruction, inspector->part, true };
    if (index < findings->count) {
        findings->items[index].count++;
        return;
    }
    if (other && is_some(other))
        name_other_record(inspector, other, &finding);
    finding.not_before = latest_time_in_thread(findings, finding.place.tid);
    char *text = memory_vprintf(format, arguments);
    struct word subject = finding.place.tid == NO_ID
                              ? trace_stream_name(inspector->trace, finding.place.stream)
                              : text_thread(finding.place.tid);
    findings_add(findings, finding, "%s %s", subject.text, text);
    free(text);
}

void fault(struct inspector *inspector, enum check check, const struct record *other,
           const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    raise_fault(inspector, finding_at(check, inspector->place), other, format, arguments);
    va_end(arguments);
}

void fault_with_severity(struct inspector *inspector, enum check check, enum severity severity,
                         const struct record *other, const char *format, ...)
{
    struct finding finding = finding_at(check, inspector->place);
    finding.severity = severity;
    va_list arguments;
    va_start(arguments, format);
    raise_fault(inspector, finding, other, format, arguments);
    va_end(arguments);
}

bool blame_earlier_fault(struct inspector *inspector)
{
    const struct episode *episode = &inspector->episode;
    struct finding *cause = episode->is_open ? &inspector->findings.items[episode->finding] : NULL;
    if (!cause || episode->part + 1 < inspector->part || cause->severity != SEVERITY_ERROR)
        return false;
    cause->consequences++;
    return true;
}

uint64_t faults_withdraw_part(struct inspector *inspector)
{
    findings_truncate(&inspector->findings, inspector->findings_before_part);
    findings_truncate(&inspector->unproven, 0);
    inspector->episode.is_open = false;
    return inspector->faults_in_part;
}

void faults_end_shard(struct inspector *inspector)
{
    for (size_t i = 0; i < inspector->unproven.count; i++) {
        const struct finding *finding = &inspector->unproven.items[i];
        if (inspector->is_proven[finding->check])
            findings_add(&inspector->findings, *finding, "%s", finding->message);
    }
}
