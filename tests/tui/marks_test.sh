# shellcheck shell=bash
# Marks and their notes; and the marks, key bindings and themes of the first release.
# shellcheck source=tests/tui/tmux.sh
. "$ROOT/tests/tui/tmux.sh"

# record DIR TIME: a trace whose files have the same names and sizes whatever the time.
record() {
    rm -rf "$1"
    mktrace "$1" "pack plain thread 7 at 100 0 run 50 at $2 1 run 50 exit"
}

# The name of the file in which the release kept a directory's marks: the CRC-64/XZ of its path.
released_marks() {
    mkdir -p .local/state/weft/marks
    printf %s "$(realpath "$1")" | xz --check=crc64 >path.xz
    echo ".local/state/weft/marks/$(xz --robot -lvv path.xz | awk '$1 == "block" { print $11 }')"
}

# reopen PATH: quits, and opens another.
reopen() {
    press Q
    ends 0
    stop
    start 100x24 "weft $1"
    settles
}

test_a_mark_has_a_note_and_follows_its_trace_but_not_its_path() {
    record t 200
    start 100x24 "weft t"
    settles
    types :T7:r20
    press m a
    sees "Mark a is at T7:r20"
    press '"'
    types "before the move"
    sees "Mark a is at T7:r20: before the move"
    types :T7:r70
    types ":mark b after it"
    sees "Mark b is at T7:r70: after it"

    mv t moved
    record t 300
    reopen moved
    press "'" a
    sees "mark a  before the move" "T7:r20 "
    press M j '"'
    types ", on cpu 1"
    await on_one_row "b  T7:r70" "after it, on cpu 1"
    press Enter
    sees "T7:r70 · "

    reopen t
    press "'" a
    sees "Mark a is not set in this trace"
    press m a M
    sees "T7:r20    (of an earlier trace at this path) before the move"
    press j Enter
    sees "mark a  of an earlier trace at this path: before the move" "T7:r20 "
}

test_marks_of_the_release_open_whole_and_copies_share_them() {
    record one 200
    cp -r one two
    touch -d yesterday one/*
    printf 'weft marks 1\na T7:r20\nZ T7:r30\n' >"$(released_marks one)"
    printf 'weft marks 1\na T7:r40\nZ T7:r30\n' >"$(released_marks two)"
    touch -d yesterday "$(released_marks two)"
    start 100x24 "weft one"
    settles
    press "'" Z
    sees "T7:r30 "
    lacks screen "older than"
    mv one moved
    reopen two
    press "'" b
    sees "T7:r40 " "older than this trace's files" "was mark a"
    reopen moved
    press M
    sees "a  T7:r20" "b  T7:r40" "Z  T7:r30"
    same "$(grep -c T7:r.0 screen)" 3
}

test_key_bindings_of_the_release_win_over_newer_defaults() {
    mkdir -p .config/weft
    cp "$ROOT/tests/cases/release/config.ini" .config/weft
    start 160x30 "weft samples/ledger --at T17900:r100"
    settles
    lacks screen "W why"
    lacks screen "P profile"
    press C C A
    sees "T17900:r101 "
    press P
    sees Statistics
    press E
    sees Help
    # The profile keeps the keys that it shares with other panes by default.
    press q
    types :profile
    sees "Tab switch" "+ zoom"
}

test_a_theme_of_the_release_gets_the_roles_that_it_lacks() {
    local light=$'\033[48;5;254m weft' dark=$'\033[48;5;236m weft'
    grep -v '^bar' "$ROOT/tests/cases/release/light.ini" >copy.ini
    printf '[roles]\nborder = red\n' >few.ini
    printf '[theme]\nbase = dark\n' | cat - copy.ini >based.ini
    record t 200
    start 100x24 "weft t --theme ./copy.ini; COLORFGBG='0;15' weft t --theme ./few.ini"
    await has colours "$light"
    types ":theme ./few.ini"
    await has colours "$dark"
    press q
    await has colours "$light"
    types ":theme ./based.ini"
    await has colours "$dark"
}

# Users' themes get their newer roles from these.
test_each_built_in_theme_has_every_role() {
    local theme roles
    roles=$(sed -n 's/^ROLE([A-Z_]*, "\([^"]*\)").*/\1/p' "$ROOT/ui/roles.def" | sort)
    for theme in "$ROOT"/themes/*.ini; do
        same "$(sed -n '/^\[roles]/,/^\[threads]/s/^\([a-z][^ ]*\) *=.*/\1/p' "$theme" | sort)" "$roles"
    done
}
