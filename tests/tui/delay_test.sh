# shellcheck shell=bash
# A kernel capture's load and delays in the explorer.
# shellcheck source=tests/tui/tmux.sh
. "$ROOT/tests/tui/tmux.sh"
# shellcheck source=tests/cli/captures.sh
. "$ROOT/tests/cli/captures.sh"

# busy CPU TID MICROSECONDS: of each millisecond, for 0.8 s.
busy() {
    local start
    for ((start = 0; start < 800000; start += 1000)); do
        switch "$(printf 1.%06d $start)" "$1" 0 R "$2"
        switch "$(printf 1.%06d $((start + $3)))" "$1" "$2" S 0
    done
}

test_a_column_of_the_timeline_is_as_high_as_its_load() {
    { busy 0 7 100 && busy 1 8 500 && busy 2 9 999; } | sort -s -k4,4 >trace.txt
    start 120x30 "weft trace.txt; LC_ALL=C weft trace.txt"
    settles
    await on_one_row "cpu 0" ▁▁▁▁▁▁▁▁
    await on_one_row "cpu 1" ▄▄▄▄▄▄▄▄
    await on_one_row "cpu 2" "▏t9 9████████"
    # The block has the thread's colour. Were its background to have that, it would look full.
    grep "cpu 0.*▁▁" colours >lane
    has lane $'38;5;75m'
    lacks lane $'48;5;75m▁'
    press q
    sees ________ ::::::::
}

test_the_gaps_pane_filters_all_delays() {
    { delays 10500 && switch 100.000000 1 5 R 6 && switch 100.000001 1 6 S 5; } >trace.txt
    start 120x30 "weft trace.txt"
    settles
    press 3
    types '&^ *1 us.* 5 '
    await on_one_row "1 us" " 5 t5  *preemption"
    press Enter
    sees "t5 (T5) waits 1 us for cpu 1"
}

test_a_position_from_gaps_opens_its_wait_and_a_key_changes_the_state() {
    story >trace.txt
    start 150x42 "weft trace.txt --at r5"
    settles
    sees "t7 (T7) waits 6.00 ms in state S" "Runs · T7" "Gaps · worst delay first" "The capture has no interrupt events or stacks."
    sees_no "has passed"
    types :T8:r5
    sees "t8 (T8) waits at least 25.0 ms in state S" "Runs · T8" "Gaps · waits"
    await on_one_row ">25.0 ms" t8
    press e
    sees "Gaps  · worst delay first"
    press e e
    sees "waits in state S"
    await on_one_row "6.00 ms" t7
    press q
    ends 0
}

test_the_first_screen_names_delays_and_the_cpus_that_idled_meanwhile() {
    {
        switch 1.000000 0 0 R 7 && switch 1.000001 1 0 R 9 && switch 1.000002 1 9 S 0
        line 1.001000 0 7 sched_waking "comm=t8 pid=8 prio=120 target_cpu=000"
        line 1.002000 0 7 tracing_mark_write "C|7|frames|1"
        line 1.003000 0 7 tracing_mark_write "E|7"
        switch 1.011000 0 7 S 8 && switch 1.012000 0 8 S 0 && switch 1.013000 1 0 R 9
    } >trace.txt
    start 130x36 "weft trace.txt; NO_COLOR=1 weft trace.txt"
    sees "t8 (T8) waits 10.0 ms" "But cpu 1 idled." "sum delay  max delay" "counter frames = 1"
    await on_one_row "+0.003000 s" " end "
    # Only Threads has the letter of a thread that has a name and a colour.
    await on_one_row " B  *8 t8" "10.0 ms"
    await on_one_row "10.0 ms  *8 t8" wake-up
    types ":sort max delay"
    sees "max delay ▼"
    press 5
    types /counter
    sees "r5 · T7 " "1 of 1"
    press q
    await on_one_row "10.0 ms B  *8 t8" wake-up
}
