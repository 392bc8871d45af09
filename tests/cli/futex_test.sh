# shellcheck shell=bash
# `weft why` on a drmemtrace. tests/unit/futex_test.c holds the matching against a simulated kernel.

WAIT=0x80 WAKE=0x81 SHARED_WAIT=0 SHARED_WAKE=1

# futex START END OPERATION VALUE RESULT: a call on one address. MARKERS precede its arguments.
futex() {
    echo "i 10 0f05 at $1 0 ${MARKERS-m 25 202 m 26 0} m 4 0x1000000ca m 6 0x5000 m 6 $3 m 6 $4 m 6 0 m 6 0 m 6 0" \
        "m 4 0x1000000ca m 7 $5 at $2 0 run 1"
}

# thread TID [PID]: starts its file.
thread() {
    echo "file $1 raw 25 0 7 m 12 7 m 9 ${TYPE-0xe40} raw 22 4 $1 raw 24 4 ${2-1} at 1 0 run 1"
}

# traced SCRIPT...: writes the directory `trace`.
traced() {
    rm -rf trace
    mktrace trace "$*"
}

ending='[.cause, .doubtful, (.chain[0] | .joins, .woken_by.tid)]'

test_why_finds_who_released_a_mutex_from_the_calls_own_instruction() {
    expect 0 why samples/ledger --symbols samples/ledger/bin --at T17900:i124484 --json
    json '.chain[0] | [.instruction, .futex, (.woken_by | .tid, .instruction, .candidates, any(.frames[]; .function == "hold_book"))]' \
        '[124484,"0x7f3b815fe1a0",18045,1916,1,true]'
    json .message '"T17900 waited 189 ms in read_book for T18045, which slept 310 ms in hold_book until a timer woke it."'
}

test_why_names_a_join_in_a_trace_and_in_its_replay() {
    local path
    for path in trace replay; do
        expect 0 why "samples/pool8/$path" --at T162:i25156
        has out "T162 waited 1.63 s in futex to join T164, which was busy" "and then exited." "its exit"
    done
}

test_a_wake_does_not_end_a_wait_that_failed() {
    local waker
    waker="$(thread 8) $(futex 20 21 $WAKE 1 1) exit"
    traced "$(thread 7) $(futex 10 30 $WAIT 2 -110) $(futex 40 50 $WAIT 2 -4) $(futex 60 90 $WAIT 2 -11) exit $waker"
    expect 0 why trace --thread 7
    has out "T7 waited 20 us in futex until it timed out." "Cause: timer"
    expect 0 why trace --at T7@+80us
    has out "T7 waited 10 us in futex until a signal arrived."
    # In version 5, a result of 0 is a failure.
    mktrace old "version 5 thread 7 at 1 0 $(futex 10 30 $WAIT 2 0) at 31 0 exit thread 8 at 1 0 $(futex 9 21 $WAKE 1 1) at 40 0 exit"
    expect 0 why old --thread 7 --json
    json .chain[0].woken_by null
}

test_a_wait_is_not_ended_by_a_wake_of_nobody_or_of_another_process() {
    traced "$(thread 7) $(futex 10 30 $WAIT 2 0) exit $(thread 8) $(futex 20 21 $WAKE 1 0) exit $(thread 9 2) $(futex 22 23 $WAKE 1 1) exit"
    expect 0 why trace --thread 7
    has out "does not show what woke it"
    mktrace cores "core 0 header 7 at 1 0 $(futex 10 30 $WAIT 2 0) exit core 1 $(thread 9 2 | cut -d ' ' -f 3- | sed s/0xe40/0x10e40/) $(futex 22 23 $WAKE 1 1) exit"
    expect 0 why cores --thread 7
    has out "does not show what woke it"
}

test_several_wakes_and_missing_ones_make_an_answer_doubtful() {
    local waiter waker
    waiter="$(thread 7) $(futex 10 30 $WAIT 2 0) exit" waker="$(thread 8) $(futex 25 26 $WAKE 1 1) exit"
    traced "$waiter $waker $(thread 9) $(futex 27 28 $WAKE 1 1) exit"
    expect 0 why trace --thread 7 --json
    json '[.chain[0].woken_by.candidates, (.message | contains("several wakes fit"))]' '[2,true]'
    # One wake cannot have ended both waits.
    traced "$waiter $waker $(thread 9) $(futex 10 40 $WAIT 2 0) exit"
    expect 0 why trace --thread 7
    has out "for T8" "Doubtful: part of the run is not in the trace"
}

test_only_the_exit_of_the_thread_whose_tid_a_wait_expects_makes_a_join() {
    # After a fork, two processes join at one address.
    traced "$(thread 7) $(futex 10 30 $SHARED_WAIT 8 0) exit $(thread 8) at 28 0 exit" \
        "$(thread 17 2) $(futex 10 40 $SHARED_WAIT 18 0) exit $(thread 18 2) at 20 0 exit"
    expect 0 why trace --thread 7 --json
    json "$ending" '["busy-waker",false,8,8]'
    traced "$(thread 7) $(futex 10 30 $SHARED_WAIT 8 0) exit $(thread 8) $(futex 28 29 $SHARED_WAKE 1 1) at 50 0 exit"
    expect 0 why trace --thread 7 --json
    json "$ending" '["busy-waker",false,null,8]'
}

test_why_needs_only_the_function_markers_of_futex() {
    local TYPE=0x20e00 MARKERS # regdeps, with no architecture
    for MARKERS in "m 26 0" ""; do
        traced "$(thread 7) $(futex 10 30 $WAIT 2 0) exit $(thread 8) $(futex 28 29 $WAKE 1 1) exit"
        expect 0 why trace --thread 7 --json
        json "$ending" "[\"busy-waker\",$([ -z "$MARKERS" ] && echo true || echo false),null,8]"
    done
    has out "marks only futex calls"
    # 98 is futex on AArch64, but here it is getrusage.
    MARKERS="m 25 202"
    traced "$(thread 7) $(futex 10 30 $WAIT 2 0) exit $(thread 8) i 10 0f05 at 5 0 m 25 98 at 27 0 $(futex 28 29 $WAKE 1 1) exit"
    expect 0 why trace --thread 7 --json
    json "$ending" '["busy-waker",false,null,8]'
}

test_why_says_what_a_drmemtrace_does_not_show() {
    traced "$(thread 7) i 10 0f05 at 10 0 m 25 24 at 30 0 run 1 i 10 0f05 at 40 0 m 25 202 at 50 0 run 1 exit"
    expect 0 why trace --thread 7
    has out "T7 spent 20 us in sched_yield, and the trace does not show whether it slept there."
    expect 0 why trace --at T7@+45us
    has out '-record_syscall "202|6"'
    traced "$(thread 7) exit"
    refused "no system call that may block" why trace --thread 7
    refused "A simulator has rewritten the timestamps" why "$ROOT/tests/cases/dynamic-cores" --from +0s
}

test_the_position_of_a_wait_from_before_the_trace_leads_back_in_a_core() {
    mktrace cores "core 0 header 8 at 1 0 i 10 0f05 at 2 0 m 25 35 at 4 0 run 1 exit
        header 7 at 5 0 m 4 0x1000000ca m 7 0 at 90 0 run 1 exit"
    expect 0 gaps cores --state S --thread 7 --json
    expect 0 why cores --at "$(jq -r '.gaps[0].position' out)" --json
    json '.chain[0] | [.tid, .open]' '[7,true]'
}
