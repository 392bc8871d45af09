# shellcheck shell=bash
# weft explain excludes a cause only where the files do.
# shellcheck source=tests/cli/reports.sh
. "$ROOT/tests/cli/reports.sh"

# judges CAUSE VERDICTS FILE...
judges() {
    expect 0 explain "${@:3}" --json
    same "${*:3}: $1 $(jq -r --arg cause "$1" '[.conclusions[] | select(.cause == $cause) | .verdict] | join(" ")' out)" "${*:3}: $1 $2"
}

test_mixed_pmus_are_not_excluded_for_want_of_advice() {
    perf_stat "'./app'" "<not_counted> cycles (0.00%)" "<not_counted> instructions (0.00%)" >generic.txt
    judges mixed-pmus excluded generic.txt
    { cat generic.txt && printf '%s\n' "Some events weren't counted. Try disabling the NMI watchdog:" $'\tperf stat ...' \
        "The events in group usually have to be from" "the same PMU. Try reorganizing the group."; } >advice.txt
    judges mixed-pmus confirmed advice.txt
    sed 's/instructions/unc_m_cas_count.rd/' generic.txt >uncore.txt
    judges mixed-pmus cannot-tell uncore.txt
    perf_stat "'./app'" "5 cycles" "7 unc_m_cas_count.rd" >ungrouped.txt
    judges mixed-pmus cannot-tell uncore.txt ungrouped.txt
    { echo "perf stat -e '{cycles,unc_m_cas_count.rd}' ./app" && cat ungrouped.txt; } >grouped.txt
    judges mixed-pmus excluded uncore.txt grouped.txt
}

test_the_other_type_of_core_is_not_excluded_by_plain_names() {
    perf_stat "'./app'" "5 page-faults" "<not_counted> cycles:u (0.00%)" >plain.txt
    judges other-core-type cannot-tell plain.txt
    perf_stat "'./app'" "5 branches:u" "<not_counted> cycles:u (0.00%)" >beside.txt
    judges other-core-type excluded beside.txt
    perf_stat "'./app'" "5 page-faults" "<not_counted> cpu_atom/cycles/ (0.00%)" >one-type.txt
    judges other-core-type cannot-tell one-type.txt
    perf_stat "'./app'" "5 armv8_cortex_a72/cycles/" "<not_counted> armv8_cortex_a53/cycles/ (0.00%)" >arm.txt
    judges other-core-type confirmed arm.txt
    perf_stat "'./app'" "5 cpu_atom/branches/ (0.10%)" "<not_counted> cpu_atom/cycles/ (0.00%)" >brief.txt
    judges short-run cannot-tell brief.txt
}

test_rows_that_may_be_missing_exclude_no_cause_in_a_group() {
    perf_stat "'./app'" "5 page-faults" "<not_counted> cycles" >whole.txt
    head -n 5 whole.txt >cut.txt
    for cause in unsupported-member metric-order mixed-pmus; do
        judges $cause excluded whole.txt
        judges $cause cannot-tell cut.txt
    done
    printf '%s,0,100.00,,\n' 'a-5,<not counted>,,cycles' 'b-6,<not supported>,,stalls' >threads.csv
    judges unsupported-member cannot-tell threads.csv
    perf_stat "'./app'" "5 cycles (50.00%)" "5 cycles (50.00%)" "<not_counted> branches (0.00%)" >third.txt
    judges metric-order cannot-tell third.txt
    perf_stat "'./app'" "<not_counted> task-clock" >delayed.txt
    judges task-never-ran cannot-tell delayed.txt
}

test_a_count_that_may_be_too_low_excludes_nothing_by_its_size() {
    perf_stat "'./app'" "4,000 instructions:u" "10 instructions:k" >stat.txt
    echo "Count 400" >whole.out
    judges kernel-instructions excluded whole.out stat.txt
    printf 'Count 400' >digits.out
    seq 400 | sed 's/^/0x4/' >itrace.out
    for file in digits.out itrace.out; do
        judges kernel-instructions cannot-tell $file stat.txt
    done
    judges ended-early cannot-tell digits.out stat.txt
    printf '%s\n' " Performance counter stats for process id '5':" "" "  a-5   400   instructions:u" >threads.txt
    judges child-processes cannot-tell whole.out threads.txt
}

