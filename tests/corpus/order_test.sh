# shellcheck shell=bash
# The order of time in real recordings.
# shellcheck source=tests/tui/tmux.sh
. "$ROOT/tests/tui/tmux.sh"

test_the_last_write_of_each_recording_is_found() {
    local ledger=$CORPUS/../programs/ledger run tid instruction
    for run in a b c; do
        read -r tid instruction < <(jq -r ".$run.last_write | \"\(.tid) \(.instruction)\"" "$ledger/facts.json")
        expect 0 view "$ledger/$run" --symbols "$ledger/bin" --order time --address balance --type write --json
        same "$(jq -sc 'last | [.tid, .instruction, .function, .unordered]' out)" \
            "[$tid,$instruction,\"hold_book\",false]"
        start 200x40 "weft '$ledger/$run' --symbols '$ledger/bin'"
        settles
        types '/function:read_book address:balance'
        sees "<balance>" "read_book+0x"
        press '#'
        sees "The previous write" "is T$tid:r"
        types ":cancel"
        sees " T$tid:r" "instruction ${instruction%???},${instruction: -3} "
        stop
    done
}

test_every_kind_of_file_has_the_same_records_in_either_order() {
    local path
    export LC_ALL=C # in which sed is many times as fast
    for path in public/legacy-interleaved pool8/{replay,dynamic-a-cores} faults/{time-backwards,cut-file}; do
        expect 0 view "$CORPUS/$path" --type marker --json
        sed 's/, "offset_ns".*//' out | sort >plain
        expect 0 view "$CORPUS/$path" --type marker --json --order time
        sed 's/, "offset_ns".*//' out | sort | cmp - plain || fail "$path"
        [ "$path" = faults/time-backwards ] || grep -o '"offset_ns": [0-9]*' out | sort -nc -k 2 || fail "$path"
    done
}
