# shellcheck shell=bash
# Whole waits: their states and ends, their positions, the limit on delays, and what to record.

# shellcheck source=tests/cli/captures.sh
. "$ROOT/tests/cli/captures.sh"

# waits_are FILE STATE TID KEYS EXPECTED: longest first.
waits_are() {
    expect 0 gaps "$1" --state "$2" --thread "$3" --json --no-cache
    json "[.gaps[] | [$4]]" "$5"
}

# gate STATUS FILE LIMIT FINDINGS [OPTION...]
gate() {
    expect "$1" check "$2" --max-delay "$3" --json --no-cache "${@:5}"
    json '[.findings[] | select(.severity == "error") | [.check, .tid]]' "$4"
}

# sleeps STATE...: T7 leaves in each state in turn. Wait N lasts N ms, of which 0.1 ms are runnable.
sleeps() {
    local state n=0
    switch 1.000000 0 0 R 7
    for state; do
        n=$((n + 1))
        switch "1.${n}00000" 0 7 "$state" 0
        wake "1.${n}0$((n - 1))900" 0 0 7
        switch "1.${n}0${n}000" 0 0 R 7
    done
}

test_a_wait_lasts_from_the_switch_out_to_the_switch_in() {
    story >trace.txt
    waits_are trace.txt any 7 '.duration_ns, .state, .runnable_ns, .waker, .start_record, .position, .name' \
        '[[6000000,"S",4000000,9,3,"r5","t7"],[1000000,"R",1000000,null,6,"r7","t7"]]'
    expect 0 gaps trace.txt --state S --thread 7
    has out "6.00 ms  S  until r5" "t7 (T7) waits 6.00 ms in state S from +0.001000 s, and t9 (T9) wakes it." \
        "Of that time it waits 4.00 ms for cpu 0. t8 (T8) holds the cpu"
    refused 'R, S, D or any' gaps trace.txt --state Q
}

test_every_kernels_states_are_told_apart() {
    sleeps S D 'D|K' 'D|N' I 'T|K' t P 2 >trace.txt
    waits_are trace.txt any 7 .state '[["D"],["P"],["t"],["T"],["I"],["I"],["D"],["D"],["S"]]'
    waits_are trace.txt D 7 '.duration_ns, (.message | contains("(killable)"))' '[[9000000,false],[3000000,true],[2000000,false]]'
    expect 0 info trace.txt --json
    json '.threads[0] | [.sleep_ns, .s_sleep_ns, .d_sleep_ns]' '[44100000,900000,13700000]'
    expect 0 info trace.txt
    grep -Eq '44.1 ms +100 us +900 us +13.7 ms' out || fail "$(cat out)"
    has out "sum delay" "  delay: the time in which a thread is runnable"
}

test_sched_blocked_reason_names_the_caller() {
    sleeps D D D | sed "3a $(line 1.100901 0 0 sched_blocked_reason 'pid=7 iowait=1 caller=folio_wait_bit+0x18/0x24')
        6a $(line 1.201901 0 0 sched_blocked_reason 'pid=7 iowait=0 caller=msleep+0x18/0x24 delay=2')" >trace.txt
    waits_are trace.txt D 7 '.blocked_in, .iowait' '[[null,null],["msleep",false],["folio_wait_bit",true]]'
    has out "in state D for I/O, blocked in folio_wait_bit"
}

test_a_wait_that_the_capture_starts_or_ends_in_is_a_lower_bound() {
    {
        switch 1.000000 0 0 R 9
        wake 1.020000 0 9 7
        switch 1.021000 0 9 D 7
        wake 1.030000 0 7 8
        switch 1.040000 0 7 S 6
        line 1.071000 0 6 sys_enter 'NR 0'
    } >trace.txt
    expect 0 gaps trace.txt --state any --json
    json '[.gaps[] | [.tid, .duration_ns / 1e6, .state, .open_start, .open_end, .position, .doubtful]]' \
        '[[8,71,null,true,true,"T8:r4",false],[9,50,"D",false,true,"T9:r3",false],[6,40,null,true,false,"r5",true],[7,31,"S",false,true,"T7:r5",false],[7,21,null,true,false,"r3",false]]'
    expect 0 gaps trace.txt --state D
    has out ">50.0 ms  D  at T9:r3" "waits at least 50.0 ms in state D" "The trace ends in this wait."
    refused "there is no thread 5" view trace.txt --from T5:r3
}

test_a_wait_without_a_wake_up_has_no_known_runnable_part() {
    story | grep -v sched_waking >trace.txt
    waits_are trace.txt S 7 '.duration_ns, .runnable_ns, .waker, .reason' '[[6000000,null,null,"sleep"]]'
    # shellcheck disable=SC2016 # These backquotes are the message's.
    json .missing_events '"The capture has no wake-ups or stacks. Record with `trace-cmd record -e sched -T`."'
    story | sed '4i CPU:1 [LOST 9 EVENTS]' >lossy.txt
    waits_are lossy.txt S 7 '.doubtful, .spans_loss' '[[true,true]]'
}

test_the_limit_names_each_thread_that_waited_longer() {
    story >trace.txt
    gate 0 trace.txt 4ms '[]'
    gate 1 trace.txt 3999us '[["delay-limit",7]]'
    has out "t7 (T7) waits 4.00 ms for cpu 0"
    gate 0 trace.txt 1ms '[]' --thread 9
    gate 0 trace.txt 1ms '[]' --from +8ms
    gate 0 trace.txt 3ms '[]' --skip delay-limit
}

test_the_limit_holds_for_a_delay_that_the_capture_ends_in() {
    { switch 1.000000 0 0 R 7 && wake 1.000100 0 7 8 && switch 1.000200 0 7 R 8 && line 1.050200 0 8 sys_enter 'NR 0'; } >trace.txt
    gate 1 trace.txt 10ms '[["delay-limit",7]]'
    has out "waits at least 50.0 ms"
}

test_the_limit_fails_where_the_trace_cannot_tell() {
    story | grep -v sched_waking >switches.txt
    gate 1 switches.txt 1s '[["delay-unknown",null]]'
    has out "trace-cmd record -e sched"
    story | sed '4i CPU:1 [LOST 9 EVENTS]' >lossy.txt
    gate 1 lossy.txt 1s '[["delay-unknown",null]]'
    story | sed -E 's/ 1\.([0-9]{6}):/ 1\1:/' >counter.txt
    gate 1 counter.txt 1s '[["delay-unknown",null]]'
    gate 1 samples/ledger 1s '[["delay-unknown",null]]'
    sleeps S S S | sed 6d >unwoken.txt
    gate 0 unwoken.txt 2ms '[]'
    gate 1 unwoken.txt 1ms '[["delay-unknown",7]]'
}

test_check_says_which_events_a_capture_lacks() {
    expect 0 check samples/plain.perf.data
    has out "The capture has no interrupt events or stacks. Record with \`perf record -a -e"
    expect 0 check samples/pool8 --json
    json .missing_events null
}