test_a_cause_of_much_of_the_gap_is_not_excluded() {
    echo "Count 1000000" >inscount.out
    perf_stat "'./app'" "3,000,000 instructions:u" "8,000,000 instructions:k" >kernel.txt
    judges kernel-instructions cannot-tell inscount.out kernel.txt
    perf_stat "'./app'" "700,000 instructions:u (90.00%)" >scaled.txt
    judges scaled-estimate cannot-tell inscount.out scaled.txt
    { echo "perf stat --no-scale ./app" && perf_stat "'./app'" "250,000 instructions:u (25.00%)"; } >unscaled.txt
    judges scaled-estimate confirmed inscount.out unscaled.txt
    perf_stat "'./app' (4 runs)" "500,000 instructions:u ( +- 0.01% )" >steady.txt
    judges different-work cannot-tell inscount.out steady.txt
    { seq 40 | sed 's/^/0x4/' && echo '#eof'; } >other-work.out
    judges rep-iterations "cannot-tell excluded" inscount.out steady.txt other-work.out
}

test_files_of_another_command_exclude_no_process_or_thread() {
    echo "Count 1000000" >inscount.out
    capture app >alone.txt
    perf_stat "'sh -c ./app'" "100,000,000 instructions:u" >shell.txt
    for cause in child-processes wrapper-script shared-output racing-counter wider-scope; do
        judges $cause cannot-tell inscount.out shell.txt alone.txt
    done
    perf_stat "process id '7'" "100,000,000 instructions:u" >attached.txt
    judges wider-scope cannot-tell inscount.out attached.txt
    for line in "-i ./app:excluded" "./app -i input:cannot-tell"; do
        printf '%s\n' "perf stat -x, -e instructions ${line%:*}" "100000000,,instructions,9,100.00,," >options.csv
        judges child-processes "${line#*:}" inscount.out options.csv
    done
    printf 'Elapsed Time: 1s\n    Total Thread Count: %s\n' 1 4 >summaries.txt
    judges racing-counter cannot-tell inscount.out options.csv summaries.txt
}

test_a_missing_thread_is_judged_only_by_its_own_collection() {
    local profile=$puzzles/missing-thread/hw-events.txt roster=$puzzles/missing-thread/per-thread.txt
    vtune_summary 8380012570 0s >whole.txt
    judges outside-collection "excluded excluded" "$profile" "$roster" whole.txt
    judges hidden-by-report "excluded excluded" "$profile" "$roster" whole.txt
    sed -E 's/ (1,[0-9]{3},[0-9]{3},[0-9]{3})/9\1/' "$roster" >longer.txt
    judges outside-collection "cannot-tell cannot-tell" "$profile" longer.txt whole.txt
    vtune_summary 4000006000 0s >smaller.txt
    judges hidden-by-report "cannot-tell cannot-tell" "$profile" "$roster" smaller.txt
    sed 's/-730/-830/' "$roster" >again.txt
    judges never-on-cpu cannot-tell "$profile" again.txt
}

test_a_guessed_rate_of_sampling_excludes_nothing() {
    printf '%s,msec,task-clock,9,100.00,,\n' a-5,3000.00 b-6,2000.00 c-7,80.00 >roster.csv
    printf '%s\n' "Thread,CPU Time" "a (TID: 5),3.0" "b (TID: 6),2.0" >coarse.csv
    sed 's/2.0/2.03/' coarse.csv >fine.csv
    for cause in too-few-samples coarse-sampling; do
        judges $cause cannot-tell coarse.csv roster.csv
        judges $cause excluded fine.csv roster.csv
    done
}

test_a_capture_that_lost_events_excludes_no_process() {
    echo "Count 1000000" >inscount.out
    perf_stat "'./app'" "100,000,000 instructions:u" >stat.txt
    capture app >whole.txt
    { cat whole.txt && echo "PERF_RECORD_LOST lost 8"; } >lossy.txt
    for cause in child-processes wrapper-script shared-output racing-counter; do
        judges $cause excluded inscount.out stat.txt whole.txt
        judges $cause cannot-tell inscount.out stat.txt lossy.txt
    done
}

test_of_several_summaries_only_a_profiles_own_counts() {
    local profile=$puzzles/missing-thread/hw-events.txt roster=$puzzles/missing-thread/per-thread.txt
    vtune_summary 8380012570 0s >whole.txt
    vtune_summary 9900000000 0s >larger.txt
    judges hidden-by-report "cannot-tell cannot-tell" "$profile" "$roster" whole.txt larger.txt
    cat whole.txt "$profile" larger.txt >session.txt
    judges hidden-by-report "excluded excluded" session.txt "$roster"
}
