# shellcheck shell=bash
# The stacks in real texts and trace.dat files, against what the recorders' own tools print.

delays=$CORPUS/../delays

# folded FILE OPTION...: its waits by stack.
folded() {
    expect 0 profile "$@" --off-cpu --folded --no-cache
    sort out
}

test_a_trace_dat_has_the_stacks_of_its_report() {
    folded "$delays/disk-dat/trace.dat" >ours
    folded "$delays/disk-dat/report.txt.gz" >theirs
    has ours ';__x64_sys_fsync;'
    same "$(cat ours)" "$(cat theirs)"
}

test_every_event_of_a_report_has_the_stack_that_follows_it() {
    expect 0 view "$delays/disk-dat/report.txt.gz" --json --no-cache
    same "$(jq -s 'map(select(.function == null)) | length' out)" 0
}

test_a_trace_dat_names_an_address_by_the_alias_that_the_kernel_prints() {
    expect 0 stack "$delays/disk-dat/trace.dat" --at r1 --json --no-cache
    json '.frames[5].function' '"default_idle"'
}

test_a_trace_dat_has_the_messages_of_its_report() {
    expect 0 view "$CORPUS/../perf/public/arm64-trace-dat/trace.dat" --no-cache
    has out 'bprint select_task_rq_fair: fig: cpu=0 gid=4' 'bprint select_task_rq_fair: fig: cpu=5 gid=1'
    for file in trace.dat report.txt.gz; do
        expect 0 view "$delays/markers/$file" --no-cache
        grep ' print ' out >"markers-$file"
    done
    has markers-trace.dat 'print tracing_mark_write: B|229|frame'
    same "$(cat markers-trace.dat)" "$(cat markers-report.txt.gz)"
}

# Whether libc's functions have names in a perf.data depends on this machine.
test_a_script_has_the_stacks_of_its_perf_data() {
    local case file
    for case in chain disk; do
        for file in script.txt.gz perf.data; do
            expect 0 profile "$delays/$case/$file" --off-cpu --json --no-cache --kallsyms "$delays/kallsyms.gz"
            jq -c --arg program $case '.functions[] | select(.module == "[kernel]" or .module == $program) |
                [.function, .module, .self, .total]' out | sort >"$file.rows"
        done
        has perf.data.rows "_main\",\"$case\"," '["schedule","[kernel]",'
        same "$(cat script.txt.gz.rows)" "$(cat perf.data.rows)"
    done
}
