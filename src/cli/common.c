/* Steps that several commands take. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "output.h"

void make_room_for(struct invocation *invocation, const struct trace *trace, uint64_t streams)
{
    uint64_t least = workspace_fit(&invocation->workspace, streams, trace->unpacking_bytes);
    if (least > invocation->memory_bytes)
        output_complaint("%s: %s%s about %" PRIu64 "M, so weft cannot keep to --memory",
                         trace->path, text_counted(streams, "stream").text,
                         trace->unpacking_bytes > 0 ? " with that packing would take"
                                                    : " would take",
                         (least >> 20) + 1);
}

struct trace *open_path(struct invocation *invocation, const char *path, struct error *error)
{
    struct trace *trace = trace_open_with_pattern(path, invocation->pattern, error);
    if (trace)
        make_room_for(invocation, trace, trace->streams.count);
    return trace;
}

static bool reads_standard_input(const struct invocation *invocation)
{
    bool found = false;
    for (size_t i = 0; i < invocation->path_count; i++)
        found |= strcmp(invocation->paths[i], "-") == 0;
    return found;
}

bool is_interactive(const struct invocation *invocation)
{
    return !given(invocation, OPTION_JSON) && isatty(STDOUT_FILENO) &&
           (isatty(STDIN_FILENO) || reads_standard_input(invocation));
}

static void add_word(FILE *line, const char *option, const char *text, bool is_path)
{
    if (!text)
        return;
    char *absolute = is_path ? realpath(text, NULL) : NULL;
    char *word = text_shell_word(absolute ? absolute : text);
    fprintf(line, " %s%s", option, word);
    free(word);
    free(absolute);
}

static char *reopening_arguments(const struct invocation *invocation)
{
    char *text = NULL;
    size_t size;
    FILE *line = reads_standard_input(invocation) ? NULL : open_memstream(&text, &size);
    if (!line)
        return NULL;
    for (size_t i = 0; i < invocation->path_count; i++)
        add_word(line, "", invocation->paths[i], true);
    add_word(line, "--trace ", invocation->trace_path, true);
    add_word(line, "--with ", invocation->report_path, true);
    add_word(line, "--pattern ", invocation->pattern, false);
    fclose(line);
    return text;
}

enum status explore(struct invocation *invocation, struct explorer_options options,
                    struct error *error)
{
    /* The trace has come by standard input, so the keys cannot. */
    if (reads_standard_input(invocation) && !freopen("/dev/tty", "r", stdin)) {
        error_system(error, "/dev/tty");
        return STATUS_TROUBLE;
    }
    options.at = given(invocation, OPTION_AT) ? &invocation->at : NULL;
    options.first_violation = given(invocation, OPTION_FIRST_VIOLATION);
    options.theme = invocation->theme;
    options.color = invocation->color;
    char *arguments = reopening_arguments(invocation);
    options.arguments = arguments;
    struct explorer_result result = explorer_run(&options, &invocation->workspace, error);
    free(arguments);
    invocation->next_path = result.next_path ? memory_string(result.next_path) : NULL;
    enum status status = result.failed ? STATUS_TROUBLE : STATUS_CLEAN;
    if (!result.abandoned)
        return status;
    if (result.failed)
        output_complaint("%s", error->message);
    _exit((int)status);
}

struct trace *trace_to_check(struct invocation *invocation, struct trace *named,
                             bool seeks_recording, struct error *error)
{
    struct trace *recording = NULL;
    if (seeks_recording && !find_recording(named, invocation->trace_path, &recording, error))
        return NULL;
    if (recording)
        make_room_for(invocation, recording, recording->streams.count + named->streams.count);
    if (recording && named->sharding == BY_OUTPUT)
        recording->journal = named;
    if (recording && named->sharding == BY_LIST)
        trace_adopt_claims(recording, named);
    struct trace *trace = recording ? recording : named;
    memcpy(trace->declined, invocation->declined, sizeof trace->declined);
    return trace;
}

enum status with_survey(struct invocation *invocation, enum survey_depth depth, struct error *error,
                        enum status (*use)(const struct invocation *invocation,
                                           const struct survey *survey, struct error *error))
{
    struct trace *trace = open_path(invocation, invocation->paths[0], error);
    if (!trace)
        return STATUS_TROUBLE;
    struct subject subject = subject_open(trace, &invocation->workspace);
    subject.depth = depth;
    subject_complete(&subject, &invocation->workspace);
    enum status status = use(invocation, subject.survey, error);
    if (status != STATUS_TROUBLE)
        output_damage(&subject.survey->findings);
    subject_close(&subject);
    trace_close(trace);
    return status;
}

bool check_has_schedule(const struct trace *trace, struct error *error)
{
    return !trace_is_flat(trace) ||
           error_set(error, "%s: a %s has neither times nor cpus; try weft info or weft view",
                     trace->path, trace->format_name);
}

bool sieve_of_options(const struct invocation *invocation, const struct survey *survey,
                      struct sieve *sieve, struct error *error)
{
    *sieve = invocation->sieve;
    if ((given(invocation, OPTION_FROM) &&
         !position_time(&invocation->from, survey, &sieve->times.first, error)) ||
        (given(invocation, OPTION_TO) &&
         !position_time(&invocation->to, survey, &sieve->times.last, error)))
        return false;
    return sieve->times.first <= sieve->times.last ||
           error_set(error, "%s: --from is after --to", survey->trace->path);
}

bool check_thread_option(const struct invocation *invocation, const struct survey *survey,
                         struct error *error)
{
    if (!given(invocation, OPTION_THREAD) || survey_thread(survey, invocation->sieve.tid) ||
        trace_is_report(survey->trace))
        return true;
    return error_set(error, "%s: there is no thread %" PRId64, survey->trace->path,
                     invocation->sieve.tid);
}
