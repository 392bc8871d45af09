# shellcheck shell=bash
# VTune's summaries, and its reports of callers.
# shellcheck source=tests/cli/reports.sh
. "$ROOT/tests/cli/reports.sh"

# summary SECONDS INSTRUCTIONS THREADS
summary() {
    cat <<END
Elapsed Time: $1s
    CPU Time: 5.250s
        Spin Time: 0s
    Instructions Retired: $2
    Microarchitecture Usage: 43.5% of Pipeline Slots
     | The value is low, for 2 reasons.
        CPI Rate: 1.640
    Total Thread Count: $3
    Paused Time: 0s

Top Hotspots
Function  Module  CPU Time  % of CPU Time(%)
--------  ------  --------  ----------------
blend     mixerd    4.000s             76.2%
[Others]  N/A       1.250s             23.8%
Effective Physical Core Utilization: 4.9% (3.118 out of 64)
Collection and Platform Info
    Collection start time: 13:58:20 19/01/2024 UTC
END
}

csv_summary() {
    printf '%s\n' "Hierarchy Level,Metric Name,Metric Value" "0,Elapsed Time,$1" "1,CPU Time,5.25" "2,Spin Time,0.0" \
        "1,Instructions Retired,${2//,/}" "1,Microarchitecture Usage,43.5" "2,CPI Rate,1.640" "1,Total Thread Count,$3" "1,Paused Time,0.0" \
        "0,Top Hotspots," "0,Function,Module,CPU Time,% of CPU Time(%)" "0,blend,mixerd,4.0,76.2" "0,[Others],N/A,1.25,23.8" \
        "0,Effective Physical Core Utilization,4.9" "0,Collection and Platform Info," "1,Collection start time,13:58:20 19/01/2024 UTC"
}

test_each_summary_in_a_file_is_a_report_with_all_its_figures() {
    for form in summary csv_summary; do
        { $form 8.204 4,120,000 1 && echo "== run 2 ==" && $form 2.310 4,500,000 4; } >runs
        finds runs ""
        reads runs '[.reports[] | [.instructions, .elapsed_ns, .thread_count]]' \
            '[[null,8204000000,1],[4120000,8204000000,1],[null,2310000000,4],[4500000,2310000000,4]]'
        json '[.reports[1].figures[].value]' '[5.25,0,4120000,43.5,1.64,4.9]'
        json '[.reports[0].figures[] | .value, .unit]' '[4,"s",76.2,"%",1.25,"s",23.8,"%"]'
        expect 1 diff runs --json
        json '[.rows[] | select(.equal | not) | .event]' '["Instructions Retired"]'
    done
    { summary 1 4,120,000 1 && summary 1 4,500,000 4; } | grep -E 'Instructions|Thread' >excerpts
    reads excerpts '[.reports[] | .instructions, .thread_count]' '[4120000,1,4500000,4]'
    { vtune_summary 400000600 0s && vtune_summary 800001200 0.1s; } >events
    reads events '[.reports[] | .instructions, .paused_ns]' '[400000600,0,800001200,100000000]'
}

test_a_programs_own_times_are_no_summary() {
    { echo "Elapsed Time: 9s" && echo && echo "Steps: 3" && summary 2.310 7 4 && echo && echo "Checksum: 5"; } >noisy
    reads noisy '[.reports[] | .elapsed_ns, (.figures | length)]' '[2310000000,4,2310000000,6]'
    printf '%s\n' "Elapsed Time: 9s" "Steps: 3" >own
    refused "own: not a trace" info own
}

test_the_types_of_core_of_a_summary_are_counted_once() {
    printf '%s\n' "Elapsed Time: 1.0s" "    Instructions Retired: 900" "    Performance-core (P-core)" "        Instructions Retired: 700" \
        "    Efficient-core (E-core)" "        Instructions Retired: 200" >both
    sed 2d both >parts
    for file in both parts; do
        reads $file '[.reports[].instructions]' '[900]'
    done
}

test_tables_of_two_results_stay_apart() {
    printf '%s\n' "Thread,CPU Time" "a (TID: 5),1.5" "Thread,Instructions Retired" "a (TID: 8),900" >tables
    reads tables '[.reports[].threads | map(.tid)]' '[[5],[8]]'
    { echo "vtune: Using result path \`/r000'" && summary 2.310 7 4 && echo "vtune: Using result path \`/r001'" && head -n 2 tables; } >results
    reads results '[.reports[].thread_count]' '[4,4,null]'
}

