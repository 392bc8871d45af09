#include "weft/comparison.h"

#include <stdlib.h>

#include "weft/check.h"
#include "weft/kinship.h"

struct builder {
    struct comparison *comparison;
    struct recording recording;
    const struct workspace *workspace;
    struct error *error;
    struct subject others[SIDE_COUNT]; /* the sides that are traces, but not the recording */
};

static void note_damage(struct comparison *comparison, const struct findings *findings)
{
    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *finding = &findings->items[i];
        if (check_is_damage(finding->check))
            findings_add(&comparison->damage, *finding, "%s", finding->message);
    }
}

bool comparison_is_damaged(const struct comparison *comparison)
{
    for (size_t i = 0; i < comparison->damage.count; i++) {
        if (!check_tells_of_other_windows(comparison->damage.items[i].check))
            return true;
    }
    return false;
}

/* NULL if there is no such file, or it has no entries; `damage` may then say why. */
static struct schedule *load_claimed(const struct survey *survey, const struct trace *trace,
                                     enum claim_kind kind, struct findings *damage)
{
    struct claim *claim = claim_load(trace, kind, table_pager(survey->slices));
    struct schedule *schedule = NULL;
    if (claim)
        findings_copy(damage, &claim->damage);
    if (claim && table_count(claim->entries) > 0) {
        struct place ignored;
        bool repair = survey->trace->expects_modulo_starts;
        bool wrapped = claim_unwrap(claim, survey, repair, &ignored) > 0;
        schedule = schedule_from_claim(claim, survey);
        schedule->modulo_starts = wrapped && !repair;
    }
    claim_free(claim);
    return schedule;
}

static struct schedule *schedule_of_claim(struct builder *builder, const struct side_source *source)
{
    struct findings *damage = &builder->comparison->damage;
    size_t before = damage->count;
    struct schedule *schedule =
        load_claimed(builder->recording.survey, source->trace, source->claim, damage);
    if (!schedule && damage->count > before)
        error_set(builder->error, "%s", damage->items[before].message);
    else if (!schedule)
        error_set(builder->error,
                  "%s: the schedule is empty, as the converter leaves it unless it writes zip "
                  "shards, so there is nothing to compare",
                  source->trace->claim_paths[source->claim]);
    return schedule;
}

static void note_strangers(struct builder *builder, const struct schedule *schedule,
                           const char *path)
{
    const struct survey *survey = builder->recording.survey;
    int64_t tid = kinship_first_stranger(survey, schedule);
    if (tid != NO_ID && survey->trace->sharding == BY_THREAD)
        findings_add(&builder->comparison->damage, finding_at(CHECK_UNKNOWN_INPUT, place_nowhere()),
                     "%s runs %s, which has no shard in %s", path, text_thread(tid).text,
                     survey->trace->path);
}

static void note_misfits(struct builder *builder, const struct journal *journal,
                         const struct trace *trace)
{
    const struct survey *survey = builder->recording.survey;
    struct findings misfits = { 0 };
    check_journal_fits(survey, journal, trace->path, &misfits);
    if (misfits.count > 0)
        findings_add(
            &builder->comparison->damage, misfits.items[0],
            "%s; it may come from another recording than %s, or from only some of its shards",
            misfits.items[0].message, survey->trace->path);
    findings_clear(&misfits);
}

static struct schedule *schedule_of_journal(struct builder *builder, const struct trace *trace,
                                            enum side side)
{
    struct journal *journal = journal_load(trace, builder->workspace->means.pager);
    struct schedule *schedule = schedule_from_journal(journal, builder->recording.survey);
    uint64_t *unread = &builder->comparison->unread_lines[side];
    *unread = journal->is_authority ? UNKNOWN : 0;
    for (size_t i = 0; i < journal->findings.count; i++) {
        if (journal->findings.items[i].check == CHECK_UNREAD_LINES)
            *unread = journal->findings.items[i].count;
    }
    if (trace != builder->recording.survey->trace)
        note_damage(builder->comparison, &journal->findings);
    if (builder->recording.survey->trace->sharding == BY_THREAD)
        note_misfits(builder, journal, trace);
    journal_free(journal);
    return schedule;
}

