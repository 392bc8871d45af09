/* Makes the scope of a command's options, and says in the output that there is one. */
#include "output.h"

bool record_filter_of_options(const struct invocation *invocation, const struct snapshot *snapshot,
                              struct record_filter *filter, struct error *error)
{
    *filter = invocation->filter;
    struct interval *times = &filter->scope.times;
    if ((given(invocation, OPTION_FROM) &&
         !position_time(&invocation->from, snapshot, &times->first, error)) ||
        (given(invocation, OPTION_TO) &&
         !position_time(&invocation->to, snapshot, &times->last, error)))
        return false;
    if (times->first > times->last)
        return error_set(error, "%s: --from is after --to", snapshot->trace->path);
    if (!scope_select_threads(&filter->scope, snapshot, error))
        return false;
    /* The explorer has the terminal, and says it there. */
    struct str512 caveat = scope_caveat(&filter->scope, snapshot);
    if (*caveat.text && !invocation->is_exploring)
        output_warning("%s: %s", snapshot->trace->path, caveat.text);
    return true;
}

bool scope_of_options(const struct invocation *invocation, const struct snapshot *snapshot,
                      struct scope *scope, struct error *error)
{
    struct record_filter filter;
    bool is_valid = record_filter_of_options(invocation, snapshot, &filter, error);
    *scope = filter.scope;
    return is_valid && scope_check(scope, snapshot, error);
}

bool check_thread_option(const struct invocation *invocation, const struct snapshot *snapshot,
                         struct error *error)
{
    struct scope scope = WHOLE_SCOPE;
    scope.tid = invocation->filter.scope.tid;
    return trace_has(snapshot->trace, CAP_COUNTERS) || scope_check(&scope, snapshot, error);
}

void output_scope(const struct invocation *invocation, const struct snapshot *snapshot,
                  const struct scope *scope)
{
    if (!scope_is_whole(scope))
        output_styled_line(invocation, STYLE_NOTE, "Scope: %s", scope_text(scope, snapshot).text);
}

bool position_of_at_option(const struct invocation *invocation, struct loaded_trace *loaded,
                           struct position *position, struct error *error)
{
    *position = invocation->at;
    enum resolution resolution = position_interpret(position, loaded->snapshot, NULL, NULL, error);
    if (resolution == POSITION_NEEDS_SCAN) {
        loaded_trace_complete(loaded, &invocation->workspace);
        resolution = position_interpret(position, loaded->snapshot, NULL, NULL, error);
    }
    return resolution == POSITION_FOUND;
}
