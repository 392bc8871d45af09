/* Why a count by instrumentation (Pin, drmemtrace) differs from a reference, which is the
 * hardware's where there is one. */
#include <math.h>
#include <string.h>

#include "dispute.h"
#include "weft/path.h"

#define USUAL_SCALING_ERROR 0.2
#define INSTRUCTIONS_PER_EVENT 10.0 /* generously, for an interrupt or a page fault */
#define WIDE_MARGIN 10.0            /* by which an estimate of an error may be off */

static struct judgement kernel_instructions(const struct dispute *dispute)
{
    const struct measurement *reference = dispute->reference->measurement;
    double gap = dispute->total - dispute->count;
    if (gap <= 0 || (dispute->count > dispute->user && !is_near(dispute->count, dispute->user)))
        return EXCLUDED("%s is the higher one in user mode", dispute->name);
    if (isnan(dispute->kernel) && !isnan(dispute->user))
        return EXCLUDED("the reference has counted only user instructions");
    if (isnan(dispute->kernel) && reference->system_ns != UNKNOWN)
        return CANNOT_TELL("the count is not split into user and kernel; as a hint, the program "
                           "spent %s in user mode and %s in the kernel",
                           text_duration(reference->user_ns).text,
                           text_duration(reference->system_ns).text);
    if (isnan(dispute->kernel))
        return CANNOT_TELL("the count is not split into user and kernel");
    struct word share = percent_text(fmin(dispute->kernel / gap, 1));
    if (is_near(dispute->count, dispute->user))
        return CONFIRMED("%s sees only user mode. The user count, %s, is off its own by %s, and "
                         "the kernel's %s fill the gap",
                         dispute->name, figure(dispute->user).text,
                         percent_text(1 - dispute->count / dispute->user).text,
                         figure(dispute->kernel).text);
    if (dispute->kernel >= gap * (dispute->user < 2 * dispute->count ? 0.5 : 0.9))
        return CONFIRMED(
            "the kernel's %s are %s of the gap. The user count, %s, is still %.2f times %s's",
            figure(dispute->kernel).text, share.text, figure(dispute->user).text,
            dispute->user / dispute->count, dispute->name);
    return judged(
        dispute->kernel < gap * MINOR_SHARE ? RULING_EXCLUDED : RULING_CANNOT_TELL,
        text_sentence(
            "the user count alone, %s, is %.2f times %s's; the kernel's %s are %s of the gap",
            figure(dispute->user).text, dispute->user / dispute->count, dispute->name,
            figure(dispute->kernel).text, share.text));
}

static bool has_cut_figure(const struct measurement *measurement)
{
    return measurement->readings.count > 0 &&
           measurement->readings.items[measurement->readings.count - 1].may_be_cut;
}

static struct judgement ended_early(const struct dispute *dispute)
{
    const struct measurement *counter = dispute->counter->measurement;
    if (has_cut_figure(counter))
        return CANNOT_TELL(
            "%.200s ends inside a line, so it is cut, or was saved without its line end",
            dispute->counter->name.text);
    if (counter->is_cut && (isnan(dispute->total) || falls_short(dispute)))
        return CONFIRMED("%.200s %s, so its count is a lower bound", dispute->counter->name.text,
                         counter->tool == TOOL_PIN_TRACE ? "has no #eof" : "is incomplete");
    if (counter->is_cut)
        return nothing_is_lacking(dispute);
    if (counter->tool == TOOL_DRMEMTRACE && (isnan(dispute->total) || falls_short(dispute)))
        return CANNOT_TELL(
            "the trace is whole, but tracing may have been limited to a part of the run");
    if (counter->tool == TOOL_DRMEMTRACE)
        return nothing_is_lacking(dispute);
    return EXCLUDED("%s", counter->tool == TOOL_PIN_TRACE
                              ? "the trace ends in #eof"
                              : "the count is written only at exit, and it is there");
}

