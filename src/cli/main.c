#include <unistd.h>

#include "cli.h"

static void give_up(const char *cause)
{
    explorer_restore_terminal();
    fprintf(stderr, "weft: %s\n", cause);
    _exit(STATUS_TROUBLE);
}

int main(int argc, char **argv)
{
    memory_be_frugal();
    memory_on_failure(give_up);
    return (int)run_command_line(argc, argv);
}