/* Without the trace, a replay's turns are compared in the order that its own files suggest. */
static void note_turn_order(struct builder *builder, const struct survey *survey)
{
    for (size_t i = 0; i < survey->findings.count; i++) {
        const struct finding *finding = &survey->findings.items[i];
        if (finding->check == CHECK_TURN_ORDER &&
            builder->recording.survey->trace->sharding != BY_THREAD)
            findings_add(&builder->comparison->caveats, *finding, "%s: %s", survey->trace->path,
                         finding->message);
    }
}

static bool read_others(struct builder *builder, const struct pairing *pairing)
{
    for (enum side side = SIDE_A; side < SIDE_COUNT; side++) {
        const struct trace *trace = pairing->sides[side].trace;
        if (pairing->sides[side].account == ACCOUNT_CLAIM || trace_is_listing(trace) ||
            trace == builder->recording.survey->trace)
            continue;
        builder->others[side] = subject_open(trace, builder->workspace);
        if (!subject_complete(&builder->others[side], builder->workspace))
            return error_set(builder->error, "%s: reading was cancelled", trace->path);
        check_list_damage(builder->others[side].survey, &builder->comparison->damage);
        note_turn_order(builder, builder->others[side].survey);
    }
    return true;
}

static bool is_of_another_run(const struct builder *builder, enum side side)
{
    const struct survey *other = builder->others[side].survey;
    return other && !kinship_of_surveys(builder->recording.survey, other);
}

/* Not if the user has only named the wrong trace for a side. */
static bool are_two_runs(const struct builder *builder, const struct pairing *pairing)
{
    return pairing->owned[SIDE_B] && !trace_is_listing(pairing->sides[SIDE_A].trace) &&
           !trace_is_listing(pairing->sides[SIDE_B].trace) &&
           is_of_another_run(builder, SIDE_A) != is_of_another_run(builder, SIDE_B);
}

static void compare_totals(struct builder *builder)
{
    struct comparison *comparison = builder->comparison;
    struct recording runs[SIDE_COUNT];
    for (enum side side = SIDE_A; side < SIDE_COUNT; side++) {
        const struct survey *survey = builder->others[side].survey;
        survey = survey ? survey : builder->recording.survey;
        comparison->owned[side] = schedule_of(survey);
        runs[side] = (struct recording){ survey, comparison->owned[side], NULL };
    }
    comparison->pairs = pairs_of(runs[SIDE_A], runs[SIDE_B]);
    comparison->recorded_side = is_of_another_run(builder, SIDE_A) ? SIDE_B : SIDE_A;
}

static struct schedule *schedule_of_other_trace(struct builder *builder, const struct survey *other)
{
    const struct survey *survey = builder->recording.survey;
    if (other->trace->sharding == BY_CORE)
        return schedule_from_replay(other, survey, builder->recording.claimed);
    if (!kinship_is_shifted(survey, other)) {
        struct schedule *schedule = schedule_from_markers(other);
        schedule->is_damaged = other->damaged;
        return schedule;
    }
    error_set(builder->error,
              "%s and %s are of one run, but one is an excerpt that numbers instructions "
              "from its own start, so they cannot be lined up",
              survey->trace->path, other->trace->path);
    return NULL;
}

static const struct schedule *build_side(struct builder *builder, const struct pairing *pairing,
                                         enum side side)
{
    const struct side_source *source = &pairing->sides[side];
    const struct survey *survey = builder->recording.survey;
    struct schedule **owned = &builder->comparison->owned[side];
    bool is_journal = source->trace->sharding == BY_OUTPUT;
    if (source->account == ACCOUNT_CLAIM)
        *owned = schedule_of_claim(builder, source);
    else if (is_journal)
        *owned = schedule_of_journal(builder, source->trace, side);
    else if (source->trace != survey->trace)
        *owned = schedule_of_other_trace(builder, builder->others[side].survey);
    else if (source->account == ACCOUNT_REPLAY)
        *owned = schedule_from_replay(survey, survey, NULL);
    else
        return builder->recording.markers;
    if (!*owned)
        return NULL;

