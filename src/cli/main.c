#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#include "cli.h"
#include "weft/model/cut_plan.h"

static void give_up(const char *cause)
{
    /* Threads run out together. One speaks for all, and ends the others when it is done. */
    static atomic_flag is_giving_up = ATOMIC_FLAG_INIT;
    while (atomic_flag_test_and_set(&is_giving_up))
        pause();
    explorer_restore_terminal();
    cut_abandon();
    fprintf(stderr, "weft: %s\n", cause);
    _exit(STATUS_TROUBLE);
}

int main(int argc, char **argv)
{
    signal(SIGXFSZ, SIG_IGN); /* the write fails instead, like one to a full disk */
    memory_be_frugal();
    memory_on_failure(give_up);
    return (int)run_command_line(argc, argv);
}
