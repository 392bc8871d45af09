# shellcheck shell=bash
# weft against the answers of DynamoRIO's own tools, on the reference corpus.

cases_with() {
    find "$CORPUS" -name "$1" -printf '%h\n' | sort
}

# basic_counts' blocks as JSON: {"Total": {"data loads": 5, ...}, "T162": ..., "core2": ...}.
read_basic_counts() {
    jq -Rn 'reduce inputs as $line ({};
        if $line | test("^(Total|Thread|Core) .*counts:") then
            .block = ($line | sub(" counts:"; "") | sub("Thread "; "T") | sub("Core "; "core"))
        elif $line | test("^Window") then .block = null
        elif .block and ($line | test("^ +[0-9]")) then
            ($line | capture("^ +(?<n>[0-9]+) (total )?(?<label>.*)")) as $found
            | .[.block][$found.label] = ($found.n | tonumber)
        else . end) | del(.block)' "$1"
}

test_counts_equal_basic_counts() {
    for case in $(cases_with basic_counts.txt); do
        expect 0 info "$case" --json
        read_basic_counts "$case/basic_counts.txt" >theirs
        # Where one file has several windows, its own block covers only the first.
        only_total=$(grep -c '^Window' "$case/basic_counts.txt" || true)
        jq -c --slurpfile theirs theirs --argjson only_total "$only_total" '
            .counter_labels as $labels
            | def labelled: with_entries(.key |= $labels[.]);
            ({Total: ((.counts | labelled) + {threads: (.threads | length)})}
             + (.streams | map({key: .name, value: (.counts | labelled)}) | from_entries)) as $ours
            | [$theirs[0] | to_entries[] | .key as $block | select($block == "Total" or $only_total == 0)
               | .value | to_entries[] | select($block == "Total" or .key != "threads")
               | [$block, .key, .value, $ours[$block][.key]]]
            | [length > 20, map(select(.[2] != .[3]))]' out >verdict
        same "$case $(cat verdict)" "$case [true,[]]"
    done
}

test_ordinals_equal_view() {
    for case in $(cases_with view-T165.txt.gz); do
        # A long encoding spills onto a second line with the same ordinals.
        gzip -dc "$case/view-T165.txt.gz" | awk '$2 ~ /^[0-9]+:$/ && !seen[$1]++ {
            sub(/^0x0*/, "0x", $8); print $1, $2 + 0, ($7 == "@" ? $4 " " $5 " " $8 : "") }' >theirs
        weft view "$case" --thread 165 | awk '{ print $1, $2, ($7 == "@" ? $4 " " $5 " " $8 : "") }' >ours
        [ -s theirs ]
        cmp ours theirs
    done
}

test_every_container_gives_the_same_records() {
    weft view "$CORPUS/containers/zip" >zip
    [ -s zip ]
    for container in gzip lz4 none zstd; do
        weft view "$CORPUS/containers/$container" | cmp - zip
    done
}

test_threads_ran_where_the_facts_say() {
    for case in $(cases_with facts.json); do
        jq -e '.threads' "$case/facts.json" >theirs || continue
        expect 0 info "$case" --json
        jq --slurpfile theirs theirs '(.threads | map({key: (.tid | tostring), value: .}) | from_entries) as $ours
            | $theirs[0] | to_entries | all(.key as $tid | .value | to_entries | all(.value == $ours[$tid][.key]))' \
            out >verdict
        same "$case $(cat verdict)" "$case true"
    done
}

test_diffs_find_what_the_facts_say() {
    for case in $(cases_with facts.json); do
        theirs=$(jq -ce '.markers_vs_cpu_schedule | values | [.displaced_instructions, .ranges]' "$case/facts.json") || continue
        answers diff "$case" --json
        json '[.displaced_instructions, (.divergences | map({tid, instruction, length, cpu_a, cpu_b}))]' "$theirs"

        theirs=$(jq -ce '.replay | values | [.foreign_markers, .foreign_markers,
            (.markers | map([.tid, .marker_cpu, .stream_cpu, .timestamp]) | sort)]' "$case/facts.json") || continue
        expect 1 diff "$case/trace" "$case/replay" --json
        json '[.foreign_markers, .predicted_foreign_markers,
            (.divergences | map(select(.kind == "foreign-marker") | [.tid, .cpu_a, .cpu_b, .timestamp]) | sort)]' "$theirs"
        json '.divergences | any(.cause == "unknown")' false
    done
    expect 1 diff "$CORPUS/public/threadsig" --json
    json '[.displaced_instructions, .predicted_foreign_markers]' '[91731,223]'
}

