#!/usr/bin/env bash
# Prints weft's times as ratios to `unzip -tq` on the same shards in the same run, and its memory.
# usage: bench.sh BUILD_DIR
set -euo pipefail
build=$(cd "$1" && pwd)
corpus=${WEFT_CORPUS:-$(dirname "$0")/../../../shared/corpus}/drmemtrace/bench/trace
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Prints the best of three wall times in seconds, and the peak memory in MiB.
measure() {
    for _ in 1 2 3; do "$build/measure" "$@"; done | sort -n | head -n 1
}

row() {
    local name=$1 seconds mib
    shift
    read -r seconds mib < <(measure "$@")
    awk -v name="$name" -v s="$seconds" -v base="${baseline:-$seconds}" -v mib="$mib" \
        'BEGIN { printf "  %-24s %6.3f  %8.3f s  %6.1f MiB\n", name, s / base, s, mib }'
    baseline=${baseline:-$seconds}
}

bench() {
    local trace=$2 position
    baseline=
    position=$("$build/weft" info "$trace" --json |
        jq -r '.threads | max_by(.instructions) | "T\(.tid):i\(.instructions * 0.954 | floor)"')
    echo "$1: $("$build/weft" info "$trace" --json | jq .records) records"
    row "unzip -tq" unzip -tq "$trace/*.trace.zip"
    row "weft info" "$build/weft" info "$trace"
    row "weft check" "$build/weft" check "$trace"
    row "weft diff" "$build/weft" diff "$trace"
    row "weft view, 40 far in" "$build/weft" view "$trace" --at "$position" -n 40
}

[ ! -d "$corpus" ] || bench "xz -T2, recorded" "$corpus"
"$build/mktrace" --large "$scratch/small" 4 3000000
"$build/mktrace" --large "$scratch/large" 4 30000000
bench "generated" "$scratch/small"
bench "generated, ten times as long" "$scratch/large"

# Times a diff of 1 and of 10 million runs a side. The second seed is the first for equal sides.
scaling() {
    local small=("$build/weft" diff "$scratch/runs/1.1" "$scratch/runs/1.$2")
    {
        for _ in 1 2 3; do "$build/measure" "${small[@]}"; done
        "$build/measure" "$build/weft" diff "$scratch/runs/10.1" "$scratch/runs/10.$2"
        for _ in 1 2 3; do "$build/measure" "${small[@]}"; done
    } | awk -v name="$1" 'NR == 4 { large = $1; mib = $2; next } { small += $1 / 6 }
        END { printf "  %-24s %6.1f  %8.1f s  %6.1f MiB\n", name, large / small, large, mib }'
}

mkdir "$scratch/runs"
for seed in 1 2; do
    "$build/mktrace" --runs "$scratch/runs/1.$seed" 1000000 $seed
    "$build/mktrace" --runs "$scratch/runs/10.$seed" 10000000 $seed
done
echo "diff of two -record_files, 10 million runs a side against 1 million:"
scaling "equal" 1
scaling "nothing in common" 2
