/* Why a count by instrumentation (Pin, drmemtrace) differs from a reference, which is the
 * hardware's where there is one. */
#include <math.h>
#include <string.h>

#include "rules.h"
#include "weft/path.h"

#define NEAR 0.02 /* two runs of one program differ by about this much */
#define USUAL_SCALING_ERROR 0.2
#define INSTRUCTIONS_PER_EVENT 10.0 /* generously, for an interrupt or a page fault */

struct dispute {
    const struct explanation *explanation;
    const struct witness *counter, *reference;
    const char *name; /* of the counter's tool */
    double count;
    double total, user, kernel; /* the reference's; NAN if it does not say */
};

static bool is_near(double a, double b)
{
    return fabs(a - b) <= NEAR * fmax(a, b);
}

static bool is_hardware(const struct measurement *measurement)
{
    return measurement->tool == TOOL_PERF_STAT || measurement->tool == TOOL_VTUNE;
}

static struct word figure(double value)
{
    return text_figure(value, 0);
}

/* What the counter should have reached: the user instructions, as far as those are known. */
static double target(const struct dispute *dispute)
{
    return isnan(dispute->user) ? dispute->total : dispute->user;
}

static bool falls_short(const struct dispute *dispute)
{
    return dispute->count < target(dispute) && !is_near(dispute->count, target(dispute));
}

static struct judgement nothing_is_lacking(const struct dispute *dispute)
{
    return EXCLUDED("%s is not below the %s instructions: %s against %s", dispute->name,
                    isnan(dispute->user) ? "reference's" : "user", figure(dispute->count).text,
                    figure(target(dispute)).text);
}

static bool is_wrapper(const char *command)
{
    static const char *const wrappers[] = { "sh",   "bash",    "dash",  "zsh",     "ksh",
                                            "csh",  "tcsh",    "env",   "taskset", "numactl",
                                            "time", "timeout", "mpirun" };
    struct sentence first = text_sentence("%.*s", (int)lesser(strcspn(command, " "), 500), command);
    const char *name = path_name(first.text);
    const char *extension = strrchr(name, '.');
    for (size_t i = 0; i < LENGTH(wrappers); i++) {
        if (strcmp(name, wrappers[i]) == 0 ||
            (extension && strcmp(extension + 1, wrappers[i]) == 0))
            return true;
    }
    return false;
}

/* perf's title has the command that it launched, and a capture the first 15 letters of its name. */
static bool is_of_other_program(const struct dispute *dispute, const struct witness *witness)
{
    const struct measurement *reference = dispute->reference->measurement;
    const struct processes *processes = &witness->measurement->processes;
    return processes->count != UNKNOWN && reference->tool == TOOL_PERF_STAT &&
           reference->reach == REACH_COMMAND && *reference->title &&
           !is_wrapper(processes->program) && !strstr(reference->title, processes->program);
}

static const struct witness *witness_of_processes(const struct dispute *dispute)
{
    FOR_EACH_WITNESS (witness, dispute->explanation, TOOL_CAPTURE) {
        if (witness->measurement->processes.count != UNKNOWN &&
            !is_of_other_program(dispute, witness))
            return witness;
    }
    return NULL;
}

/* Another count that threads cannot have raced on. */
static const struct witness *safe_counter(const struct dispute *dispute)
{
    static const enum tool tools[] = { TOOL_PIN_THREADS, TOOL_DRMEMTRACE, TOOL_PIN_TRACE };
    for (size_t i = 0; i < LENGTH(tools); i++) {
        FOR_EACH_WITNESS (witness, dispute->explanation, tools[i]) {
            if (witness != dispute->counter && witness->measurement->instructions.user != UNKNOWN &&
                !witness->measurement->is_cut)
                return witness;
        }
    }
    return NULL;
}

