#include <signal.h>

#include "support.h"
#include "weft/base/worker.h"

static void *note_signal_stack(void *stack)
{
    sigaltstack(NULL, stack);
    return NULL;
}

TEST(a_worker_has_a_stack_for_the_handler_of_its_overflow)
{
    stack_t stack = { .ss_flags = SS_DISABLE };
    pthread_join(worker_start(note_signal_stack, &stack), NULL);
    assert_int_equal(stack.ss_flags, 0);
    assert_true(stack.ss_size >= 32 << 10);
}
