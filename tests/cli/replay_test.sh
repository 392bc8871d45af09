# shellcheck shell=bash
# Replays and other runs, as sides of a diff.

test_a_verdict_tells_the_file_from_the_rules() {
    expect 1 diff samples/pool8/trace samples/pool8/replay --json
    json '.divergences | map([.cause, .fault]) | unique' \
        '[["boundary-shift","replay-rules"],["empty-run","replay-rules"],["lost-return","schedule-file"]]'
    json '.by_cause | map([.cause, .divergences, .instructions])' \
        '[["lost-return",2,602],["empty-run",1,0],["boundary-shift",8,0]]'
    json '.by_thread[0]' '{"tid":162,"divergences":3,"instructions":602}'
}

test_different_runs_are_compared_thread_by_thread() {
    mktrace trace "thread 7 at 10 2 run 10 at 30 5 run 10 exit thread 8 at 20 5 run 10 exit"
    mktrace again "thread 7 at 950 0 run 3 at 960 0 exit thread 9 at 900 0 run 4 exit thread 11 at 990 0 run 5 exit"
    expect 1 diff trace again --json
    json '[.same_run, (.threads | map([.a.tid, .a.instructions, .b.tid, .b.instructions]))]' \
        '[false,[[7,20,9,4],[8,10,7,3],[null,null,11,5]]]'
    json '[.threads[0].a.migrations, .threads[1].b.running_ns]' '[1,10000]'
    expect 1 diff trace again
    has out "different runs" "switches"
}

test_a_replay_equals_itself_and_its_foreign_markers_count_once() {
    expect 0 diff samples/pool8/replay samples/pool8/replay --json
    json '[.equal, .foreign_markers, .divergences]' '[true,10,[]]'
}

test_a_replay_of_cpus_that_count_from_zero_is_still_as_traced() {
    mktrace trace "thread 7 at 10 0 run 5 exit thread 8 at 20 1 run 5 exit schedules" replay
    expect 0 diff trace replay
    has out "as traced"
    rm replay/*0001*
    expect 1 diff trace replay
    has out "which has no file for that cpu"
}

test_streams_stand_for_the_cpus_of_the_file_that_was_replayed() {
    mktrace trace "thread 7 at 10 2 run 10 at 30 5 run 10 exit thread 8 at 20 5 run 10 exit
        listed 2 7 10 2 0 listed 3 8 20 3 0 listed 5 7 30 5 10" replay
    expect 1 diff trace replay --json
    json '.b.mapping | map(.cpu)' '[2,3,5]'
    json '.divergences | map(select(.tid == 8) | .fault) | unique' '["schedule-file"]'
}

test_replays_of_different_runs_are_compared_thread_by_thread() {
    expect 1 diff samples/pool8/trace samples/late-thread/trace --json
    wanted=$(jq -c '.threads | map([.a.tid, .a.instructions, .b.tid, .b.instructions])' out)
    for sides in trace:replay replay:trace replay:replay; do
        expect 1 diff "samples/pool8/${sides%:*}" "samples/late-thread/${sides#*:}" --json
        json '.threads | map([.a.tid, .a.instructions, .b.tid, .b.instructions])' "$wanted"
    done
}

test_runs_with_the_same_tids_are_paired_by_them() {
    mktrace trace "thread 7 at 10 2 run 10 exit thread 8 at 20 5 run 10 exit"
    mktrace later "thread 7 at 950 0 run 3 exit thread 8 at 900 0 run 4 exit"
    expect 1 diff trace later --json
    json '.threads | map([.a.tid, .b.tid])' '[[7,7],[8,8]]'
    has out "paired by tid"
}

test_a_replay_without_its_trace_says_so() {
    cp -R samples/pool8/replay cores
    expect 1 diff cores
    has out "No recorded trace was found"
}

# names_of A B NAMES: the text has these names for two copies of a trace at these paths.
names_of() {
    mkdir -p "$(dirname "$1")" "$(dirname "$2")"
    for path in "$1" "$2"; do [ -e "$path" ] || cp -R original "$path"; done
    expect 0 diff "$1" "$2"
    same "$(sed -n '1,2s/  .*//p' out | paste -sd,)" "$3"
}

test_sides_of_one_kind_are_named_by_their_paths() {
    mktrace original "thread 7 at 10 2 run 5 exit"
    names_of pair-before/trace pair-after/trace before,after
    names_of dynamic-a.dir dynamic-b.dir/ dynamic-a,dynamic-b
    names_of runs/1/trace runs/2/trace "trace 1,trace 2"
    names_of drmemtrace.server.101.5.dir drmemtrace.server.202.5.dir "trace 101,trace 202"
    names_of chain/trace coarse.trace chain,coarse
    names_of run run.old run,run.old
    names_of run run first,second
}
