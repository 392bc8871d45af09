# shellcheck shell=bash
# weft against the right values of the reference corpus's reports.

reports=$CORPUS/../reports

# holds FILE FILTER EXPECTED: `of(EVENT)` is the figures of an event, and `by_tid(KEY)` the threads'.
holds() {
    expect 0 info "$reports/$1" --json
    same "$1 $(jq -c "def of(\$e): .reports[].figures[] | select(.event == \$e); def by_tid(k): [.threads[] | .tid, k]; $2" out)" "$1 $3"
}

test_pins_files_have_their_values() {
    holds pin/inscount.out '[.format, .instructions, .reports[0].thread_count]' '["pin-inscount",1349157,null]'
    holds pin/tenfold-inscount.out .instructions 412338907
    holds pin/inscount-tls.out '[.instructions, [.threads[].tid], [.reports[0].figures[].scope]]' '[12476629,[null,null,null,null],["2","1","1","0"]]'
    holds pin/pinatrace-head.out '[.counts.loads, .counts.stores, .damaged, .instructions]' '[200,0,true,null]'
    holds pin/itrace-rep.out '[.instructions, .counts.unique, .damaged, .instructions - .counts.repeated]' '[59,17,false,44]'
}

test_vtunes_reports_have_their_values() {
    holds vtune/top-down-no-threads.csv '[.format, .reports[0].columns, .reports[0].rows, .threads, .instructions]' '["vtune-report",3,63,[],null]'
    holds vtune/missing-thread-hw-events.txt '[[.threads[].tid], .instructions, .reports[0].sample_after]' '[[7302,7303,7304,7306,7307,7308,7309],8380012570,20000030]'
    holds vtune/hw-events-thread-function.csv '[by_tid(.instructions), .instructions, ([.threads[].samples] | add), .reports[0].rows, .reports[0].sample_after]' \
        '[[52004,1664002496,52009,0,52011,1622002433,52012,1328001992],4614006921,2307,6,2000003]'
    holds vtune/hw-events-scaled-tab.csv '[by_tid(.instructions), .instructions]' '[[2210,8412000000,2214,8106000000],16518000000]'
    holds vtune/hotspots-progress.txt '[by_tid(.run_ns), .threads[2].name, .instructions]' '[[9120,2310000000,9123,10000000,9124,480000000],"io (disk)",null]'
    holds vtune/hw-events-hex-blocks.txt '[by_tid(.instructions), .instructions]' '[[6696,6000000,6700,940000000,6701,918000000],1864000000]'
}

test_perf_stats_reports_have_their_values() {
    holds perf-stat/three-reports.txt '[.format, .instructions, .reports[].instructions]' '["perf-stat",null,374205673499,157923601609,40803747059]'
    holds perf-stat/multiplexed.txt '[of("instructions:u", "cycles:u", "page-faults:u") | .value, .counted_percent]' '[175575869131,83.33,278005019165,66.67,11621,null]'
    holds perf-stat/default-de.txt '[of("task-clock:u", "page-faults:u").value, (.not_supported | length), .reports[0].elapsed_ns]' '[948.7,553024,4,2548094044]'
    holds perf-stat/per-thread-fr.txt '[(of("page-faults") | .tid, .value), .threads[2].name]' '[21057,58214,21056,42407,21054,null,21058,null,"io worker-2"]'
    holds perf-stat/interval-ch.txt '[of("page-faults").value]' '[144,null,7134,9953,3457]'
    holds perf-stat/verbose-vv.txt '[(of("page-faults") | .value, .enabled_ns, .running_ns), .reports[0].groups[].events, .not_supported]' \
        '[51267,98821029,98821029,["task-clock","page-faults"],["instructions:u"]]'
    holds perf-stat/repeat-verbose.txt '[.reports[0].runs, (of("page-faults") | .value, .mean)]' '[3,61685,44618]'
    holds perf-stat/group-unsupported-member.txt '[.not_counted, .not_supported, (.reports[0].groups[].events | length)]' '[["task-clock","page-faults"],["instructions"],3]'
    holds perf-stat/csv-decimal-comma.csv '[(.reports[0].figures[] | .value, .counted_percent), .not_supported]' '[168.1,100,71743,100,80,100,null,100,["instructions"]]'
    holds perf-stat/csv-repeat-semicolon.csv '[of("task-clock", "software/config=2,period=1000/") | .value, .spread_percent, .counted_percent]' '[54.52,8.11,100,30784,11.09,100]'
    holds perf-stat/csv-interval-summary.csv '[of("page-faults") | select(.summary | not).value] | [length, .[1], add]' '[5,null,51387]'
    holds perf-stat/json-per-thread.json '[of("page-faults") | .tid, .value]' '[17722,40196,17723,37159,17720,null,17724,null]'
    holds perf-stat/hybrid.txt .instructions 5000000000
    holds perf-stat/per-cpu.txt '[.instructions, (.cpus | length), .threads]' '[1700996825,4,[]]'
    holds perf-stat/tenfold-kernel.txt '.reports[0] | [.user_instructions, .kernel_instructions, .instructions]' '[412351566,3731845210,4144196776]'
    holds perf-stat/tenfold-user.txt '.reports[0] | [.user_instructions, .kernel_instructions, .instructions]' '[4105992673,38204117,4144196790]'
    holds perf-stat/missing-thread-per-thread.txt '[.instructions, (.threads | length, (.[0, 4] | .tid, .instructions))]' '[9675348870,9,7301,1204377,7305,1216290731]'
    holds perf-stat/metric-order-counted.txt '[[.reports[0].groups[].events | length], .records, .not_counted, (of("cycles") | .value, .enabled_ns, .running_ns)]' '[[4,2],4,[],1288730,612408,612408]'
    holds perf-stat/metric-order-mail.txt '[[.reports[0].groups[] | (.events | length), .enabled_ns, .running_ns], [of("cycles").value], .not_counted]' \
        '[[2,598770,598770,4,598770,0],[1301942,null],["uops_issued.any","cycles","idq_uops_not_delivered.core","int_misc.recovery_cycles"]]'
}

test_the_unsampled_threads_of_a_capture_are_explained() {
    expect 0 explain "$CORPUS/../perf/unsampled-thread/perf.data" --json
    json '[.conclusions[] | select(.verdict == "confirmed") | [.cause, .tid]]' '[["too-few-samples",308],["too-few-samples",309]]'
}
