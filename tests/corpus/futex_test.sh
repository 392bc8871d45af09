# shellcheck shell=bash
# The waits of the reference corpus's drmemtraces.

test_why_finds_the_waker_of_each_ledger_from_its_waiter() {
    local ledger=$CORPUS/../programs/ledger run at expected
    for run in a b c; do
        read -r at expected < <(jq -r --arg run "$run" 'first(.. | objects | select(.[$run].waiter?))[$run] |
            "T\(.waiter.tid):i\(.waiter.instruction) \([.waker.tid, .waker.instruction, false] | tojson)"' "$ledger/facts.json")
        expect 0 why "$ledger/$run" --at "$at" --json
        json '[(.chain[0].woken_by | .tid, .instruction), .doubtful]' "$expected"
    done
}

test_a_replay_has_the_futex_waits_of_its_trace() {
    local path
    for path in trace replay; do
        expect 0 gaps "$CORPUS/public/threadsig/$path" --state S --json
        jq -c '.gaps[] | [.tid, .duration_ns, .waker, .joins, .doubtful]' out >"$path"
    done
    has trace '[872902,30' '872904,null,false]' '872884,872884,false]'
    same "$(cat replay)" "$(cat trace)"
}
