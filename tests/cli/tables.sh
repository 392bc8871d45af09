# shellcheck shell=bash
# The program's tables as the program itself tells them, to hold what is made from them against.

# Outside any function, where a failure ends the test: in $(...) it would only leave a list empty.
expect 0 --help
known_commands=$(sed -n 's/^  weft \([a-z][a-z]*\) [A-Z].*/\1/p' out)
[[ $known_commands == *check* ]] || fail "the help lists no commands"
for command in "" $known_commands; do
    expect 0 ${command:+"$command"} --help
    sed -n 's/^  -/-/p' out | tr -s ' ' >"$HOME/.options-$command"
    has "$HOME/.options-$command" --help
done

command_names() {
    echo "$known_commands"
}

# option_lines [COMMAND]: such as "-n, --count COUNT print at most this many"
option_lines() {
    cat "$HOME/.options-${1:-}"
}

# option_names [COMMAND]
option_names() {
    option_lines "$@" | sed 's/^-., //; s/ .*//'
}

all_option_names() {
    local command
    for command in "" $(command_names); do option_names ${command:+"$command"}; done | sort -u
}