static struct sentence parallel_hint(const struct dispute *dispute)
{
    const struct measurement *reference = dispute->reference->measurement;
    double ratio = figure_of_count(reference->user_ns) / figure_of_count(reference->elapsed_ns);
    if (!(ratio > 1.1))
        return (struct sentence){ "" };
    return text_sentence("user time is %.1f times the elapsed time, so work ran in parallel; but ",
                         ratio);
}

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
    return EXCLUDED(
        "the user count alone, %s, is %.2f times %s's; the kernel's %s are %s of the gap",
        figure(dispute->user).text, dispute->user / dispute->count, dispute->name,
        figure(dispute->kernel).text, share.text);
}

static bool shares_match(const struct processes *processes, double lacking)
{
    return fabs(processes->others_share - lacking) <= 0.2 * lacking;
}

static struct judgement child_processes(const struct dispute *dispute)
{
    const struct witness *capture = witness_of_processes(dispute);
    const struct witness *safe = safe_counter(dispute);
    if (!falls_short(dispute))
        return nothing_is_lacking(dispute);
    if (measurement_has_option(dispute->reference->measurement, "-i") ||
        measurement_has_option(dispute->reference->measurement, "--no-inherit"))
        return EXCLUDED("perf was told not to follow children");
    if (safe && safe->measurement->tool != TOOL_DRMEMTRACE &&
        is_near(figure_of_count(safe->measurement->instructions.user), target(dispute)))
        return EXCLUDED("under Pin too, %.200s reaches %s", safe->name.text,
                        text_count(safe->measurement->instructions.user).text);
    if (!capture)
        return CANNOT_TELL("%sno file shows the program's processes. perf follows children, and "
                           "Pin without -follow_execv does not",
                           parallel_hint(dispute).text);
    const struct processes *processes = &capture->measurement->processes;
    double lacking = 1 - dispute->count / target(dispute);
    if (processes->count == 1 && processes->execs <= 1)
        return EXCLUDED("%.200s has one process and one exec", capture->name.text);
    if (processes->count == 1)
        return CANNOT_TELL("%.200s has one process, but %s: Pin stops at the second",
                           capture->name.text, text_counted(processes->execs, "exec").text);
    struct sentence shares =
        text_sentence("%.200s has %s processes. The children did %s of the work, and %s lacks %s",
                      capture->name.text, text_count(processes->count).text,
                      isnan(processes->others_share) ? "an unknown share"
                                                     : percent_text(processes->others_share).text,
                      dispute->name, percent_text(lacking).text);
    if (shares_match(processes, lacking))
        return (struct judgement){ RULING_CONFIRMED, shares };
    return (struct judgement){ processes->others_share < lacking / 10 && processes->execs <= 1
                                   ? RULING_EXCLUDED
                                   : RULING_CANNOT_TELL,
                               shares };
}

static struct judgement wrapper_script(const struct dispute *dispute)
{
    const struct witness *capture = witness_of_processes(dispute);
    const char *title = dispute->reference->measurement->title;
    double lacking = 1 - dispute->count / target(dispute);
    if (!falls_short(dispute))
        return nothing_is_lacking(dispute);
    if (!capture && is_wrapper(title))
        return CANNOT_TELL("the command, %.200s, looks like one, but no file shows what it started",
                           title);
    if (!capture)
        return CANNOT_TELL("no file shows which program was executed first");
    const struct processes *processes = &capture->measurement->processes;
    if (processes->count == 1 && processes->execs <= 1)
        return EXCLUDED("in %.200s the first program, %s, starts no other", capture->name.text,
                        processes->program);
    if (is_wrapper(processes->program) &&
        (processes->execs > 1 ? lacking > 0.9 : shares_match(processes, lacking) && lacking > 0.5))
        return CONFIRMED("in %.200s the first program is %s, and others do the work",
                         capture->name.text, processes->program);
    return CANNOT_TELL(
        "in %.200s the first program, %s, starts others, but their work is not shown to be the gap",
        capture->name.text, processes->program);
}