static struct judgement rep_iterations(const struct dispute *dispute)
{
    const struct witness *source =
        dispute->counter->measurement->instructions.repeated != UNKNOWN ? dispute->counter : NULL;
    for (size_t i = 0; i < dispute->explanation->witnesses.count && !source; i++) {
        if (dispute->explanation->witnesses.items[i].measurement->instructions.repeated != UNKNOWN)
            source = &dispute->explanation->witnesses.items[i];
    }
    if (!is_hardware(dispute->reference->measurement))
        return EXCLUDED("both count each iteration");
    if (dispute->count <= target(dispute) || is_near(dispute->count, target(dispute)))
        return by_counts(
            EXCLUDED("they would raise %s's count, and it is not the higher one", dispute->name));
    if (!source)
        return CANNOT_TELL("%s is higher by %s, and no file shows the repeats", dispute->name,
                           figure(dispute->count - target(dispute)).text);
    double repeated = figure_of_count(source->measurement->instructions.repeated);
    struct sentence evidence = text_sentence(
        "%.200s has %s repeats, which hardware does not count; without them %s has %s, against %s",
        source->name.text, figure(repeated).text, dispute->name,
        figure(dispute->count - repeated).text, figure(target(dispute)).text);
    bool fills_gap = is_near(dispute->count - repeated, target(dispute)) ||
                     (isnan(dispute->user) && dispute->count - repeated < dispute->total);
    if (fills_gap)
        return by_counts(judged(RULING_CONFIRMED, evidence));
    /* A trace of less work may lack the repeats. */
    bool is_minor =
        repeated < (dispute->count - target(dispute)) * MINOR_SHARE &&
        !source->measurement->is_cut &&
        is_near(figure_of_count(source->measurement->instructions.user), dispute->count);
    return by_counts(judged(is_minor ? RULING_EXCLUDED : RULING_CANNOT_TELL, evidence));
}

static struct judgement scaled_estimate(const struct dispute *dispute)
{
    const struct measurement *reference = dispute->reference->measurement;
    const struct instruction_counts *counts = &reference->instructions;
    double gap = fabs(target(dispute) - dispute->count);
    if (counts->summed != UNKNOWN && is_near(dispute->count, target(dispute)))
        return CONFIRMED("the rows of the core types add up to %s, but each is scaled to the whole "
                         "run; by their shares of the time it is %s",
                         text_count(counts->summed).text, figure(dispute->total).text);
    if (counts->summed != UNKNOWN && isnan(counts->counted_percent))
        return EXCLUDED("the rows of the core types add up to %s; the gap is what remains once "
                        "they are weighted",
                        text_count(counts->summed).text);
    if (reference->tool == TOOL_VTUNE) {
        double doubt =
            figure_of_count(reference->sample_after) *
            (double)greater(greater(reference->threads.count, 1),
                            reference->thread_count == UNKNOWN ? 0 : reference->thread_count);
        if (isnan(doubt))
            return CANNOT_TELL(
                "VTune's count is made of samples, and the report does not show their size");
        enum ruling beyond = gap > WIDE_MARGIN * doubt ? RULING_EXCLUDED : RULING_CANNOT_TELL;
        return by_counts(judged(
            gap <= doubt ? RULING_CONFIRMED : beyond,
            text_sentence(
                "VTune's count is made of samples, which leave a doubt of about %s; the gap is %s",
                figure(doubt).text, figure(gap).text)));
    }
    if (isnan(counts->counted_percent))
        return EXCLUDED("instructions were counted all the time");
    bool is_scaled = !measurement_has_option(reference, "--no-scale");
    double seen = target(dispute) * (is_scaled ? counts->counted_percent / 100 : 1);
    double estimate = seen * 100 / counts->counted_percent;
    /* The program may have run much faster while it was not counted. */
    double most = seen + WIDE_MARGIN * (estimate - seen);
    if (!is_scaled)
        gap = fabs(estimate - dispute->count);
    if (dispute->count < seen * (1 - NEAR) || dispute->count > most)
        return by_counts(
            EXCLUDED("instructions were counted for %.2f%% of the time, but that alone saw %s; "
                     "the gap is beyond the estimate's doubt",
                     counts->counted_percent, figure(seen).text));
    enum ruling ruling =
        gap <= USUAL_SCALING_ERROR * estimate ? RULING_CONFIRMED : RULING_CANNOT_TELL;
    /* Where the user counts agree, it can be the cause only of what little remains. */
    if (is_near(dispute->count, target(dispute)))
        ruling = is_near(dispute->count, dispute->total) ? RULING_CANNOT_TELL : RULING_EXCLUDED;
    return by_counts(
        judged(ruling, text_sentence("instructions were counted for %.2f%% of the time: "
                                     "only %s were seen, and the rest is an estimate",
                                     counts->counted_percent, figure(seen).text)));
}