test_the_rows_of_callers_are_not_added() {
    printf '%s\n' "Function,Function Stack,Instructions Retired:Self" blend,,4000 ,mix,4000 ,main,0 parse,,120 ,main,120 >callstacks.csv
    printf '%-8s  %-14s  %20s\n' Function "Function Stack" "Instructions Retired" -------- -------------- -------------------- \
        blend "" 4,000 "" mix 4,000 parse "" 120 "" main 120 >callstacks.txt
    printf '%s\n' "Function / Call Stack,Instructions Retired" blend,4000 " mix,4000" "  main,4000" parse,120 " main,120" >bottom-up.csv
    printf '%s\n' "Function Stack,Instructions Retired:Total,Instructions Retired:Self" Total,100.0,0 " main,100.0,120" "  blend,97.1,4000" >top-down.csv
    printf '%s\n' "Function Stack,Instructions Retired" Total,4120 " main,4120" "  blend,4000" >inclusive.csv
    printf '%s\n' "Index,Instructions Retired:Self,Name" ,120,main "[1],4000,blend" "[2],120,main" ,4000,blend >gprof.csv
    awk -F, -v OFS=, '{ print $3, $2, $1 }' callstacks.csv >reordered.csv
    { cat callstacks.csv && echo Total,,4120; } >total.csv
    for file in *.csv *.txt; do
        reads "$file" .instructions 4120
    done
    printf '%s\n' "Function,Instructions Retired:Total" main,4120 blend,4000 >flat.csv
    reads flat.csv .instructions null
    printf '%s\n' "Thread / Function / Call Stack,CPU Time" "a (TID: 5),2.0" " blend,2.0" "  main,2.0" >threads.csv
    reads threads.csv '[.threads[] | .tid, .run_ns]' '[5,2000000000]'
}

test_a_last_row_that_ends_in_a_known_name_is_whole() {
    printf 'Function,CPU Time,Module\nblend,1.5,mixerd\nparse,0.5,mixerd' >whole
    finds whole ""
    head -c -2 whole >short
    finds short cut-report
}

test_a_percentage_is_not_seconds() {
    unit() {
        printf '%s\n' "Function Stack,CPU Time:Total,CPU Time:Spin Time:Total,CPU Time:Self" "${@:2}" >tree.csv
        reads tree.csv '[.reports[0].figures[:3][].unit]' "$1"
    }
    unit '["%","%","s"]' Total,100.0,12.5,0.0 " main,100.0,12.5,0.5" "  step,75.0,0.0,1.5"
    unit '["s","s","s"]' Total,2.0,0.25,0.0 " main,2.0,0.25,0.5" "  step,1.5,0.0,1.5"
    unit '["s","s","s"]' "main,2.0,0.25,0.5" " step,1.5,0.0,1.5"
    unit '[null,null,"s"]' "step,75.0,0.0,1.5"
    printf '%s\n' "Function,CPU Time,% of CPU Time(%),IPC" "blend,4,76.190,1.234" >marked.csv
    reads marked.csv '[.reports[0].figures[] | .value, .unit]' '[4,"s",76.19,"%",1.234,null]'
}

test_a_line_of_a_summary_or_a_table_that_is_not_read_is_named() {
    summary 2.310 4x120 4 >figure
    { summary 2.310 7 4 && printf '%s\n' "Domain  Maximum" "------  -------" "DRAM       11.8"; } >table
    { csv_summary 2.310 7 4 && printf '%s\n' "1,Domain,Maximum,Average" "1,DRAM,11.8,3.0"; } >table.csv
    summary 2.310 7 4 | sed '/^blend/a parse mixerd 0.5s 9%' >row
    for file in figure table table.csv row; do
        finds $file unread-lines
    done
}

test_runs_below_one_heading_stay_apart() {
    local counts='[.reports[] | [.line, .rows, .instructions]]' heading="Function,Instructions Retired,Module"
    printf '%s\n' "$heading" f,900,app g,500,app h,950,app f,800,app g,600,app f,700,app >functions.csv
    reads functions.csv "$counts" '[[1,2,1400],[4,3,2350],[7,1,700]]'
    printf '%s\n' "Thread,Instructions Retired" "a (TID: 5),900" "a (TID: 5),800" >threads.csv
    reads threads.csv "$counts" '[[1,1,900],[3,1,800]]'
    # Static functions may share a name, in a table that is sorted either way.
    printf '%s\n' "$heading" f,900,app g,500,app f,400,app >namesakes.csv
    printf '%s\n' "$heading" f,400,app g,500,app f,900,app >ascending.csv
    for file in namesakes.csv ascending.csv; do
        reads $file "$counts" '[[1,3,1800]]'
    done
}

test_a_table_without_its_blanks_is_named_beside_another_report() {
    { perf_stat "'app'" "9 instructions" && tr -s ' ' <"$puzzles/missing-thread/hw-events.txt"; } >page.txt
    finds page.txt unread-lines
}

test_a_table_in_a_damaged_file_is_not_complete() {
    local table=$puzzles/missing-thread/hw-events.txt
    { head -n 4 "$table" && head -c 200 /dev/zero && tail -n +7 "$table"; } >zeroed.txt
    { head -n 4 "$table" | gzip && tail -n +5 "$table" | gzip | head -c 11; } >cut.txt.gz
    for file in zeroed.txt cut.txt.gz; do
        reads $file '[.damaged, .reports[].complete]' '[true,false]'
    done
}
