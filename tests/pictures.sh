#!/usr/bin/env bash
# Runs the explorer on the samples in tmux, and keeps its screens as SVG.
# usage: pictures.sh BUILD_DIR OUTPUT_DIR
set -euo pipefail
ROOT=$(cd "$(dirname "$0")/.." && pwd)
BUILD=$(cd "$1" && pwd)
mkdir -p "$2"
output=$(cd "$2" && pwd)
scratch=$(mktemp -d)
cd "$scratch"
# shellcheck source=tests/support.sh
. "$ROOT/tests/support.sh"

# photograph NAME COMMAND TEXT...: once the screen has all the texts. Each of `keys` is pressed first,
# when the screen has the text before its colon.
photograph() (
    # shellcheck source=tests/tui/tmux.sh
    . "$ROOT/tests/tui/tmux.sh"
    start 140x36 "$2"
    for key in ${keys:-}; do
        sees "${key%:*}"
        press "${key#*:}"
    done
    sees "${@:3}"
    mux capture-pane -p -e -N | svg 140 36 >"$output/$1.svg"
    press Q # else it may still be writing its cache while the directory is removed
    ends 0
)

photograph explorer "weft samples/pool8 --first-violation" "  checked" "T162:r30436 " "cmp " "+ zoom"
photograph diff "weft diff samples/pool8/trace samples/pool8/replay" "different" "▲ 3/" "system call 10" "on cpu 4 · core4" "+ zoom"
keys="consistent:W local_timer:Enter" photograph why "weft samples/chain/perf.data --at T135@+220ms" \
    "sleeps in read_config" "chain.c:32" "+ zoom"
photograph stack "weft samples/ledger --at T17900:i111171" "  checked" "getppid();" " · ledger.c:21"
rm -r "$scratch"