    bool is_kin = !is_of_another_run(builder, side);
    if (source->trace != survey->trace && trace_is_listing(source->trace))
        is_kin = kinship_of_schedule(survey, *owned);
    if (!is_kin && survey->trace->sharding != BY_THREAD &&
        survey->trace->ranks_threads != source->trace->ranks_threads) {
        error_set(builder->error,
                  "%s names its threads only by their shards; name its trace with --trace",
                  (source->trace->ranks_threads ? source->trace : survey->trace)->path);
        return NULL;
    }
    if (!is_kin) {
        error_set(builder->error,
                  "%s and %s come from different runs: no thread has the same timestamps or length "
                  "in both, so their instructions cannot be lined up",
                  survey->trace->path, pairing_side_path(pairing, side));
        return NULL;
    }
    if (!is_journal)
        note_strangers(builder, *owned, pairing_side_path(pairing, side));
    return *owned;
}

static bool build_sides(struct builder *builder, const struct pairing *pairing, bool of_files,
                        const struct schedule **sides)
{
    for (enum side side = SIDE_A; side < SIDE_COUNT; side++) {
        if ((pairing->sides[side].account == ACCOUNT_CLAIM) == of_files &&
            !(sides[side] = build_side(builder, pairing, side)))
            return false;
    }
    return true;
}

/* The cpu_schedule that is compared, or else the recording's own if that is sound. */
static const struct schedule *choose_claimed(struct comparison *comparison,
                                             const struct pairing *pairing,
                                             const struct survey *survey)
{
    for (enum side side = SIDE_COUNT; side-- > 0;) {
        if (pairing->sides[side].account == ACCOUNT_CLAIM &&
            pairing->sides[side].claim == CLAIM_BY_CPU)
            return comparison->owned[side];
    }
    if (survey->trace->sharding != BY_THREAD)
        return NULL;
    struct findings damage = { 0 };
    comparison->owned_claimed = load_claimed(survey, survey->trace, CLAIM_BY_CPU, &damage);
    bool is_sound = damage.count == 0;
    note_damage(comparison, &damage);
    findings_clear(&damage);
    return is_sound ? comparison->owned_claimed : NULL;
}

/* Schedule files first, since one of them says what a replay's streams stand for. */
static bool build_both_sides(struct builder *builder, const struct pairing *pairing,
                             const struct schedule **sides)
{
    if (!build_sides(builder, pairing, true, sides))
        return false;
    builder->recording.claimed =
        choose_claimed(builder->comparison, pairing, builder->recording.survey);
    return build_sides(builder, pairing, false, sides);
}

static void predict(struct comparison *comparison, struct recording recording)
{
    struct table *predicted = schedule_predict_foreign(recording.claimed, recording.survey);
    comparison->predicted_foreign_markers = table_count(predicted);
    for (uint64_t i = 0; i < table_count(predicted); i++) {
        struct foreign foreign = foreign_at(predicted, i);
        enum cause cause = recording.claimed->modulo_starts
                               ? CAUSE_MODULO_CHUNK
                               : diff_cause_of_foreign(recording, &foreign);
        comparison->predicted_by_cause[cause]++;
    }
    table_free(predicted);
}

/* False if it has nothing to compare. */
static bool note_doubts(struct builder *builder, const struct survey *survey)
{
    const char *path = survey->trace->path;
    const struct census_totals *totals = &survey->census.totals;
    struct findings *caveats = &builder->comparison->caveats;
    struct word lost = totals->lost_events == UNKNOWN ? text_word("events")
                                                      : text_counted(totals->lost_events, "event");
    const struct {
        bool applies;
        enum check check;
        struct sentence text;
    } doubts[] = {
        { totals->is_coarse, CHECK_COARSE_CLOCK,
          text_sentence("its clock ticks only every %s, so its times are rough",
                        text_duration(totals->step_ns).text) },
        { totals->has_loss, CHECK_LOST_EVENTS,
          text_sentence("it lost %s, so its figures are doubtful", lost.text) },
        { clock_is_counter(&survey->trace->clock),
          CHECK_UNKNOWN_CLOCK,
          { "its clock is a counter of unknown rate, so no times are compared" } },
        { totals->is_thinned,
          CHECK_THINNED_EVENTS,
          { "its switches were sampled, so no times are compared" } },
        { totals->omits_cpus,
          CHECK_UNRECORDED_CPUS,
          { "it lacks some cpus, so its threads ran for longer than it shows" } },
        { totals->has_stranded_threads,
          CHECK_UNRECORDED_CPUS,
          { "a cpu's events end early, so runs and waits there may be missing" } },
        { totals->has_shifted_states,
          CHECK_SHIFTED_STATES,
          { "its states are shifted, so no waits are compared" } },
    };
    for (size_t i = 0; i < LENGTH(doubts); i++) {
        if (doubts[i].applies)
            findings_add(caveats, finding_at(doubts[i].check, place_nowhere()), "%s: %s", path,
                         doubts[i].text.text);
    }
    return totals->switches != UNKNOWN ||
           error_set(
               builder->error,
               "%s: there are no scheduler events to compare; `perf sched record` records them",
               path);
}

