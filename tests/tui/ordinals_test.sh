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
        await on_one_row " 351 " 0x115e
        press q
        ends 0
        stop
    done
}