/* Also behind taskset and its like. NULL if the command has none. */
static const char *instrumenter_in(const char *command)
{
    static const char *const names[] = { "pin", "pinbin", "drrun" };
    for (const char *at = command; *at && strncmp(at, "-- ", 3) != 0; at += strspn(at, " ")) {
        struct sentence word = text_sentence("%.*s", (int)lesser(strcspn(at, " "), 500), at);
        for (size_t i = 0; i < LENGTH(names); i++) {
            if (strcmp(path_name(word.text), names[i]) == 0 &&
                (at == command || strstr(at, " -- ")))
                return names[i];
        }
        at += strcspn(at, " ");
    }
    return NULL;
}

static struct judgement wider_scope(const struct dispute *dispute)
{
    const struct measurement *reference = dispute->reference->measurement;
    const char *program = instrumenter_in(reference->title);
    if (dispute->count >= dispute->total || !is_hardware(reference))
        return is_hardware(reference) ? by_counts(EXCLUDED("the reference is the lower one"))
                                      : EXCLUDED("both see one program");
    if (reference->reach == REACH_SYSTEM)
        return CONFIRMED("perf has counted whole cpus, with all that ran on them");
    if (program)
        return CONFIRMED("perf has counted %s itself: %.200s", program, reference->title);
    if (reference->reach == REACH_UNKNOWN)
        return CANNOT_TELL("the report does not say what was measured");
    if (reference->reach == REACH_PROCESS)
        return CANNOT_TELL("perf has counted %.200s, and no file shows what that ran",
                           reference->title);
    if (is_wrapper(reference->title))
        return CANNOT_TELL("perf has counted %.200s, which may have started Pin or other programs",
                           reference->title);
    return EXCLUDED("perf has counted only %.200s", reference->title);
}

static struct judgement interrupts(const struct dispute *dispute)
{
    const struct measurement *reference = dispute->reference->measurement;
    double gap = dispute->total - dispute->count;
    double faults = figure_of_count(reference->totals[MEANS_PAGE_FAULTS]);
    /* Each busy cpu has its own timer. */
    double ticks =
        fmax(fmax(figure_of_count(reference->elapsed_ns),
                  figure_of_count(reference->totals[MEANS_CPU_TIME])),
             figure_of_count(reference->user_ns) + figure_of_count(reference->system_ns)) /
        1e6;
    if (gap <= 0 || !is_hardware(reference))
        return EXCLUDED("they raise only the hardware's count");
    if (isnan(faults + ticks) ? gap > NEAR * dispute->total
                              : gap > INSTRUCTIONS_PER_EVENT * (faults + ticks))
        return EXCLUDED("each adds about one instruction, and the gap is %s", figure(gap).text);
    if (isnan(faults + ticks))
        return CANNOT_TELL(
            "the gap of %s is small enough, but the report lacks page faults or the time",
            figure(gap).text);
    return judged(
        gap > NEAR * dispute->total ? RULING_CANNOT_TELL : RULING_CONFIRMED,
        text_sentence(
            "the gap of %s is of the order of the %s page faults and up to %s timer ticks",
            figure(gap).text, figure(faults).text, figure(ticks).text));
}

