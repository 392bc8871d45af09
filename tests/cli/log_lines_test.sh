# shellcheck shell=bash
# Every line of a log that has data is read, or a finding names it.

# switch OUTPUT COUNT TID
switch() {
    printf 'Core # %s @ 0 refs, %s instrs: input 0 @ 0 refs, 1 instrs, time 1 == thread %s' "$@"
}

# markers OUTPUT CPU...
markers() {
    printf 'Output #%s saw CPU_ID marker: %s\n' "$@"
}

test_long_lines_are_read_also_once_the_pattern_is_compiled() {
    local prefix
    prefix=$(printf 'ab-%.0s' $(seq 1000))
    for n in $(seq 400); do
        echo "$prefix cpu=$((n % 2)) tid=7 at=$((n * 10))"
    done >log
    expect 0 sched log --json --pattern '^(\w|-)* cpu=(?<cpu>\d+) tid=(?<tid>\d+) at=(?<instruction>\d+)'
    json '.runs | length' 400
}

test_a_line_on_which_the_pattern_is_given_up_is_named() {
    local pattern='^(\w+\s?)*: cpu=(?<cpu>\d+) tid=(?<tid>\d+)'
    local endless="aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa!: cpu=1 tid=8"
    printf '%s\n' "sim: cpu=2 tid=7" "$endless" "sim: cpu=3 tid=7" >log
    expect 1 check log --pattern "$pattern" --fail-on warning --json
    json '.findings | map([.check, .record, .count])' '[["unread-data",2,1]]'
    expect 0 view log --pattern "$pattern" --json
    same "$(jq .record out | xargs)" "1 3"
    expect 0 sched log --pattern "$pattern"
    has err "takes too many steps" "the first is line 2"
    echo "$endless" >log
    refused "takes too many steps on line 1" check log --pattern "$pattern"
}

test_steps_that_share_a_line_are_all_read() {
    printf '%s\n' "$(switch 0 0 7)$(switch 1 0 8)" "" "[job] $(markers 0 0)$(switch 2 0 9)Core #0 counts:" >log
    expect 0 sched log --json
    json '.runs | map([.cpu, .tid])' '[[0,7],[1,8],[2,9]]'
    expect 0 view log --json
    same "$(jq -c '[.record, .tid]' out | xargs)" "[1,7] [1,8] [3,null] [3,9]"
    expect 0 view log --at r3 --json
    same "$(jq .tid out | xargs)" "null 9"
    expect 0 check log --fail-on note
}

test_a_step_that_is_torn_or_wrapped_is_a_warning() {
    printf '%s\n' "$(switch 0 0 7)" "other output" "$(switch 1 0 8 | fold -sw 50)" \
        "$(switch 2 0 9 | cut -c1-30)$(switch 3 0 10)" "Output #0 saw CPU_ID mar" >log
    expect 1 check log --fail-on warning --json
    json '.findings | map([.check, .record, .count])' '[["unread-data",3,4],["unread-lines",2,1]]'
    expect 0 sched log --json
    json '.runs | map(.tid)' '[7,10]'
    has err "an entry is mixed with other output, wrapped or cut short in 4 of its 6 lines; the first is line 3"
}

test_a_log_alone_that_shows_a_foreign_marker_is_a_warning() {
    { echo "Output #2 processing CPU #3" && markers 2 3 2 6 2 6 2 3; } >log
    expect 1 check log --fail-on warning --json
    json '.findings | map([.check, .position, .count])' '[["foreign-marker","r3",2]]'
    has out "output 2 stands for cpu 3, but in line 3 it delivers a CPU_ID marker of cpu 6"
    markers 0 3 1 5 0 6 >log
    expect 1 check log --fail-on warning
    has out "output 0 began with a marker of cpu 3, but in line 3"
    { echo "Output #2 processing CPU #3" && markers 2 3 1 5 1 5 2 -1; } >log
    expect 0 check log --fail-on note
}

test_the_launchers_error_at_a_foreign_marker_is_read() {
    local error="ERROR: CPU marker 6 on core #2 differs from output stream CPU ID 3"
    echo "$error" >log
    expect 1 check log --fail-on warning
    has out "output 2 stands for cpu 3, but in line 1 it delivers a CPU_ID marker of cpu 6"
    printf '%s\n' "Core # 2 @ 9 refs, 4 instrs: input 0 @ 9 refs, 4 instrs: marker 3 val=6" "$error" >log
    expect 1 check log --fail-on warning --json
    json '.findings | map([.check, .record, .count])' '[["foreign-marker",1,1]]'
}

test_a_log_beside_its_trace_has_foreign_markers_only_if_it_is_as_traced() {
    mktrace trace "thread 7 at 10 2 run 10 at 30 5 run 10 exit thread 8 at 20 5 run 10 exit schedules"
    markers 0 5 >log
    expect 1 check log --fail-on warning
    has out "output 0 stands for cpu 2, but in line 1"
    { switch 0 0 7 && echo && markers 0 2 0 5; } >log
    expect 0 check log --fail-on warning
}
