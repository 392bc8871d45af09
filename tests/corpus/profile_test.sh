# shellcheck shell=bash
# Profiles of recordings whose answers are known.

test_the_instructions_of_ledgers_functions_are_exact() {
    local ledger=$CORPUS/../programs/ledger
    for run in a b c; do
        expect 0 profile "$ledger/$run" --symbols "$ledger/bin" --json
        same "$(jq -c --slurpfile profile out --arg run "$run" '.[$run].self_instructions
            | with_entries(.key as $name | .value = ($profile[0].functions[] | select(.function == $name) | .self))' \
            "$ledger/facts.json")" "$(jq -c ".$run.self_instructions" "$ledger/facts.json")"
    done
}

test_waiting_is_listed_by_the_programs_own_functions() {
    expect 0 profile "$CORPUS/../delays/chain/perf.data" --off-cpu
    sed -n '/^Outside the kernel/,$p' out >callers
    has callers "263 ms  chain" wait_for_frame
    lacks callers "[kernel]"
}
