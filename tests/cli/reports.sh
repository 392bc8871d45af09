# shellcheck shell=bash
# Writes small reports.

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
