#include "cli.h"

/* Other files show their own records unless asked, but a journal says little on its own. */
static bool seeks_recording(const struct invocation *invocation, const struct trace *named)
{
    if (named->sharding == BY_LIST)
        return given(invocation, OPTION_TRACE) || given(invocation, OPTION_FIRST_VIOLATION);
    return named->sharding == BY_OUTPUT ||
           (named->sharding == BY_CORE && given(invocation, OPTION_TRACE));
}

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
    struct trace *named = open_path(invocation, invocation->paths[0], error);
    if (!named)
        return STATUS_TROUBLE;
    struct trace *trace =
        trace_to_check(invocation, named, seeks_recording(invocation, named), error);
    if (!trace) {
        trace_close(named);
        return STATUS_TROUBLE;
    }
    struct pairing driver = pairing_over(trace, named);
    struct explorer_options options = { .trace = trace, .driver = trace != named ? &driver : NULL };
    enum status status = explore(invocation, options, error);
    if (trace != named)
        trace_close(trace);
    pairing_close(&driver);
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