static struct judgement racing_counter(const struct dispute *dispute)
{
    const struct witness *safe = safe_counter(dispute);
    if (dispute->counter->measurement->tool != TOOL_PIN_COUNT)
        return EXCLUDED("only inscount0, 1 and 2 and their like share a counter between threads");
    if (!falls_short(dispute))
        return nothing_is_lacking(dispute);
    for (size_t i = 0; i < dispute->explanation->witnesses.count; i++) {
        const struct witness *witness = &dispute->explanation->witnesses.items[i];
        if (witness->measurement->thread_count == 1 && !is_of_other_program(dispute, witness))
            return EXCLUDED("%.200s has one thread", witness->name.text);
    }
    if (!safe)
        return CANNOT_TELL("%sno file has a count that is safe from threads",
                           parallel_hint(dispute).text);
    double safe_count = figure_of_count(safe->measurement->instructions.user);
    if (safe_count < dispute->count && !is_near(safe_count, dispute->count))
        return CANNOT_TELL("%.200s cannot race, but has only %s, so it is not of the same work",
                           safe->name.text, figure(safe_count).text);
    if (is_near(safe_count, dispute->count))
        return EXCLUDED("%.200s cannot race, and has %s too", safe->name.text,
                        figure(safe_count).text);
    double covered = (safe_count - dispute->count) / (target(dispute) - dispute->count);
    if (covered < 0.1)
        return EXCLUDED("%.200s cannot race, and its %s close only %s of the gap", safe->name.text,
                        figure(safe_count).text, percent_text(covered).text);
    /* With no hardware count as a third, it may as well have seen other processes than Pin has. */
    if (safe == dispute->reference && safe->measurement->tool == TOOL_DRMEMTRACE &&
        safe_count / dispute->count > figure_of_count(safe->measurement->thread_count))
        return CANNOT_TELL("%.200s cannot race, but has more than %s would lose by racing",
                           safe->name.text,
                           text_counted(safe->measurement->thread_count, "thread").text);
    if (is_near(safe_count, target(dispute)) ||
        (safe->measurement->tool == TOOL_PIN_THREADS && covered > 0.5))
        return CONFIRMED("%.200s cannot race, and has %s, which is %s of the reference; the shared "
                         "counter has %s",
                         safe->name.text, figure(safe_count).text,
                         percent_text(safe_count / target(dispute)).text,
                         percent_text(dispute->count / target(dispute)).text);
    return CANNOT_TELL("%.200s cannot race, but its %s are near neither count", safe->name.text,
                       figure(safe_count).text);
}

static struct judgement shared_output(const struct dispute *dispute)
{
    const struct witness *capture = witness_of_processes(dispute);
    if (dispute->counter->measurement->shares_file)
        return CONFIRMED("%.200s holds the output of more than one process",
                         path_name(dispute->counter->path));
    if (dispute->counter->measurement->tool == TOOL_DRMEMTRACE)
        return EXCLUDED("each process has its own drmemtrace");
    if (is_near(dispute->count, target(dispute)))
        return EXCLUDED("the count is that of the user instructions");
    if (capture && capture->measurement->processes.count == 1)
        return EXCLUDED("%.200s has one process", capture->name.text);
    return CANNOT_TELL(
        "the file has one result, but a forked process may have written over another's");
}

