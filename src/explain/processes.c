/* The causes of a different count that lie in the program's processes and threads. */
#include <string.h>

#include "dispute.h"
#include "weft/path.h"

enum {
    COMM_LENGTH = 15 /* of a program's name, as the kernel keeps it */
};

bool is_wrapper(const char *command)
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

/* True if the capture shows every process and thread of the command that was counted. */
static bool shows_all_tasks(const struct dispute *dispute, const struct witness *capture)
{
    const struct measurement *reference = dispute->reference->measurement;
    const char *program = capture->measurement->processes.program;
    struct sentence first =
        text_sentence("%.*s", (int)lesser(strcspn(reference->title, " "), 500), reference->title);
    return !capture->measurement->is_cut && !capture->measurement->lost_events &&
           (reference->reach != REACH_COMMAND ||
            strncmp(path_name(first.text), program, COMM_LENGTH) == 0);
}

static bool shows_one_program(const struct dispute *dispute, const struct witness *capture)
{
    const struct processes *processes = &capture->measurement->processes;
    return processes->count == 1 && processes->execs <= 1 && shows_all_tasks(dispute, capture);
}

/* A file that shows the program with one thread, unless another shows it with more. */
static const struct witness *witness_of_one_thread(const struct dispute *dispute)
{
    const struct witness *found = NULL;
    if (dispute->counter->measurement->thread_count != UNKNOWN)
        return dispute->counter->measurement->thread_count == 1 ? dispute->counter : NULL;
    for (size_t i = 0; i < dispute->explanation->witnesses.count; i++) {
        const struct witness *witness = &dispute->explanation->witnesses.items[i];
        const struct measurement *measurement = witness->measurement;
        if (measurement->thread_count == UNKNOWN || is_of_other_program(dispute, witness))
            continue;
        if (measurement->thread_count > 1)
            return NULL;
        if (measurement->thread_count == 1 && !measurement->is_cut &&
            (measurement->tool != TOOL_CAPTURE || shows_one_program(dispute, witness)))
            found = witness;
    }
    return found;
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

static bool shares_match(const struct processes *processes, double lacking)
{
    return fabs(processes->others_share - lacking) <= 0.2 * lacking;
}

struct judgement child_processes(const struct dispute *dispute)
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
        return by_counts(EXCLUDED("under Pin too, %.200s reaches %s", safe->name.text,
                                  text_count(safe->measurement->instructions.user).text));
    if (!capture)
        return CANNOT_TELL("%sno file shows the program's processes. perf follows children, and "
                           "Pin without -follow_execv does not",
                           parallel_hint(dispute).text);
    const struct processes *processes = &capture->measurement->processes;
    double lacking = 1 - dispute->count / target(dispute);
    if (shows_one_program(dispute, capture))
        return EXCLUDED("%.200s has one process and one exec", capture->name.text);
    if (processes->count == 1 && processes->execs <= 1)
        return CANNOT_TELL(
            "%.200s has one process, but has lost events or is not of the whole command",
            capture->name.text);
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
        return by_counts(judged(RULING_CONFIRMED, shares));
    bool is_minor = processes->others_share < lacking * MINOR_SHARE && processes->execs <= 1 &&
                    shows_all_tasks(dispute, capture);
    return by_counts(judged(is_minor ? RULING_EXCLUDED : RULING_CANNOT_TELL, shares));
}

struct judgement wrapper_script(const struct dispute *dispute)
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
    if (shows_one_program(dispute, capture))
        return EXCLUDED("in %.200s the first program, %s, starts no other", capture->name.text,
                        processes->program);
    if (processes->count == 1 && processes->execs <= 1)
        return CANNOT_TELL(
            "%.200s has one program, but has lost events or is not of the whole command",
            capture->name.text);
    if (is_wrapper(processes->program) &&
        (processes->execs > 1 ? lacking > 0.9 : shares_match(processes, lacking) && lacking > 0.5))
        return CONFIRMED("in %.200s the first program is %s, and others do the work",
                         capture->name.text, processes->program);
    return CANNOT_TELL(
        "in %.200s the first program, %s, starts others, but their work is not shown to be the gap",
        capture->name.text, processes->program);
}

struct judgement racing_counter(const struct dispute *dispute)
{
    const struct witness *safe = safe_counter(dispute);
    if (dispute->counter->measurement->tool != TOOL_PIN_COUNT)
        return EXCLUDED("only inscount0, 1 and 2 and their like share a counter between threads");
    if (!falls_short(dispute))
        return nothing_is_lacking(dispute);
    const struct witness *single = witness_of_one_thread(dispute);
    if (single)
        return EXCLUDED("%.200s has one thread", single->name.text);
    if (!safe)
        return CANNOT_TELL("%sno file has a count that is safe from threads",
                           parallel_hint(dispute).text);
    double safe_count = figure_of_count(safe->measurement->instructions.user);
    if (safe_count < dispute->count && !is_near(safe_count, dispute->count))
        return CANNOT_TELL("%.200s cannot race, but has only %s, so it is not of the same work",
                           safe->name.text, figure(safe_count).text);
    if (is_near(safe_count, dispute->count))
        return by_counts(EXCLUDED("%.200s cannot race, and has %s too", safe->name.text,
                                  figure(safe_count).text));
    double covered = (safe_count - dispute->count) / (target(dispute) - dispute->count);
    if (covered < MINOR_SHARE)
        return by_counts(EXCLUDED("%.200s cannot race, and its %s close only %s of the gap",
                                  safe->name.text, figure(safe_count).text,
                                  percent_text(covered).text));
    /* With no hardware count as a third, it may as well have seen other processes than Pin has. */
    if (safe == dispute->reference && safe->measurement->tool == TOOL_DRMEMTRACE &&
        safe_count / dispute->count > figure_of_count(safe->measurement->thread_count))
        return CANNOT_TELL("%.200s cannot race, but has more than %s would lose by racing",
                           safe->name.text,
                           text_counted(safe->measurement->thread_count, "thread").text);
    if (is_near(safe_count, target(dispute)) ||
        (safe->measurement->tool == TOOL_PIN_THREADS && covered > 0.5))
        return by_counts(
            CONFIRMED("%.200s cannot race, and has %s, which is %s of the reference; the shared "
                      "counter has %s",
                      safe->name.text, figure(safe_count).text,
                      percent_text(safe_count / target(dispute)).text,
                      percent_text(dispute->count / target(dispute)).text));
    return CANNOT_TELL("%.200s cannot race, but its %s are near neither count", safe->name.text,
                       figure(safe_count).text);
}

struct judgement shared_output(const struct dispute *dispute)
{
    const struct witness *capture = witness_of_processes(dispute);
    if (dispute->counter->measurement->shares_file)
        return CONFIRMED("%.200s holds the output of more than one process",
                         path_name(dispute->counter->path));
    if (dispute->counter->measurement->tool == TOOL_DRMEMTRACE)
        return EXCLUDED("each process has its own drmemtrace");
    if (is_near(dispute->count, target(dispute)))
        return by_counts(EXCLUDED("the count is that of the user instructions"));
    if (capture && shows_one_program(dispute, capture))
        return EXCLUDED("%.200s has one process", capture->name.text);
    return CANNOT_TELL(
        "the file has one result, but a forked process may have written over another's");
}
