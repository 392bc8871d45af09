# shellcheck shell=bash
# The explorer's ordinals after a chunk that is not what the file says of it.
# shellcheck source=tests/tui/tmux.sh
. "$ROOT/tests/tui/tmux.sh"

test_the_explorer_counts_past_a_chunk_of_the_wrong_length() {
    cp -R "$ROOT/tests/cases/chunk-wrong-length" trace
    for _ in without_the_cache with_it; do
        start 120x24 "weft trace --at T812:i351"
        settles
        sees "T812:r361 · instruction 351 "
        press z
        await on_one_row " 351 " 0x115e
        press q
        ends 0
        stop
    done
}

test_the_cursor_moves_on_from_a_logs_line_that_has_several_steps() {
    local switch='Core # %s @ 0 refs, 0 instrs: input 0 @ 0 refs, 1 instrs, time 1 == thread %s'
    # shellcheck disable=SC2059 # The format is used twice.
    { printf "$switch" 0 7 1 8 2 9 && echo && printf "$switch\n" 3 10; } >log
    start 120x24 "weft log --at r1"
    sees " r1 · " "output 3 runs it"
    press j
    sees " r2 · T10 "
    press k
    sees " r1 · "
}
