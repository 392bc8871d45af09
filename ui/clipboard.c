#include "clipboard.h"

#include <resolv.h>
#include <stdlib.h>
#include <string.h>

#include "terminal.h"

/* Sends text to the terminal's clipboard as OSC 52, which crosses ssh. */
static void copy(const char *text)
{
    size_t size = strlen(text) / 3 * 4 + 5;
    char *base64 = memory_zeroed(size, 1);
    b64_ntop((const unsigned char *)text, strlen(text), base64, size);
    terminal_send("\033]52;c;");
    terminal_send(base64);
    terminal_send("\a");
    free(base64);
}

static struct str512 skipped_checks(const struct trace *trace)
{
    struct str512 option = { "" };
    for (enum check check = 0; check < CHECK_COUNT; check++) {
        if (trace->skipped_checks[check])
            str512_append(&option, "%s%s", *option.text ? "," : " --skip ", check_entry(check)->id);
    }
    return option;
}

void clipboard_copy_command(struct cursor *cursor)
{
    const struct explorer_options *options = cursor->results->options;
    struct str64 position = cursor_position(cursor);
    if (!options->arguments) {
        status_info(cursor->status, "Standard input cannot be reopened. The position is %s.",
                    position.text);
        return;
    }
    bool is_diff = options->inputs ||
                   (cursor->results->mode == MODE_DIFF && !options->driver && !options->report);
    char *command = memory_printf("weft%s%s%s%s%s", is_diff ? " diff" : "", options->arguments,
                                  is_diff ? "" : skipped_checks(cursor->results->trace).text,
                                  *position.text ? " --at " : "", position.text);
    copy(command);
    status_show(cursor->status, ROLE_GOOD, "copied", str512_printf("%s", command));
    free(command);
}
