# shellcheck shell=bash
# The explorer on a run with a directory for each tracing window.
# shellcheck source=tests/tui/tmux.sh
. "$ROOT/tests/tui/tmux.sh"

test_a_clean_window_does_not_read_as_a_clean_run() {
    start 140x24 "weft $ROOT/tests/cases/broken-second-window"
    sees "window 1 of 2: trace is consistent  checked"
    press v
    sees "No violation in this window."
    types ":window.0001:T143:r2219"
    sees "that position is in window.0001"
    press '}'
    sees "window 2 of 2: 3 errors  0 warnings  checked"
    types ":window.0001:T143:r2219"
    sees "T143:r2219 · instruction 1,901"
}

test_the_first_violation_of_a_run_opens_its_window() {
    for option in --first-violation "--at window.0001:T143:r2219"; do
        start 140x24 "weft $ROOT/tests/cases/broken-second-window $option"
        sees "window 2 of 2" "T143:r2219 · instruction 1,901"
        press q
        ends 0
        stop
    done
}
