#include "cli.h"

static enum status run(struct invocation *invocation, struct error *error)
{
    if (!is_interactive(invocation)) {
        /* Print what the screen would have opened on. */
        if (given(invocation, OPTION_FIRST_VIOLATION)) {
            invocation->count = 1;
            return command_check.run(invocation, error);
        }
        return command_info.run(invocation, error);
    }
    /* A schedule file shows its own entries, unless the options ask for its trace. */
    bool seeks_recording =
        given(invocation, OPTION_TRACE) || given(invocation, OPTION_FIRST_VIOLATION);
    struct trace *trace = open_for_checking(invocation, seeks_recording, error);
    if (!trace)
        return STATUS_TROUBLE;
    enum status status = explore(invocation, (struct explorer_options){ .trace = trace }, error);
    trace_close(trace);
    return status;
}

const struct command command_explore = {
    .name = "",
    .operands = "PATH",
    .summary = "the explorer; without a terminal, the same as info",
    .example = "weft samples/pool8 --first-violation",
    .options = OPTION_BIT(OPTION_AT) | OPTION_BIT(OPTION_FIRST_VIOLATION) | OPTION_BIT(OPTION_SKIP),
    .most_paths = 1,
    .run = run,
};
