# shellcheck shell=bash
# The scope in the explorer, and threads by process.
# shellcheck source=tests/tui/tmux.sh
. "$ROOT/tests/tui/tmux.sh"

test_all_panes_follow_the_scope_and_y_copies_it() {
    start 150x40 "weft samples/plain.perf.data --name '^worker-[01]' --cpu 1"
    sees "scope: threads named /^worker-[01]/, cpu 1" "Threads  · worst delay first · 2 of 20" "Records · in scope" ░
    lacks screen khugepaged
    press y
    sees "--name '^worker-[01]' --cpu 1"
    types ':scope thread:152 from:10%'
    sees "scope: worker-2 (T152), from +0.044964 s" "1 of 20"
    press S
    await on_one_row " 1" "  threads"
    press q
    types ':scope name:nobody'
    sees "no thread is in the scope" "scope: worker-2"
    press u
    sees_no "scope:"
    sees khugepaged
}

test_a_process_can_be_sorted_unfolded_and_made_the_scope() {
    start 150x40 "weft samples/plain.perf.data"
    settles
    press p
    sees "by process"
    types ':sort run'
    press g
    await on_one_row "+ *148" pool
    press z
    sees_no "153 worker-3"
    press Enter
    sees "150 worker-0" "153 worker-3"
    press i
    sees "scope: process 148 (pool)" "153 worker-3"
    press z
    # A filter narrows the scope until it is removed.
    types ':T151' && press t
    sees "scope: worker-1 (T151)"
    press t
    sees "scope: process 148 (pool)"
    press x l x X
    sees "scope: process 148 (pool), from +"
}
