# shellcheck shell=bash
# `weft profile` and `weft stack`. Names outside ledger's own two modules depend on the machine.

# recursion DEPTH: T7 calls from 0x1000 a function at 0x2000, which calls itself.
recursion() {
    local calls
    calls=$(for _ in $(seq "$1"); do echo "pc 0x2000 i 14 e8fbffffff"; done)
    mktrace trace "thread 7 at 100 0 pc 0x1000 i 14 e8fb0f0000 $calls pc 0x2000 run 2 exit"
}

test_a_profile_leads_with_the_dynamic_loader() {
    expect 0 profile samples/ledger -n 3
    same "$(head -5 out)" "129,021 instructions
106,536 instructions (82.6%) come before main starts, at T17900:i106537.

  share     self  module
  89.9%  115,935  ld-linux-x86-64.so.2, the dynamic loader"
    same "$(tail -5 out | grep -c '%')" 3
    has out "more functions; -n COUNT lists more"
}

test_a_profile_as_json_counts_a_recursion_once() {
    expect 0 profile samples/ledger --json
    json '[.unit, .total, .before_main, ([.functions[].self], [.modules[].self] | add)]' \
        '["instructions",129021,106536,129021,129021]'
    json '.functions[] | select(.function == "descend") | [.module, .self, .total, .position]' \
        '["ledger",40,739,"T17900:i108194"]'
}

test_a_function_without_a_name_has_its_address() {
    recursion 3
    expect 0 profile trace --json
    json '[.modules, (.functions[0] | [.function, .module, .offset, .address, .self, .total])]' \
        '[[{"module":null,"self":6}],[null,null,null,"0x2000",5,5]]'
    expect 0 profile trace --folded -n 1
    same "$(cut -d';' -f2- out)" "0x2000;0x2000;0x2000;0x2000 2"
}

test_folded_stacks_add_up_and_do_not_depend_on_the_jobs() {
    expect 0 profile samples/pool8 --folded -j 1
    mv out serial
    expect 0 profile samples/pool8 --folded -j 4
    cmp serial out
    same "$(awk '{ sum += $NF } END { print sum }' out)" 216801
}

test_a_folded_name_stays_one_frame() {
    printf '%s\n' 'app 7 [000] 1.000000: 1 cpu-clock: ' $'\t1234 get<[u8; 4]>+0x4 (/bin/app)' \
        $'\t1250 ma\033in+0x10 (/bin/app)' '' >script.txt
    expect 0 profile script.txt --folded
    same "$(cat out)" 'ma\x1bin;get<[u8: 4]> 1'
}

test_nameless_kernel_code_has_its_address_and_needs_no_scheduler_events() {
    printf '%s\n' 'app 7 [000] 1.000000: 1 cpu-clock: ' $'\tffffffff81000010 [unknown] ([kernel.kallsyms])' \
        $'\tffffffff81000020 [unknown] ([kernel.kallsyms])' $'\t1250 main+0x10 (/bin/app)' '' >script.txt
    expect 0 profile script.txt --folded
    same "$(cat out)" "main;0xffffffff81000020;0xffffffff81000010 1"
    lacks err "scheduler events"
}

test_a_profile_keeps_to_its_filter() {
    mktrace trace "thread 7 at 100 0 run 5 at 200 1 run 7 at 300 0 run 11 exit thread 8 at 150 1 run 13 exit"
    for case in "--thread 7:23" "--cpu 1:20" "--thread 7 --from @200 --to @250:7"; do
        # shellcheck disable=SC2086
        expect 0 profile trace --json ${case%:*}
        json .total "${case#*:}"
    done
    expect 1 profile trace --thread 8 --cpu 0
    has err "weft: "
    refused "there is no thread 9" profile trace --thread 9
    refused "both formats" profile trace --folded --json
}

test_a_profile_of_a_damaged_trace_says_so() {
    expect 0 profile "$ROOT/tests/cases/damaged-zip"
    has err "drmemtrace.pool.00167.2320.trace.zip" "the deflate data is invalid"
    copy_sample pool8 trace
    rm trace/*00165*
    expect 0 profile trace
    has err "T165"
}

test_a_stack_shows_a_signal_and_where_each_call_is() {
    expect 0 stack samples/ledger --at T17900:i111174
    same "$(head -1 out)" "T17900:r150762, instruction 111,174"
    same "$(grep -A1 on_signal out | tr -s ' ')" "#2 on_signal ledger+0x12f4 ledger.c:52 T17900:r150754
 <signal handler called>"
    expect 0 stack samples/ledger --at T17900:r150754 --json
    json '[(.frames[0] | .function, .module, .offset, .line, .inlined), .frames[1].boundary, .complete]' \
        '["on_signal","ledger","0x12f4",52,false,"signal",true]'
}

test_a_long_recursion_is_folded_only_in_text() {
    recursion 100
    expect 0 stack trace --at T7:i102
    has out "(99 more frames like #0)" "#100" "any calls from before it are unknown."
    same "$(cat err)" ""
    same "$(wc -l <out)" 6
    expect 0 stack trace --at T7:i102 --json
    json '[(.frames | length), .complete]' '[102,false]'
}

test_no_stack_comes_with_a_reason() {
    refused "T17900 has only" stack samples/ledger --at T17900:i999999
    refused "at which position?" stack samples/ledger
    refused "Only a drmemtrace or a kernel capture" profile samples/pool8/trace/cpu_schedule.bin.zip
    expect 1 stack samples/plain.perf.data --at 50% --json
    json '[.frames, .complete]' '[[],false]'
    has err "perf record -g"
}
