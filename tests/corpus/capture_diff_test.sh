# shellcheck shell=bash
# `weft diff` on the reference corpus's captures, whose differences were planted.

delays=$CORPUS/../delays
captures=$CORPUS/../perf

test_the_planted_lock_is_the_only_notable_change() {
    expect 1 diff "$delays"/pair-{before,after}/perf.data --json
    json '[.summary[0], (.changes[] | select(.notable) | .name, .a.ns, (.b | .function, .count, .ns))]' \
        "[\"teller waited 147 ms longer in lock_table (before: none, after: 147 ms).\",\"teller\",0,\"lock_table\",3,$(
            jq '.threads[].waits["S lock_table"][1] // empty' "$delays/pair-after/facts.json")]"
    expect 1 diff "$delays/pair-after/script.txt.gz" "$delays/pair-before/perf.data"
    same "$(sed -n '4s/ (.*//p' out)" "teller waited 147 ms less in lock_table"
}

test_the_same_workload_has_no_notable_change_whatever_its_stacks() {
    local other
    for other in chain-zstd/perf.data chain-libc/perf.data chain/script.txt.gz; do
        answers diff "$delays/chain/perf.data" "$delays/$other"
        has out "Nothing stands out:"
    done
    answers diff "$captures"/callchain/{perf.data,script.txt}
    has out "Nothing stands out:"
}

test_pinning_leads_the_diff() {
    expect 1 diff "$captures"/diff-{free,pinned}/perf.data
    same "$(sed -n 4p out)" "worker-* (4 threads) ran on cpus 0-3, and now only on cpus 0 and 1 (except for 12.7 ms)."
}
