# shellcheck shell=bash
# When two reports are equal, when they differ, and when that cannot be told.
# shellcheck source=tests/cli/reports.sh
. "$ROOT/tests/cli/reports.sh"

# compares A B EQUAL: in either order.
compares() {
    local -A statuses=([true]=0 [false]=1 [null]=2)
    expect "${statuses[$3]}" diff "$2" "$1" --json
    expect "${statuses[$3]}" diff "$1" "$2" --json
    json .equal "$3"
}

test_reports_that_differ_in_a_time_or_a_metric_are_not_equal() {
    perf_stat "'app'" "900 instructions # 1.20 insn per cycle" >a
    cp a same
    compares a same true
    ELAPSED=9.000000000 perf_stat "'app'" "900 instructions # 1.20 insn per cycle" >slow
    compares a slow false
    json '[.totals[] | select(.equal | not) | [.name, .a, .b]]' '[["elapsed_ns",1000000000,9000000000]]'
    expect 1 diff a slow
    has out "elapsed time" x9.00
    sed 's/0.900000000/0.800000000/' a >user
    compares a user false
    sed 's/1\.20/0.30/' a >metric
    compares a metric false
    expect 1 diff a metric
    has out "1.20 insn per cycle -> 0.30 insn per cycle"
    echo '{"counter-value" : "900.000000", "unit" : "", "event" : "instructions", "metric-value" : 1.203, "metric-unit" : "insn per cycle"}' >finer
    compares a finer true
    json .verdict '"The reports are equal. Not compared: 3 times or metrics that only one of them has."'
    jq -cS . finer >sorted
    reads sorted '.reports[0].figures[0].metric' '"1.203 insn per cycle"'
    sed 's/.*instructions.*/  insn per cycle\n    1.20/' a >table
    sed 's/1\.20/0.30/' table >other-table
    compares table other-table false
    vtune_summary 400000600 0s >summary
    sed 's/Count: 9/Count: 8/' summary >threads
    compares summary threads false
    printf '%s,,cycles,9,100.00,,\n' 1.000000000,1 2.000000000,9 >rising
    printf '%s,,cycles,9,100.00,,\n' 1.000000000,9 2.000000000,1 >falling
    compares rising falling false
}

test_too_little_to_compare_is_not_equal() {
    perf_stat "'app'" "<not_supported> instructions" >none
    cp none none-again
    compares none none-again null
    expect 2 diff none none-again
    has out "too little can be compared (3 of 4 figures)"
    echo "5,,cycles,9,100.00,," >cycles
    echo "5,,branches,9,100.00,," >branches
    compares cycles branches null
    { cat cycles && printf '<not supported>,,%s,0,100.00,,\n' a b; } | tee few >few-again
    compares few few-again null
    head -n 2 few | tee half >half-again
    compares half half-again true
    expect 0 diff half half-again
    has out "equal in 1 of 2 figures"
}

test_a_cut_report_is_not_equal_and_differs_only_in_what_it_has() {
    perf_stat "'app'" "900 instructions" "7 cycles" >whole
    head -n 4 whole >short
    compares whole short null
    sed 's/900/901/' short >changed
    compares whole changed false
    grep -v cycles whole >fewer
    compares whole fewer false
    sed '/cycles/a 12x34   slots' whole >skipped
    compares whole skipped null
    echo "Count 412338907" >inscount
    printf 'Count 41233' >start
    printf 'Count 51233' >other
    compares inscount start null
    compares inscount other false
}

test_reports_with_no_row_in_common_differ_by_all_their_instructions() {
    echo "Count 400" >inscount
    perf_stat "'app'" "4,000 instructions:u" "10 instructions:k" >tenfold
    compares inscount tenfold false
    json '[.totals[] | [.name, .a, .b]]' '[["instructions",400,4010]]'
    head -n 4 tenfold >short
    compares inscount short null
}
