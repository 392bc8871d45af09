#!/usr/bin/env bash
# Runs libFuzzer on each target. What it finds is left in BUILD_DIR/findings; once the fault is mended, it
# belongs in tests/fuzz/found/TARGET.
# usage: fuzz.sh BUILD_DIR SECONDS [TARGET...]
set -euo pipefail
ROOT=$(cd "$(dirname "$0")/../.." && pwd)
BUILD=$(cd "$1" && pwd)
seconds=$2
shift 2
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
# shellcheck source=tests/fuzz/scene.sh
. "$ROOT/tests/fuzz/scene.sh"

chosen=${*:-$targets}

fuzz() (
    mkdir -p "$scratch/$1" "$BUILD/corpus/$1" "$BUILD/findings"
    cd "$scratch/$1"
    # shellcheck source=tests/support.sh
    . "$ROOT/tests/support.sh"
    set_scene "$1"
    export UBSAN_OPTIONS=$UBSAN_OPTIONS:print_stacktrace=1 ASAN_OPTIONS=$ASAN_OPTIONS:malloc_context_size=4
    WEFT_FUZZ_TARGET=$1 "$BUILD/fuzzer" -max_total_time="$seconds" -timeout=20 -entropic=0 -malloc_limit_mb=256 -close_fd_mask=3 \
        -artifact_prefix="$BUILD/findings/$1-" "$BUILD/corpus/$1" seeds 2>"$BUILD/findings/$1.log"
)

for target in $chosen; do
    while [ "$(jobs -r | wc -l)" -ge "$(nproc)" ]; do wait -n || true; done
    fuzz "$target" &
done
wait
status=0
for target in $chosen; do
    echo "$target: $(grep -aE '^(Done|SUMMARY)' "$BUILD/findings/$target.log")"
    grep -aq '^Done' "$BUILD/findings/$target.log" || status=1
done
exit "$status"
