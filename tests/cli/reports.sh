# shellcheck shell=bash
# Writes small reports, and checks what weft makes of them.

export puzzles=samples/puzzles

# perf_stat TITLE ROW...: a row is "VALUE EVENT [TAIL]", with _ for a blank in its value.
perf_stat() {
    local value rest
    printf "\n Performance counter stats for %s:\n\n" "$1"
    for row in "${@:2}"; do
        read -r value rest <<<"$row"
        printf '%18s      %s\n' "${value//_/ }" "$rest"
    done
    printf '\n       %s seconds time elapsed\n\n' "${ELAPSED:-1.000000000}"
    printf '       %s seconds user\n       0.000000000 seconds sys\n' "${USER_TIME:-0.900000000}"
}

# reads FILE FILTER EXPECTED: of `weft info`.
reads() {
    expect 0 info "$1" --json
    same "$1 $(jq -c "$2" out)" "$1 $3"
}

# finds FILE CHECKS: those and no other, in any order.
finds() {
    answers check "$1" --json
    same "$1: $(jq -r '[.findings[].check] | unique | join(" ")' out)" "$1: $2"
}

# vtune_summary INSTRUCTIONS PAUSED
vtune_summary() {
    cat <<END
Elapsed Time: 0.312s
    Total Thread Count: 9
    Paused Time: $2
Hardware Events
    Hardware Event Type  Hardware Event Count  Hardware Event Sample Count  Events Per Sample
    -------------------  --------------------  ---------------------------  -----------------
    INST_RETIRED.ANY     $(printf '%20s  %27s' "$1" $(($1 / 20000030)))           20000030
END
}

# confirms CAUSES FILE...: those and no other.
confirms() {
    expect 0 explain "${@:2}" --json
    same "${*:2}: $(jq -r '[.conclusions[] | select(.verdict == "confirmed") | .cause] | join(" ")' out)" "${*:2}: $1"
}

# verdict CAUSE VERDICTS: in the latest output.
verdict() {
    same "$1 $(jq -r --arg cause "$1" '[.conclusions[] | select(.cause == $cause) | .verdict] | join(" ")' out)" "$1 $2"
}

# capture PROGRAM [forks]: T10 runs for 1 ms, and its child T11 for 99.
capture() {
    record() {
        printf '%16s %5d [000] %s: PERF_RECORD_%s\n' app "$@"
    }
    record 10 0.000000 "COMM: perf-exec:10/10"
    record 10 1.000000 "COMM exec: $1:10/10"
    record 10 1.000000 "SWITCH IN"
    [ $# -eq 1 ] || record 10 1.000500 "FORK(11:11):(10:10)"
    record 10 1.001000 "SWITCH OUT"
    [ $# -eq 1 ] || { record 11 1.002000 "SWITCH IN" && record 11 1.101000 "EXIT(11:11):(10:10)"; }
}