static struct judgement different_work(const struct dispute *dispute)
{
    const struct measurement *reference = dispute->reference->measurement;
    double gap = fabs(1 - dispute->count / target(dispute));
    /* perf prints the error of the mean. */
    double deviation = reference->instructions.spread_percent / 100 *
                       sqrt(reference->runs == UNKNOWN ? 5 : (double)reference->runs);
    if (is_near(dispute->count, target(dispute)))
        return EXCLUDED("the user instructions of the two runs agree");
    if (isnan(deviation))
        return CANNOT_TELL("the files come from separate runs, and none shows how much runs vary");
    if (gap <= 2 * deviation)
        return CONFIRMED("repeated runs vary by about %s, and the gap is %s",
                         percent_text(deviation).text, percent_text(gap).text);
    return CANNOT_TELL(
        "repeated runs vary by only about %s, and the gap is %s; but the run under %s "
        "was none of them, and may have spun, timed out or had other input",
        percent_text(deviation).text, percent_text(gap).text, dispute->name);
}

#define LIST_PROCESSES "perf record -o processes.data --switch-events -e cpu-clock -- PROGRAM"

static const struct rule {
    const char *cause;
    struct judgement (*judge)(const struct dispute *dispute);
    const char *step;
    bool needs_no_counts;
    bool bears_on_equal_counts;
    bool always_compares; /* each of its judgements rests on the sizes of the counts */
} rules[] = {
    { "kernel-instructions", kernel_instructions,
      .step = "perf stat -e instructions:u,instructions:k -- PROGRAM", .always_compares = true },
    { "child-processes", child_processes, .step = LIST_PROCESSES },
    { "racing-counter", racing_counter,
      .step = "pin -t inscount_tls.so -o inscount_tls.out -- PROGRAM" },
    { "wrapper-script", wrapper_script, .step = LIST_PROCESSES },
    { "shared-output", shared_output, .step = LIST_PROCESSES },
    { "ended-early", ended_early, .step = "pin -t inscount0.so -o inscount.out -- PROGRAM",
      .needs_no_counts = true },
    { "rep-iterations", rep_iterations, .step = "pin -t itrace.so -- PROGRAM" },
    { "scaled-estimate", scaled_estimate, .step = "perf stat -e instructions:u -- PROGRAM",
      .bears_on_equal_counts = true },
    { "wider-scope", wider_scope, .step = "perf stat -e instructions:u -- PROGRAM" },
    { "interrupts", interrupts, .step = "perf stat -e instructions:u,page-faults -- PROGRAM",
      .always_compares = true, .bears_on_equal_counts = true },
    { "different-work", different_work, .step = "perf stat -r 10 -e instructions:u -- PROGRAM",
      .always_compares = true },
};

static bool do_agree(const struct dispute *dispute)
{
    return is_near(dispute->count, dispute->total) && is_near(dispute->count, target(dispute));
}

static struct sentence question_of(const struct dispute *dispute)
{
    const char *tool = tool_entry(dispute->reference->measurement->tool)->name;
    struct sentence both = text_sentence("%s in %.150s, %s in %.150s", figure(dispute->total).text,
                                         dispute->reference->name.text, figure(dispute->count).text,
                                         dispute->counter->name.text);
    if (isnan(dispute->total + dispute->count))
        return text_sentence("Do %s and %s count the same instructions? (%.400s)", tool,
                             dispute->name, both.text);
    if (do_agree(dispute))
        return text_sentence(
            "%s and %s agree: they differ by %s. (%.400s)", tool, dispute->name,
            percent_text(dispute->total > 0 ? 1 - dispute->count / dispute->total : 0).text,
            both.text);
    if (dispute->count > target(dispute) && target(dispute) > 0 &&
        !is_near(dispute->count, target(dispute)))
        return text_sentence("Why does %s count %.2f times the %sinstructions of %s? (%.380s)",
                             dispute->name, dispute->count / target(dispute),
                             dispute->kernel > 0 ? "user " : "", tool, both.text);
    if (dispute->count == 0)
        return text_sentence("Why has %s no instructions? (%.400s)", dispute->name, both.text);
    return text_sentence("Why does %s count %.2f times the instructions of %s? (%.400s)", tool,
                         dispute->total / dispute->count, dispute->name, both.text);
}

/* A sum of rows lacks those that are cut off. One row of perf stat is whole without the others. */
static bool may_lack_instructions(const struct measurement *reference)
{
    bool is_sum =
        reference->tool != TOOL_PERF_STAT || *reference->grouping || has_cut_figure(reference);
    for (size_t i = 0; i < reference->series.count; i++)
        is_sum |= series_has_core_type(&reference->series.items[i]);
    return reference->is_cut && (is_sum || reference->readings.count > reference->series.count);
}

