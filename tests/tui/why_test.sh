# shellcheck shell=bash
# The Why pane.
# shellcheck source=tests/tui/tmux.sh
. "$ROOT/tests/tui/tmux.sh"

test_why_lists_the_chain_and_the_stack_follows_it() {
    start 150x42 "weft samples/chain/perf.data --at T135@+220ms"
    settles
    press 1 W
    sees "W Why" "ui (T135) waited 65.9 ms in wait_for_frame" "woken by local_timer"
    press j j
    sees "T134 ·" ksys_read
    press g Enter
    await on_one_row "loader" "sleeps in read_config"
    press Escape
    sees "3 Gaps" "sleeps in read_config"
    press Escape
    sees_no "sleeps in read_config"
}

test_why_takes_the_selected_gap_on_a_small_plain_screen() {
    start 80x24 "LC_ALL=C NO_COLOR=1 weft samples/plain.perf.data"
    settles
    press 3 g j W
    sees "W Why" held-off "worker-1 (T151)" "woken by worker-3"
    press Enter
    sees "+ runnable +++"
}

test_why_marks_a_join_in_a_drmemtrace() {
    start 80x24 "weft samples/pool8"
    settles
    press 3 g j j j W
    sees "T162 waited 1.63 s" "woken by T164"
    press Enter
    await on_one_row T164 "is busy"
}

test_asking_again_in_a_filtered_chain_does_not_crash() {
    start 120x36 "weft samples/chain/perf.data --at T135@+220ms"
    settles
    press 1 W
    sees "woken by local_timer"
    types '&loader'
    sees_no "woken by local_timer"
    # The pane has no rows until the answer comes, and the search reads them at once.
    press W / l o Enter Q
    ends 0
}

test_a_low_stack_shows_the_programs_frame_and_a_finding_wraps() {
    start 120x36 "weft samples/chain/perf.data --at T135@+220ms"
    settles
    press W
    await grep -Eq '[0-9]+  wait_for_frame +chain +chain.c:32' screen
    await grep -Eq 'that cpu stopped +│$' screen
    await grep -Eq '^│ +recording first' screen
}
