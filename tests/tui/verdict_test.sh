# shellcheck shell=bash
# The verdict of diff mode.
# shellcheck source=tests/tui/tmux.sh
. "$ROOT/tests/tui/tmux.sh"

test_diff_mode_states_the_share_of_equal_schedules() {
    mktrace trace "thread 7 at 10 2 run 75 exit thread 8 at 10 -1 run 25 exit schedules"
    start 130x34 "weft diff trace"
    sees "equal, 75.0% compared" "None in the part compared"
}

test_diff_mode_has_no_verdict_on_under_half_of_the_work() {
    mktrace trace "thread 7 at 10 2 run 25 exit thread 8 at 10 -1 run 75 exit schedules"
    start 130x34 "weft diff trace"
    sees "no verdict, 25.0% compared" "None in what could be compared"
    lacks screen "equal"
}

test_diff_mode_has_no_verdict_on_a_damaged_trace() {
    mktrace trace "pack plain thread 7 at 10 2 run 1000 exit schedules"
    truncate -s -100 trace/*.trace
    start 130x34 "weft diff trace"
    sees "no verdict, damaged"
    lacks screen "equal"
}