/* A count that may be too low confirms and excludes nothing by its size. */
static struct judgement with_doubt_of_counts(const struct dispute *dispute,
                                             struct judgement judgement)
{
    const struct measurement *counter = dispute->counter->measurement;
    /* A number that has lost a digit is ten times too low at least. */
    bool may_be_low = counter->tool == TOOL_PIN_COUNT
                          ? dispute->count * 10 * (1 - NEAR) <= target(dispute)
                          : falls_short(dispute);
    const struct witness *doubtful = counter->is_cut && may_be_low ? dispute->counter : NULL;
    if (may_lack_instructions(dispute->reference->measurement))
        doubtful = dispute->reference;
    if (!doubtful || !judgement.rests_on_counts || judgement.ruling == RULING_CANNOT_TELL)
        return judgement;
    return CANNOT_TELL("%.280s; but %.150s is incomplete, so its count may be too low",
                       judgement.evidence.text, doubtful->name.text);
}

static void ask(struct explanation *explanation, const struct witness *counter,
                const struct witness *reference)
{
    const struct instruction_counts *counts = &reference->measurement->instructions;
    const struct dispute dispute = {
        explanation,
        counter,
        reference,
        counter->measurement->tool == TOOL_DRMEMTRACE ? "drmemtrace" : "Pin",
        figure_of_count(counter->measurement->instructions.user),
        figure_of_count(counts->total),
        figure_of_count(counts->user),
        figure_of_count(counts->kernel),
    };
    struct question *question =
        question_add(explanation, "instruction-count", NO_ID, question_of(&dispute));
    const struct witness *mute = isnan(dispute.count) ? counter : reference;
    for (const struct rule *rule = rules; question && rule < rules + LENGTH(rules); rule++) {
        struct judgement judgement =
            CANNOT_TELL("%.200s has no count of instructions", mute->name.text);
        const char *step = mute == counter ? "pin -t inscount_tls.so -o inscount_tls.out -- PROGRAM"
                                           : rules[0].step;
        if (rule->needs_no_counts || !isnan(dispute.count + dispute.total)) {
            bool is_moot = do_agree(&dispute) && !rule->bears_on_equal_counts;
            judgement = is_moot ? by_counts(EXCLUDED("the counts agree")) : rule->judge(&dispute);
            judgement.rests_on_counts |= rule->always_compares;
            judgement = with_doubt_of_counts(&dispute, judgement);
            step = rule->step;
        }
        question_conclude(explanation, question, rule->cause, judgement, step,
                          reference->measurement);
    }
}

/* The less it can go wrong, the higher. 0 for one that counts no instructions. */
static unsigned rank_of(const struct measurement *measurement)
{
    if (measurement->instructions.total == UNKNOWN && is_hardware(measurement))
        return measurement->tool == TOOL_PERF_STAT ? 1 : 0;
    return measurement->instructions.total == UNKNOWN && measurement->tool != TOOL_PIN_TRACE
               ? 0
               : 2 * tool_entry(measurement->tool)->rank;
}

void ask_about_instructions(struct explanation *explanation)
{
    const struct witness *witnesses = explanation->witnesses.items;
    unsigned best = 0;
    for (size_t i = 0; i < explanation->witnesses.count; i++) {
        if (witnesses[i].measurement->instructions.total != UNKNOWN)
            best = (unsigned)greater(best, rank_of(witnesses[i].measurement));
    }
    for (size_t i = 0; i < explanation->witnesses.count; i++) {
        unsigned own = rank_of(witnesses[i].measurement);
        for (size_t k = 0;
             k < explanation->witnesses.count && own > 0 && !is_hardware(witnesses[i].measurement);
             k++) {
            /* With nothing better, a perf stat that has not counted them is asked too. */
            unsigned other = rank_of(witnesses[k].measurement);
            if (own < best ? other == best : other == 1)
                ask(explanation, &witnesses[i], &witnesses[k]);
        }
    }
}
