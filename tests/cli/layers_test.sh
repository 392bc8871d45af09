# shellcheck shell=bash
# The code has the shape that docs/architecture.md gives it.

# symbols FOLDER FLAG...: of the folder's objects.
symbols() {
    local folder=$1
    shift
    (cd "$ROOT" && find "$folder" -name '*.c') | sed 's/c$/o/' | (cd "$BUILD" && xargs nm --extern-only --portability "$@") |
        awk 'NF > 1 { print $1 }' | sort -u
}

test_a_folder_calls_only_those_above_it() {
    # shellcheck disable=SC2016 # The quotes are Markdown's.
    sed -n 's/^| `\(src\/[a-z]*\|ui\)` |.*/\1/p' "$ROOT/docs/architecture.md" >folders
    same "$(sort folders)" "$(cd "$ROOT" && printf '%s\n' src/* ui | sort)"
    : >called
    while read -r folder; do
        symbols "$folder" --defined-only | grep -v '^_' >defined
        same "$folder is called from above: $(comm -12 called defined)" "$folder is called from above: "
        symbols "$folder" --undefined-only | sort -u -o called called -
    done <folders
    has called survey_find_place
}

test_only_three_files_see_curses() {
    same "$(cd "$ROOT" && grep -rlE '^#include <n?curses' include src ui | sort | xargs)" "ui/canvas.c ui/input.c ui/terminal.c"
}