test_a_simulators_accounts_agree_with_each_other() {
    local kinds='.divergences | map(.kind) | unique' a=$CORPUS/pool8/dynamic-a
    expect 1 diff "$a.zip" "$CORPUS/pool8/dynamic-b.zip" --json
    json "$kinds" '["order"]'
    expect 1 diff "$a.zip" "$CORPUS/pool8/dynamic-c.zip" --json
    json "$kinds" '["order","placement"]'
    for other in "$a-cores" "$a-launcher.log"; do
        expect 0 diff "$a.zip" "$other" --json
        json '[.displaced_instructions, .uncompared_instructions]' '[0,0]'
    done
    expect 0 check "$a.zip"
    expect 1 diff "$CORPUS/late-thread/markers.log" --json
    json .foreign_markers 9
}

test_no_healthy_case_has_an_error() {
    for case in "$CORPUS"/{bench,coarse-clock,filtered,numa,pool8,pool8/dynamic-a-cores} "$CORPUS"/containers/* \
        "$CORPUS"/public/*/ "$CORPUS"/{pool8,numa,public/threadsig}/replay "$CORPUS"/windows-split/trace/window.0002; do
        passes_check "$case"
    done
}

first_finding() {
    expect 1 check "$CORPUS/$1" --json
    json '.findings[0] | [.check, .tid, .record]' "$2"
    json .errors 1
}

test_the_first_finding_is_the_planted_fault() {
    first_finding faults/cpu-schedule-wrong-start '["cpu-entry",163,24803]'
    has out "entry 3 of cpu 2" "18,468" "18,505"
    first_finding faults/cut-file '["cut-file",165,3062]'
    first_finding faults/flipped-bit '["member-crc",166,1559]'
    has out "chunk.00000001" "the good data ends at record 1,235"
    first_finding faults/no-syscall-marker '["blocking-after-syscall",166,4452]'
    first_finding faults/pc-jump '["pc-continuity",166,1706]'
    first_finding faults/wrong-branch-target '["branch-target",167,4589]'
    first_finding faults/missing-thread '["missing-shard",165,null]'
    first_finding faults/no-thread-exit '["has-exit",165,4824]'
    first_finding faults/no-timestamp-before-cpu '["cpu-without-timestamp",166,4585]'
    first_finding faults/serial-schedule-entry-gone '["serial-count",165,3731]'
    has out "entry 33 is missing"
    first_finding faults/time-backwards '["time-order",165,2220]'
    for warning in tie-order:tie-order starts-modulo-chunk:modulo-chunk; do
        expect 0 check "$CORPUS/faults/${warning%:*}" --json
        json ".findings | any(.check == \"${warning#*:}\")" true
    done
}

test_the_recorder_s_own_faults_are_found_where_dynamorio_finds_them() {
    expect 1 check "$CORPUS/windows" --json
    json '.findings | any([.check, .tid, .record] == ["pc-continuity", 149, 19554])' true
    first_finding windows-split/trace/window.0000 '["time-order",141,13643]'
}

test_mnemonics_equal_those_of_dynamorios_view_but_for_a_size_suffix() {
    gzip -dc "$CORPUS/pool8/view-T165.txt.gz" | awk '$4 == "ifetch" && NF > 9 {
        for (i = 9; $i ~ /^[0-9a-f][0-9a-f]$/; i++);
        if ($i != "") print $1, $i }' >theirs
    expect 0 view "$CORPUS/pool8" --thread 165 --type ifetch
    same "$(awk 'NR == FNR { ours[$1]; next } !($1 in ours)' out theirs | wc -l) $(grep -c -m 1 ifetch out)" "0 1"
    awk 'NR == FNR { theirs[$1] = $2; next } $1 in theirs && theirs[$1] !~ "^" $9 "[bwlq]?$" && $9 !~ "^" theirs[$1] "[bwlq]$" { print theirs[$1], $9 }' theirs out | sort -u >differences
    [ "$(wc -l <theirs)" -gt 18000 ]
    same "$(cat differences)" ""
}

test_an_excerpt_of_each_sound_trace_passes_check() {
    local count=0
    for case in $(cases_with basic_counts.txt | grep -v -e bench -e core-sharded); do
        answers check "$case" --json
        [ "$(jq .errors out)" -eq 0 ] || continue
        expect 0 cut "$case" --from 40% --to 100% -o "cut$((++count))"
        passes_check "cut$count"
    done
    [ "$count" -gt 10 ]
}

test_statistics_equal_schedule_stats() {
    # shellcheck source=tests/tui/tmux.sh
    . "$ROOT/tests/tui/tmux.sh"
    start 100x40 "weft $CORPUS/pool8/dynamic-a-cores"
    settles
    press S
    for label in "total context switches" "voluntary context switches" "system calls" "maybe-blocking system calls"; do
        sees " $(grep -m1 "[0-9] $label" "$CORPUS/pool8/dynamic-a.txt" | awk '{ print $1 }')  ${label#total }"
    done
}