static struct judgement ended_early(const struct dispute *dispute)
{
    const struct measurement *counter = dispute->counter->measurement;
    if (counter->is_cut && (isnan(dispute->total) || falls_short(dispute)))
        return CONFIRMED("%.200s %s, so its count is a lower bound", dispute->counter->name.text,
                         counter->tool == TOOL_PIN_TRACE ? "has no #eof" : "is incomplete");
    if (counter->is_cut)
        return nothing_is_lacking(dispute);
    if (counter->tool == TOOL_DRMEMTRACE && falls_short(dispute))
        return CANNOT_TELL(
            "the trace is whole, but tracing may have been limited to a part of the run");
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
        return EXCLUDED("they would raise %s's count, and it is not the higher one", dispute->name);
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
    if (fills_gap || repeated < (dispute->count - target(dispute)) / 2)
        return (struct judgement){ fills_gap ? RULING_CONFIRMED : RULING_EXCLUDED, evidence };
    return (struct judgement){ RULING_CANNOT_TELL, evidence };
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
            figure_of_count(reference->sample_after) * (double)greater(reference->threads.count, 1);
        if (isnan(doubt))
            return CANNOT_TELL(
                "VTune's count is made of samples, and the report does not show their size");
        return (struct judgement){
            gap <= doubt ? RULING_CONFIRMED : RULING_EXCLUDED,
            text_sentence(
                "VTune's count is made of samples, which leave a doubt of about %s; the gap is %s",
                figure(doubt).text, figure(gap).text)
        };
    }
    if (isnan(counts->counted_percent))
        return EXCLUDED("instructions were counted all the time");
    double seen = target(dispute) * counts->counted_percent / 100;
    double most = target(dispute) * 100 / counts->counted_percent;
    if (dispute->count < seen * (1 - NEAR) || dispute->count > most)
        return EXCLUDED("instructions were counted for %.2f%% of the time, but that alone saw %s; "
                        "the gap is beyond the estimate's doubt",
                        counts->counted_percent, figure(seen).text);
    enum ruling ruling =
        gap <= USUAL_SCALING_ERROR * target(dispute) ? RULING_CONFIRMED : RULING_CANNOT_TELL;
    return (struct judgement){ is_near(dispute->count, target(dispute)) ? RULING_EXCLUDED : ruling,
                               text_sentence("instructions were counted for %.2f%% of the time: "
                                             "only %s were seen, and the rest is an estimate",
                                             counts->counted_percent, figure(seen).text) };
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
        return EXCLUDED("%s", is_hardware(reference) ? "the reference is the lower one"
                                                     : "both see one program");
    if (reference->reach == REACH_SYSTEM)
        return CONFIRMED("perf has counted whole cpus, with all that ran on them");
    if (program)
        return CONFIRMED("perf has counted %s itself: %.200s", program, reference->title);
    if (reference->reach == REACH_UNKNOWN)
        return CANNOT_TELL("the report does not say what was measured");
    return EXCLUDED("perf has counted only %.200s", reference->title);
}

static struct judgement interrupts(const struct dispute *dispute)
{
    const struct measurement *reference = dispute->reference->measurement;
    double gap = dispute->total - dispute->count;
    double faults = figure_of_count(reference->totals[MEANS_PAGE_FAULTS]);
    double ticks = figure_of_count(reference->elapsed_ns) / 1e6;
    if (gap <= 0 || !is_hardware(reference))
        return EXCLUDED("they raise only the hardware's count");
    if (gap > NEAR * dispute->total || gap > INSTRUCTIONS_PER_EVENT * (faults + ticks))
        return EXCLUDED("each adds about one instruction, and the gap is %s", figure(gap).text);
    if (isnan(faults + ticks))
        return CANNOT_TELL(
            "the gap of %s is small enough, but the report lacks page faults or the time",
            figure(gap).text);
    return CONFIRMED("the gap of %s is of the order of the %s page faults and up to %s timer ticks",
                     figure(gap).text, figure(faults).text, figure(ticks).text);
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
    return (struct judgement){ gap <= 2 * deviation ? RULING_CONFIRMED : RULING_EXCLUDED,
                               text_sentence("repeated runs vary by about %s, and the gap is %s",
                                             percent_text(deviation).text,
                                             percent_text(gap).text) };
}

#define LIST_PROCESSES "perf record -o processes.data --switch-events -e cpu-clock -- PROGRAM"

static const struct rule {
    const char *cause;
    struct judgement (*judge)(const struct dispute *dispute);
    const char *step;
    bool needs_no_counts;
    bool bears_on_equal_counts;
} rules[] = {
    { "kernel-instructions", kernel_instructions,
      .step = "perf stat -e instructions:u,instructions:k -- PROGRAM" },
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
      .bears_on_equal_counts = true },
    { "different-work", different_work, .step = "perf stat -r 10 -e instructions:u -- PROGRAM" },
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
            judgement = is_moot ? EXCLUDED("the counts agree") : rule->judge(&dispute);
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
