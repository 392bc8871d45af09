# shellcheck shell=bash
# The timeline, its statistics, and the mouse.
# shellcheck source=tests/tui/tmux.sh
. "$ROOT/tests/tui/tmux.sh"

test_lanes_can_be_threads_or_numa_nodes() {
    mktrace trace "thread 7 at 100 0 run 5 at 200 4097 run 5 at 300 4097 exit thread 8 at 150 1 run 5 at 250 1 exit"
    start 100x24 "weft trace"
    settles
    sees "node 1 cpu 1"
    press L
    sees "lanes are threads" "│ T7 " "│ T8 "
    press L
    sees "lanes are NUMA nodes"
    await on_one_row "node 0 " "▏T7█.*▏T8█"
    await on_one_row "node 1 " ▏T7█
    press L
    sees "node 1 cpu 1"
}

test_a_followed_thread_keeps_the_cursor_from_lane_to_lane() {
    mktrace trace "thread 7 at 100 0 run 5 at 200 1 run 5 at 300 1 exit thread 8 at 200 0 run 5 at 300 0 exit"
    start 100x24 "weft trace"
    settles
    press F
    sees "following T7" ░
    await on_one_row "cpu 0 " "▏T7█*▏T8░░░"
    press 5 0 Right
    sees "T7:r14 " "cpu 1 ·"
    press F
    sees ▏T8███
}

test_a_range_has_a_duration_statistics_and_a_place_in_the_overview() {
    mktrace trace "thread 7 at 1000 0 run 5 at 2000 0 run 7 at 3000 1 run 11 at 4000 1 run 13 at 90000 1 exit"
    start 100x30 "weft trace --at @2000"
    settles
    sees "T7:r13 "
    press x
    types :@3000
    press x
    sees "range  1.00 ms from +0.001000 s to +0.002000 s · 1 thread · 2 runs · 18 instructions"
    press f
    await on_one_row "all " "━.*─────"
    press S
    sees "18  instructions" "1  migrations"
    press q Escape
    sees_no range
    press S
    sees "the whole trace" "36  instructions" "Runs by instructions"
    press G
    sees "Gaps between timestamps"
}

test_the_overview_has_the_findings_that_are_out_of_view() {
    start 100x30 "weft samples/pool8"
    settles
    press + + + +
    await on_one_row "all " "━.*─▲─"
}

test_the_status_says_why_a_run_ends() {
    start 130x30 "weft samples/pool8 --at T162:i22390; weft samples/plain.perf.data --at r113"
    sees "run ends: it is in mmap"
    press q
    sees "run ends: it goes to sleep"
}

test_tracing_windows_are_switched() {
    mkdir run
    mktrace run/window.0000 "thread 7 at 100 0 m 14 0 run 5 at 900 0 m 14 1 run 6 exit"
    mktrace run/window.0001 "thread 7 at 2000 0 run 3 exit"
    start 120x24 "weft run"
    settles
    press '}'
    sees "T7 enters a tracing window" "instruction 5 "
    press '{'
    sees "instruction 0 "
    press '}'
    sees "instruction 5 "
    press '}'
    sees "window.0001   1 thread · 1 cpu · 3 instructions"
    press '}'
    sees "no later tracing window"
    press '{'
    sees "window.0000   1 thread · 1 cpu · 11 instructions"
    press q
    ends 0
}

test_the_mouse_selects_scrolls_and_sorts() {
    start 130x34 "weft samples/pool8"
    settles
    click 10 6
    sees "T169:r"
    mouse 65 10 6
    sees "T173:r"
    click 17 3
    sees "instrs ▼"
    click 100 8
    sees "T164:r" "cpu 4 ·"
    types :T162:r1
    sees "T162:r1 "
    click 100 19
    sees "T162:r5 "
    mouse 80 60 6
    sees "1 column = 91.9 ms"
}

test_the_mouse_drags_a_range_and_a_border_and_picks_a_tab() {
    start 130x34 "weft samples/pool8"
    settles
    drag 60 10 70 10
    sees "range  1.84 s from" "1 thread · 1 run"
    drag 45 6 60 6
    sees "+0.000000 s  +14."
    drag 80 13 80 9
    await row_has 9 "5 Records"
    mux resize-window -x 80 -y 24
    await on_one_row "1 Threads" "6 Findings"
    click 62 "$(grep -n '1 Threads' screen | cut -d: -f1)"
    sees lost-return
}

test_mouse_reports_end_with_the_program_however_it_ends() {
    for ending in quit SEGV; do
        start 80x24 "ulimit -c 0; ASAN_OPTIONS=handle_segv=0 TSAN_OPTIONS=handle_segv=0 weft samples/pool8"
        settles
        same "$(mux display -p '#{mouse_button_flag}#{mouse_sgr_flag}')" 11
        if [ $ending = quit ]; then press q; else kill -$ending "$(weft_pid)"; fi
        sees modes-kept
        same "$(mux display -p '#{mouse_button_flag}#{mouse_sgr_flag}')" 00
        stop
    done
}

test_a_click_anywhere_in_diff_mode_focuses_its_pane() {
    start 150x40 "weft diff samples/pool8/trace samples/pool8/replay"
    sees "▲ 3/"
    for row in $(seq 1 3 40); do
        for column in 1 20 60 100 150; do click "$column" "$row"; done
    done
    click 20 33
    press z
    await row_has 2 "5 Records"
}

test_statistics_leave_out_what_is_not_known() {
    start 100x50 "weft samples/plain.perf.data; weft samples/pool8/trace/cpu_schedule.bin.zip"
    settles
    press S
    sees "not counting those from idle" "Delays by thread"
    lacks screen instructions
    press Q
    sees "schedule file"
    press S
    sees "11  threads"
    lacks screen 18,446
}

test_an_empty_stretch_of_a_lane_is_said_to_be() {
    start 130x34 "weft samples/pool8"
    settles
    types :T162:r7
    press 2 j
    sees "No thread is here at +0.000000 s. Nearest: T167:r7 "
    press k
    sees_no Nearest
}

test_the_label_of_a_wild_cpu_leaves_room_for_its_lane() {
    mktrace trace "thread 7 at 100 0x7fffffffffffffff run 3 at 900 0x7fffffffffffffff run 3 exit"
    start 130x30 "weft trace"
    settles
    mux resize-window -x 40 -y 14
    await on_one_row "node 2251" ▏T7██████████
}

test_a_resize_is_seen_though_the_parent_has_blocked_its_signal() {
    start 130x30 "env --block-signal=WINCH weft samples/pool8"
    settles
    mux resize-window -x 30 -y 8
    sees "The window is too small"
}
