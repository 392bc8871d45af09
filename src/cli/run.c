/* From a command line to an exit status. */
#include <errno.h>
#include <string.h>

#include "output.h"
#include "version.h"

const struct command *const commands[] = {
    &command_explore, &command_diff,   &command_info,  &command_check,
    &command_view,    &command_grep,   &command_sched, &command_gaps,
    &command_explain, &command_export, &command_cut,   &command_index,
};
const size_t command_count = LENGTH(commands);

static enum status run(int argc, char **argv, struct error *error)
{
    struct invocation invocation;
    if (!arguments_parse(argc, argv, &invocation, error))
        return STATUS_TROUBLE;
    if (given(&invocation, OPTION_HELP)) {
        help_write(invocation.command, stdout);
        return STATUS_CLEAN;
    }
    if (given(&invocation, OPTION_VERSION)) {
        output_line("weft " WEFT_VERSION);
        return STATUS_CLEAN;
    }
    struct cache cache = given(&invocation, OPTION_NO_CACHE)
                             ? (struct cache){ 0 }
                             : cache_of_user(invocation.cache_bytes);
    invocation.workspace = workspace_open(invocation.jobs, invocation.memory_bytes, cache);
    invocation.workspace.on_progress = output_progress;
    enum status status = invocation.command->run(&invocation, error);
    int failure = pager_failure(invocation.workspace.means.pager);
    if (failure != 0)
        output_complaint("cannot write a temporary file (%s), so weft has not kept to --memory; "
                         "TMPDIR says where that goes",
                         strerror(failure));
    workspace_close(&invocation.workspace);
    return status;
}

enum status run_command_line(int argc, char **argv)
{
    struct error error = { "" };
    enum status status = run(argc, argv, &error);
    if (status != STATUS_TROUBLE && (fflush(stdout) != 0 || ferror(stdout))) {
        error_set(&error, "standard output: %s", strerror(errno));
        status = STATUS_TROUBLE;
    }
    if (status == STATUS_TROUBLE)
        output_complaint("%s", error.message);
    return status;
}
