# shellcheck shell=bash
# The program's tables as the program itself tells them, to hold what is made from them against.

command_names() {
    weft --help | sed -n 's/^  weft \([a-z][a-z]*\) [A-Z].*/\1/p'
}

# option_lines [COMMAND]: such as "-n, --count COUNT print at most this many"
option_lines() {
    weft "$@" --help | sed -n 's/^  -/-/p' | tr -s ' '
}

# option_names [COMMAND]
option_names() {
    option_lines "$@" | sed 's/^-., //; s/ .*//'
}

all_option_names() {
    local command
    for command in "" $(command_names); do option_names ${command:+"$command"}; done | sort -u
}
