# shellcheck shell=bash
# The first screen, how the panes share it, and what a list says of itself.
# shellcheck source=tests/tui/tmux.sh
. "$ROOT/tests/tui/tmux.sh"

# row_of TEXT: prints the number of the first row that has it.
row_of() {
    grep -n -m 1 -F -- "$1" screen | cut -d: -f1
}

# Prints where the titles are.
borders() {
    grep -n -o -E ' [1-6C] (Threads|Cores|Gaps|CPU_ID|Runs|Records|Findings|Stack) ' screen
}

# Forty threads wait 1 us each for cpu 0, but for T120 and T130, which wait longer. At the end
# T130 wakes again, from its longest sleep.
make_crowded_capture() {
    local words=() time=1000000 delay
    for tid in $(seq 101 140); do
        delay=$((tid == 130 ? 900000 : tid == 120 ? 500000 : 1000))
        words+=(at "$time" waking $((tid - 1)) "$tid" at $((time + delay)) switch $((tid - 1)) 1 "$tid")
        time=$((time + 1000000))
    done
    mkperf cpu 0 "${words[@]}" at 100000000 waking 140 130 at 100001000 switch 140 1 130 >"$1"
}

test_a_capture_opens_on_its_worst_delay_even_at_80x24() {
    mkdir a-directory-with-a-very-long-name-indeed
    make_crowded_capture a-directory-with-a-very-long-name-indeed/perf.data
    start 80x24 "weft a-dir*/perf.data"
    sees "worst delay  t130 (T130) waits 900 us" "1 Threads  · worst delay first" "1-4 of 41" ┃ \
        "? help" "q quit" "W why" "Tab pane" "+ zoom"
    await row_has 1 "perf.data   41 threads · 1 cpu · 99.0 ms"
    lacks screen "v finding"
    local top
    top=$(row_of "1 Threads")
    await row_has $((top + 2)) "130 t130"
    await row_has $((top + 3)) "120 t120"
    await row_has $(($(row_of "3 Gaps · worst delay first") + 2)) "130 t130"
    # W explains the wait that ends in that delay, though Threads has the focus.
    press W
    sees "W Why" "t130 (T130) waited at least 29.9 ms"
    press Escape
    sees_no "W Why"
    press I
    sees "max delay ▲"
    press 3 G
    sees "37-41 of 41"
}

test_without_wake_ups_threads_has_no_columns_of_unknown_waits() {
    mkperf cpu 0 at 1000 switch 0 0 7 at 2000 switch 7 1 8 at 9000 switch 8 1 7 at 9500 switch 7 1 0 >perf.data
    start 80x24 "weft perf.data"
    sees "1 Threads  · busiest first" switches
    await row_has $(($(row_of "1 Threads") + 2)) "8 t8"
    lacks screen worst
    mux resize-window -x 40 -y 12
    await row_has 12 "? help  q quit"
}

test_the_cursor_starts_within_the_scope_unless_a_position_is_given() {
    make_crowded_capture perf.data
    start 120x30 "weft perf.data --name 't1[12]'; weft perf.data --at r3"
    sees "worst delay  t120 (T120) waits 500 us" "Runs · T120"
    press q
    sees " r3 · "
    settles
    lacks screen "worst delay  "
}

test_a_drmemtrace_opens_on_its_first_error_or_else_its_busiest_thread() {
    local threads="thread 7 at 10 0 run 3 exit thread 8 at 20 1 run 50 exit"
    mktrace sound "$threads"
    mktrace faulty "$threads thread 9 at 500 2 run 5 at 100 2 run 2 exit"
    start 120x30 "weft sound; weft faulty"
    sees "1 Threads  · busiest first" "Records · T8"
    await row_has 4 "B   8"
    press q
    sees "▲ 1/1  T9 goes back in time" "Records · T9" "v finding"
}

test_panes_pass_on_rows_and_the_borders_stay_still() {
    start 120x36 "weft samples/ledger"
    settles
    sees "1 frame" "clock_nanosleep, timer" "futex, join of T18045" hold_book
    same "$(($(row_of "3 Gaps") - $(row_of "1 Threads")))" 4
    same "$(($(row_of "6 Findings") - $(row_of "C Stack")))" 3
    types :main
    sees "ledger.c"
    borders >before
    press 1 j
    sees "Records · T18045"
    same "$(borders)" "$(cat before)"
    drag 10 "$(row_of "3 Gaps")" 10 12
    await row_has 12 "3 Gaps"
    press 1 k i
    sees "scope: " "1 of 2"
    await row_has 12 "3 Gaps"
}

test_cpu_id_folds_repeats_down_to_the_changes() {
    mktrace trace "thread 7 at 10 0 run 1 at 20 0 run 1 at 30 0 run 1 at 40 1 run 1 at 50 1 run 1 exit"
    start 80x24 "weft trace --at @50"
    settles
    press 4
    sees "T7 · cpu changes" "e fold/unfold"
    await on_one_row "+0.000000 s  cpu 0 " " 2 "
    await on_one_row "+0.000030 s  cpu 0 → 1 " " 1 "
    lacks screen "+0.000010 s"
    press k
    sees "instruction 0 · cpu 0"
    press e j
    sees "+0.000020 s  cpu 0" "+0.000040 s  cpu 1" "instruction 1 · cpu 0"
    press e j
    sees "instruction 3 · cpu 1"
}