static struct comparison *compare_captures(struct builder *builder, const struct trace *other)
{
    struct comparison *comparison = builder->comparison;
    struct subject subject = subject_open(other, builder->workspace);
    subject.depth = SURVEY_TOTALS;
    bool is_read = subject_complete(&subject, builder->workspace) ||
                   error_set(builder->error, "%s: reading was cancelled", other->path);
    if (is_read && note_doubts(builder, builder->recording.survey) &&
        note_doubts(builder, subject.survey)) {
        note_damage(comparison, &subject.survey->findings);
        comparison->pairs = pairs_by_name(builder->recording.survey, subject.survey);
    } else {
        comparison_free(comparison);
        comparison = NULL;
    }
    subject_close(&subject);
    return comparison;
}

struct comparison *comparison_run(const struct pairing *pairing, struct recording recording,
                                  const struct workspace *workspace, struct error *error)
{
    struct comparison *comparison = memory_zeroed(1, sizeof *comparison);
    struct builder builder = {
        .comparison = comparison, .recording = recording, .workspace = workspace, .error = error
    };
    comparison->unread_lines[SIDE_A] = comparison->unread_lines[SIDE_B] = UNKNOWN;
    comparison->predicted_foreign_markers = UNKNOWN;
    check_list_damage(recording.survey, &comparison->damage);
    if (trace_is_capture(recording.survey->trace))
        return compare_captures(&builder, pairing->sides[SIDE_B].trace);
    note_turn_order(&builder, recording.survey);
    const struct schedule *sides[SIDE_COUNT] = { NULL, NULL };
    bool is_built = read_others(&builder, pairing);
    if (is_built && are_two_runs(&builder, pairing))
        compare_totals(&builder);
    else if (is_built)
        is_built = build_both_sides(&builder, pairing, sides);
    check_missing_shards(recording.survey, &comparison->damage);
    for (enum side side = SIDE_A; side < SIDE_COUNT; side++) {
        if (builder.others[side].survey)
            check_missing_shards(builder.others[side].survey, &comparison->damage);
        subject_close(&builder.others[side]);
    }
    if (!is_built) {
        comparison_free(comparison);
        return NULL;
    }
    if (!sides[SIDE_A])
        return comparison;
    for (enum side side = SIDE_A; side < SIDE_COUNT && trace_is_listing(recording.survey->trace);
         side++)
        schedule_close_last_runs(comparison->owned[side], sides[!side]);
    comparison->diff = diff_schedules(builder.recording, sides[SIDE_A], sides[SIDE_B]);
    comparison->diff->is_damaged = comparison_is_damaged(comparison);
    comparison->diff->lacks_windows = comparison->damage.count > 0 && !comparison->diff->is_damaged;
    comparison->subtotals = diff_subtotals(comparison->diff);
    if (builder.recording.claimed)
        predict(comparison, builder.recording);
    return comparison;
}

void comparison_free(struct comparison *comparison)
{
    if (!comparison)
        return;
    diff_free(comparison->diff);
    for (enum side side = SIDE_A; side < SIDE_COUNT; side++)
        schedule_free(comparison->owned[side]);
    schedule_free(comparison->owned_claimed);
    table_free(comparison->pairs.rows);
    free(comparison->subtotals.items);
    findings_clear(&comparison->damage);
    findings_clear(&comparison->caveats);
    free(comparison);
}
