# shellcheck shell=bash
# Functions in the Gaps pane, which a job finds for the rows that are shown or filtered.
# shellcheck source=tests/tui/tmux.sh
. "$ROOT/tests/tui/tmux.sh"

test_gaps_get_their_functions_and_can_be_filtered_by_them() {
    start 80x24 "weft samples/ledger"
    settles
    press 3
    await on_one_row "310 ms" "hold_book (ledger.c:87)"
    press '&'
    types read_book
    await on_one_row futex "read_book (ledger.c:102)"
    sees_no "hold_book (ledger.c:87)"
    press g
    sees "starts in read_book (ledger.c:102)"
}

test_a_search_of_the_gaps_waits_for_the_functions_of_rows_out_of_view() {
    start 80x24 "weft samples/ledger"
    settles
    press 3 /
    types interrupt_self
    sees "The gap starts in"
    await on_one_row " 17900 " "interrupt_self (ledger.c:"
}
