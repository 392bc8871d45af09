# shellcheck shell=bash
# The code has the shape that docs/architecture.md gives it.

# symbols FOLDER FLAG...: of the folder's objects.
symbols() {
    local folder=$1
    shift
    (cd "$ROOT" && find "$folder" -name '*.c') | sed 's/c$/o/' | (cd "$BUILD" && xargs nm --extern-only --portability "$@") |
        awk 'NF > 1 { print $1 }' | sort -u
}

# layers: the folders in the order of the table, lowest first.
layers() {
    # shellcheck disable=SC2016 # The quotes are Markdown's.
    sed -n 's/^| `\(src\/[a-z]*\|ui\)` |.*/\1/p' "$ROOT/docs/architecture.md"
}

# includes: "FILE HEADER" for each #include of the project's own, both as paths from the root.
includes() {
    (cd "$ROOT" && grep -rE '^#include "' include src ui) | awk -F '[:"]' '{
        header = $1
        sub(/[^\/]*$/, $3, header)
        while (sub(/[^\/.]+\/\.\.\//, "", header)) {}
        print $1, $3 ~ /^weft\// ? "include/" $3 : header
    }'
}

# The layer of a path, for awk: "model" for both src/model/a.c and include/weft/model/a.h.
layer_function='function layer(path) { sub(/^(include\/weft|src)\//, "", path); sub(/\/.*/, "", path); return path }'

# format_checks PATH...: the lines there that ask which format a trace has.
format_checks() {
    local names='drmemtrace|perf|ftrace|trace-cmd|pin-|vtune|-schedule|scheduler-record|replay-log'
    grep -rnE -e 'formats/dynamorio/|\bdynamorio_[a-z_]+\(|struct dynamorio|\b(struct|const) format +format_|&format_[a-z]' \
        -e '(->|\.)format(_name)? *[!=]=|[!=]= *[a-z_>.-]*(->|\.)format(_name)?\b' \
        -e '(str[a-z]*(cmp|str)|starts_with|match[a-z_]*)\(.*format_name' \
        -e "format_name.*\"($names)[a-z-]*\"" -e 'trace->detail' "$@" || [ $? = 1 ]
}

test_a_folder_calls_only_those_above_it() {
    layers >folders
    same "$(sort folders)" "$(cd "$ROOT" && printf '%s\n' src/* ui | sort)"
    : >called
    while read -r folder; do
        symbols "$folder" --defined-only | grep -v '^_' >defined
        same "$folder is called from above: $(comm -12 called defined)" "$folder is called from above: "
        symbols "$folder" --undefined-only | sort -u -o called called -
    done <folders
    has called snapshot_find_location
}

test_a_folder_includes_only_those_above_it() {
    layers >folders
    includes >pairs
    has pairs "src/model/run.c include/weft/model/run.h"
    has pairs "src/gendoc/main.c ui/actions.h"
    same "$(awk "$layer_function"'
        NR == FNR { rank[layer($1)] = NR; next }
        !(layer($2) in rank) || rank[layer($2)] > rank[layer($1)]' folders pairs)" ""
}

test_a_header_that_only_its_folder_uses_is_in_that_folder() {
    includes | awk "$layer_function"' $1 ~ /^include/ || layer($1) != layer($2) { print $2 }' | sort -u >shared
    same "$( (cd "$ROOT" && find include -name '*.h') | sort | comm -23 - shared)" ""
}

test_only_the_formats_and_replay_know_which_format_a_trace_has() {
    local line
    for line in '#include "weft/formats/dynamorio/trace.h"' 'dynamorio_of(trace)' 'a->format == b->format' \
        'x = &format_perf;' 'strcmp(trace->format_name, name)' 'capture = trace->detail;'; do
        same "$(format_checks - <<<"$line")" "1:$line"
    done
    (cd "$ROOT" && format_checks include src ui) >found
    has found src/replay/recording.c
    same "$(grep -vE '^(src/(formats|replay)|include/weft/formats/dynamorio)/' found)" ""
}

test_only_three_files_see_curses() {
    same "$(cd "$ROOT" && grep -rlE '^#include <n?curses' include src ui | sort | xargs)" "ui/canvas.c ui/input.c ui/terminal.c"
}
