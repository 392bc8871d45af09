# shellcheck shell=bash
# Simulators' logs, as sides of a diff.

users='^sim: t=(?<time>\d+) cpu=(?<cpu>\d+) tid=(?<tid>\d+) from=(?<instruction>\d+)'

two_threads() {
    mktrace trace "thread 7 at 10 2 run 10 at 30 5 run 10 exit thread 8 at 20 5 run 10 exit schedules"
}

test_a_log_is_read_with_a_pattern_however_it_was_saved() {
    two_threads
    printf '%s\n' "starting" "sim: t=1 cpu=2 tid=7 from=1" "sim: t=2 cpu=5 tid=8 from=1" \
        "sim: t=3 cpu=5 tid=7 from=15" >plain
    sed 's/$/\r/' plain >crlf
    sed '1s/.*/\xef\xbb\xbf&/' plain >bom
    sed 's/cpu=/\x1b[1;32mcpu\x1b[0m=/' plain >coloured
    sed 's/^/> > /' plain >quoted
    sed 's/ /\xc2\xa0/g' plain >pasted
    sed '1s/$/\x00/' plain >padded
    sed 's/cpu=/\x1b]0;title\x07\x1b[1mcpu\x1b(B\x1b[m=/' plain >scripted
    iconv -t UTF-16 plain >wide
    gzip <quoted >packed
    for log in plain crlf bom coloured scripted quoted pasted padded wide packed; do
        expect 1 diff "$log" --pattern "$users" --json
        json '[.b.unread_lines, .foreign_markers, .uncompared_instructions]' '[1,null,0]'
        json '.divergences | map([.tid, .instruction, .length, .cpu_a, .cpu_b, .fault])' '[[7,11,4,5,2,"replayer"]]'
        json '.divergences[0].accounts' '{"markers":5,"serial_file":null,"schedule_file":5,"predicted":5,"replay":2,"replay_a":null}'
    done
    expect 0 sched plain --pattern "$users" --json
    json '.runs | map([.cpu, .tid, .start, .length])' '[[2,7,0,14],[5,8,0,10],[5,7,14,6]]'
    expect 0 check plain --pattern "$users" --json
    json '.findings | map([.check, .count])' '[["unread-lines",1]]'
}

test_a_log_without_its_trace_does_not_know_where_threads_end() {
    printf '%s\n' "sim: t=1 cpu=2 tid=7 from=1" "sim: t=3 cpu=5 tid=7 from=15" >log
    expect 0 sched log --pattern "$users" --json
    json '.runs | map(.length)' '[14,null]'
    refused "name that with --trace" diff log --pattern "$users"
}

test_a_log_that_cannot_be_read_says_what_was_expected() {
    two_threads
    echo "hello" >log
    refused "describe its lines with --pattern" diff log
    refused "no line matches the pattern" diff log --pattern "$users"
    refused "--pattern needs the groups" diff log --pattern '(?<tid>\d+)'
    refused "a group that weft does not know" diff log --pattern '(?<cpu>\d+) (?<tid>\d+) (?<instr>\d+)'
    refused "at character" diff log --pattern '(?<tid>'
}

test_a_log_of_markers_tells_nothing_else() {
    two_threads
    printf 'Output #%s saw CPU_ID marker: %s\n' 0 2 1 5 0 5 >log
    expect 1 diff log --json
    json '[.foreign_markers, .displaced_instructions, .missing_instructions, .uncompared_instructions]' '[1,0,0,30]'
    json '.divergences | map([.tid, .instruction, .cpu_a, .cpu_b, .fault])' '[[null,null,5,2,"unknown"]]'
}

test_a_cut_log_leaves_the_rest_uncompared() {
    two_threads
    printf 'Core # %s @ 0 refs, %s instrs: input %s @ 0 refs, %s instrs, time 1 == thread %s\n' \
        0 1 0 1 7 1 1 1 1 8 0 11 -1 0 -1 >log
    expect 1 diff log --json
    json '[.b.mapping[].cpu, .missing_instructions, .uncompared_instructions > 0]' '[0,1,0,true]'
}

test_a_log_of_a_run_that_ended_early_gets_no_work_that_it_never_ran() {
    two_threads
    # The count of 30 includes iterations of a rep instruction.
    printf 'Core # 0 @ 0 refs, %s instrs: input %s @ 0 refs, 1 instrs, time 1 == thread %s\n' 0 0 7 30 1 8 >log
    printf '%s\n' "[scheduler] exiting early at input 1 with 1 live inputs left" "Core #0 schedule: AB" \
        "Core #0 switch-outs:" "    0 W0.T7 @ 1 instrs= 6 sys#= 202" >>log
    expect 0 sched log --json
    json '.runs[0] | [.tid, .length]' '[7,6]'
    expect 1 diff log --json
    json '[.displaced_instructions, .uncompared_instructions]' '[7,23]'
}

