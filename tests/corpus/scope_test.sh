# shellcheck shell=bash
# Processes and scopes in real captures.

test_markers_give_the_processes_of_a_phone_that_recorded_no_tgids() {
    expect 0 info "$CORPUS/../phones/systrace/trace.txt.gz" --json
    json '[.processes[] | [.pid, .name, .threads]]' \
        '[[124,"surfaceflinger",7],[474,"ndroid.systemui",1],[655,"ndroid.launcher",1],[null,null,54]]'
}

test_a_scope_of_all_times_counts_what_the_scan_has() {
    local figures='[.switches, .cpus, [.threads[] | .run_ns, .wait_ns, .sleep_ns, .worst_delay_ns, .switch_outs, .migrations]]'
    for path in perf/public/android-systrace/trace.txt perf/public/wsl2-file/perf.data delays/disk-dat/trace.dat; do
        expect 0 info "$CORPUS/../$path" --json
        jq -c "$figures" out >whole
        expect 0 info "$CORPUS/../$path" --from 0% --json
        json "$figures" "$(cat whole)"
    done
}

test_a_thread_that_ran_unseen_after_its_fork_has_a_wait_with_an_open_start() {
    expect 0 gaps "$CORPUS/../perf/sched-8cpu/perf.data" --thread 173 --state any --json
    json '.gaps[0] | [.position, .open_start, .state]' '["r1703",true,null]'
}
