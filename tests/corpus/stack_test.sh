# shellcheck shell=bash
# Rebuilt stacks, against programs whose stacks are known.

test_every_probe_of_ledger_has_its_stack() {
    local ledger=$CORPUS/../programs/ledger run tid instruction frames
    jq -r '{a, b, c} | to_entries[] | .key as $run | .value.probes[] | "\($run) \(.tid) \(.instruction) \(.frames | tojson)"' \
        "$ledger/facts.json" >probes
    same "$(wc -l <probes)" 15
    while read -r run tid instruction frames; do
        expect 0 stack "$ledger/$run" --at "T$tid:i$instruction" --json
        cat out >>found
        echo "[true,$frames]" >>wanted
    done <probes
    same "$(jq -c '[.complete, [.frames[] | select(.module == "ledger" or .module == "libtax.so") | .function] - ["_start"]]' found)" \
        "$(cat wanted)"
}

test_core_files_have_the_stacks_of_their_recording() {
    local cores
    expect 0 profile "$CORPUS/pool8/trace" --folded
    sort out >recorded
    has recorded "0x460f19;0x4129f0;0x401688 175366"
    for cores in replay dynamic-a-cores dynamic-d-cores; do
        expect 0 profile "$CORPUS/pool8/$cores" --folded
        same "$(sort out)" "$(cat recorded)"
    done
}

test_a_real_aarch64_thread_has_a_whole_stack() {
    expect 0 stack "$CORPUS/public/aarch64" --at T2444840:i6 --json
    json '[.complete, [.frames[].address]]' '[true,["0x401d10","0x42e298"]]'
    # This one takes a signal before its first instruction.
    expect 0 stack "$CORPUS/public/aarch64" --at T2444846:i1 --json
    json '[.complete, [.frames[].address]]' '[true,["0x4008d8","0x42e270"]]'
}