test_a_log_that_does_not_fit_its_trace_says_so() {
    two_threads
    printf '%s\n' "sim: t=1 cpu=2 tid=7 from=1" "sim: t=2 cpu=5 tid=9 from=1" >log
    expect 1 diff log --pattern "$users"
    has err "log runs T9, but the trace has no such thread" "another recording"
    expect 2 diff log --pattern 'cpu=(?<cpu>\d+) tid=(?<tid>7)'
    has out "No instruction could be compared."
    has err "nothing was compared" "(?<instruction>"
    expect 2 diff log --pattern 'cpu=(?<cpu>\d+) tid=(?<tid>7)' --json
    json .compared false
}

test_a_log_that_starts_over_says_so() {
    two_threads
    printf '%s\n' "sim: t=1 cpu=5 tid=7 from=11" "sim: t=1 cpu=2 tid=7 from=1" "sim: t=1 cpu=2 tid=7 from=5" >once
    expect 2 diff once --pattern "$users"
    same "$(cat err)" "weft: ./trace and once: too little could be compared to call them equal"
    cat once once >twice
    printf 'Core # 0 @ 0 refs, %s instrs: input 0 @ 0 refs, 1 instrs, time 1 == thread %s\n' 0 7 20 8 0 7 >counted
    expect 2 diff twice --pattern "$users"
    has err "twice: line 5 goes back"
    expect 1 check counted --fail-on warning
    has out log-restart "line 3 goes back"
}

test_two_replays_both_have_an_account() {
    two_threads
    echo "sim: t=1 cpu=2 tid=7 from=1" >a
    echo "sim: t=1 cpu=5 tid=7 from=1" >b
    expect 1 diff a b --pattern "$users" --json
    json '.divergences[0].accounts | [.replay_a, .replay]' '[2,5]'
}

test_a_record_file_beside_its_trace_names_threads_by_tid_everywhere() {
    mktrace --runs runs.zip 300 1
    expect 0 info runs.zip --json
    json '[.threads[0].tid, .threads[-1].tid]' '[0,63]'
    mktrace --large trace 64 100
    expect 0 info runs.zip --json
    json '[.threads[0].tid, .threads[-1].tid]' '[1000,1063]'
    expect 0 view runs.zip --thread 1005 -n 1 --json
    json '[.tid, .text[:12]]' '[1005,"run input 5 "]'
}

test_a_log_in_which_a_thread_never_starts_is_taken_as_cut() {
    two_threads
    echo "sim: t=1 cpu=2 tid=7 from=1" >log
    expect 2 diff log --pattern "$users" --json
    json '[.displaced_instructions, .uncompared_instructions]' '[0,29]'
}

test_a_switch_that_comes_early_is_one_divergence() {
    two_threads
    printf 'sim: t=1 cpu=%s tid=%s from=%s\n' 2 7 1 5 8 1 5 7 6 >log
    expect 1 diff log --pattern "$users" --json
    json '.divergences | map(select(.kind == "placement") | [.instruction, .length, .fault])' '[[6,5,"replayer"]]'
}

test_an_excerpt_of_the_launchers_log_still_counts_cores_as_outputs() {
    two_threads
    printf 'Output #%s is as-traced CPU #%s\n' 0 2 1 5 >log
    printf 'Core # %s @ 0 refs, %s instrs: input 0 @ 0 refs, %s instrs, time 1 == thread %s\n' \
        0 1 1 7 1 1 1 8 1 11 11 7 >>log
    expect 2 diff log --json
    json '[(.b.mapping | map([.stream, .cpu])), .displaced_instructions, .compared]' '[[[0,2],[1,5]],0,true]'
}

test_a_table_is_read_behind_the_prefix_of_a_job_runner() {
    printf '[job 4] %s\n' "Core #0 switch-outs:" "    0 W0.T7 @ 1 instrs= 6 sys#= 202" >log
    expect 0 sched log --json
    json '.runs | map([.tid, .length])' '[[7,6]]'
}

test_the_entries_of_a_listing_are_filtered_by_cpu() {
    printf 'sim: t=1 cpu=%s tid=%s from=%s\n' 2 7 1 5 8 1 5 7 6 >log
    expect 0 view log --pattern "$users" --cpu 5 --json
    same "$(jq .record out | xargs)" "2 3"
    expect 0 view "$ROOT/tests/cli/pool8-record-file.zip" --cpu 1 --json
    same "$(jq -r .stream out | uniq)" core1
    two_threads
    expect 0 view trace/serial_schedule.bin.gz --cpu 2 --json
    json .tid 7
}
