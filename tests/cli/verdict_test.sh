# shellcheck shell=bash
# When a diff may say "equal".

pattern='core (?<cpu>\d+) runs (?<tid>\d+) from (?<instruction>\d+)'

# undecided TEXT ARGUMENT...
undecided() {
    local text=$1
    shift
    expect 2 diff "$@"
    has out "$text"
    lacks out "equal"
    has err "too little could be compared"
    expect 2 diff "$@" --json
    json '[has("equal"), .equal]' '[true,null]'
}

test_equal_schedules_state_the_share_compared() {
    mktrace trace "thread 7 at 10 2 run 10 exit schedules"
    expect 0 diff trace
    has out "The schedules are equal. Compared: 10 of 10 instructions (100%)."
    expect 0 diff trace --json
    json '[.equal, .compared_instructions, .compared_percent]' '[true,10,100]'
}

test_half_of_the_work_is_enough_and_less_is_not() {
    mktrace half "thread 7 at 10 2 run 50 exit thread 8 at 10 -1 run 50 exit schedules"
    expect 0 diff half
    has out "equal in the part compared: 50 of 100 instructions (50.0%)"
    mktrace less "thread 7 at 10 2 run 50 exit thread 8 at 10 -1 run 51 exit schedules"
    undecided "no divergence in 50 of 101 instructions (49.5%)" less
}

test_a_log_that_tells_little_or_nothing_has_no_verdict() {
    echo "Output #0 saw CPU_ID marker: 0" >marker.log
    undecided "No instruction could be compared" marker.log --trace samples/pool8/trace
    echo "core 6 runs 162 from 1" >run.log
    undecided "1 of 216,801 instructions (under 0.1%)" run.log --trace samples/pool8/trace --pattern "$pattern"
    # Work that neither side tells of counts too.
    undecided "1 of 216,801" run.log run.log --trace samples/pool8/trace --pattern "$pattern"
    undecided "no length for half of its runs" run.log run.log --pattern "$pattern"
}

test_a_divergence_stands_however_little_was_compared() {
    echo "core 6 runs 162 from 1" >a.log
    echo "core 5 runs 162 from 1" >b.log
    expect 1 diff b.log --trace samples/pool8/trace --pattern "$pattern" --json
    json '[.equal, .compared_instructions]' '[false,1]'
    expect 1 diff a.log b.log --pattern "$pattern"
}

test_damage_leaves_no_verdict_however_much_was_compared() {
    mktrace trace "pack plain thread 7 at 10 2 run 1000 exit schedules"
    truncate -s -100 trace/*.trace
    undecided "an input is damaged" trace
    json '[.damaged, .compared_percent, .compared_instructions > 990]' '[true,null,true]'
}

test_a_shard_that_is_cut_between_two_records_leaves_no_verdict() {
    mktrace trace "pack plain thread 7 at 10 2 run 1000 exit schedules"
    truncate -s -120 trace/*.trace
    undecided "an input is damaged" trace
    undecided "an input is damaged" trace trace
    same "$(grep -c "its file is cut short" err)" 1
}

test_a_thread_that_both_sides_have_lost_leaves_no_verdict() {
    copy_sample pool8 trace
    rm trace/*00165*
    undecided "an input is damaged" trace trace
    has err "T165 has no file"
}

test_work_that_only_damage_took_is_said_to_be_that() {
    local script="pack plain thread 7 at 10 2 run 1000 exit"
    mktrace whole "$script"
    mktrace cut "$script"
    mktrace moved "${script/10 2/10 3}"
    truncate -s -240 cut/*.trace
    for sides in whole:cut cut:whole; do
        expect 1 diff "${sides%:*}" "${sides#*:}"
        has out "differ only in work that a damaged input lacks"
    done
    expect 1 diff moved cut
    has out "differ, as far as they can be read"
    head -c 1500 "$ROOT/tests/cases/dynamic-cores.zip" >cut.zip
    expect 1 diff cut.zip "$ROOT/tests/cases/dynamic-cores.zip" --trace samples/pool8/trace
    has out "differ only in work that a damaged input lacks"
}

test_a_limit_leaves_no_verdict() {
    mktrace trace "thread 7 $(seq 5000 | awk '{ print "at", $1, $1, "run 1" }') exit"
    undecided "past a limit" trace trace
}

test_a_dynamic_replay_alone_has_nothing_to_be_compared_with() {
    mkdir alone
    mktrace alone/cores "core 0 header 7 at 100 0 run 3000 at 103 0 exit"
    undecided "No instruction could be compared" alone/cores
    expect 0 diff alone/cores alone/cores
}

test_record_files_without_their_trace_compare_their_last_segments() {
    cp "$ROOT/tests/cli/pool8-record-file.zip" runs.zip
    expect 0 diff runs.zip runs.zip --json
    json '[.equal, .compared_percent, .uncompared_instructions]' '[true,null,0]'
    expect 0 diff runs.zip runs.zip
    has out "each thread's last run"
}

test_pin_traces_are_equal_only_if_both_are_whole() {
    printf '%s\n' 0x401000 0x401002 0x401004 >unended
    { cat unended && echo '#eof'; } >whole
    printf '%s\n' 0x401000 0x401002 0x40x401003 0x401004 '#eof' >torn
    expect 0 diff whole whole
    has out "equal in all their 3 records (100%)"
    undecided "no difference in the 3 records" whole unended
    undecided "no difference in the 3 records" whole torn
    has err "line 3 is cut or mixed with another"
}
