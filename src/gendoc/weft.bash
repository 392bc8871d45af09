# shellcheck shell=bash
# Completion of weft for bash. It needs nothing of bash-completion, so it may be sourced by itself.
# The functions see _weft's `typed`, which is the text that an offer replaces.

__weft_words() {
    local word
    for word; do
        if [[ $word == "$typed"* ]]; then COMPREPLY+=("$word"); fi
    done
}

# Readline does these itself, with all their quoting, if nothing else is offered.
__weft_files() { compopt -o default; }
__weft_directories() { compopt -o dirnames; }

__weft_themes() {
    local file
    for file in "${XDG_CONFIG_HOME:-$HOME/.config}"/weft/themes/*.ini; do
        if [[ -f $file ]]; then __weft_words "$(basename "$file" .ini)"; fi
    done
    __weft_words "$@"
    if [[ $typed == */* ]]; then __weft_files; fi
}

__weft_list() {
    local earlier=${typed%"${typed##*,}"}
    __weft_words "${@/#/$earlier}"
    compopt -o nospace
}

__weft_options() {
    case $1 in # from the tables@BASH_OPTIONS@
    esac
}

__weft_values() {
    case $1 in # from the tables@BASH_VALUES@
    esac
}

__weft_commands_and_files() {
    local files
    __weft_words "$@"
    __weft_files
    if ((${#COMPREPLY[@]} > 0)) && files=$(compgen -f -- "$typed"); then
        compopt -o filenames
        mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY <<<"$files"
    fi
}

_weft() {
    local typed=$2 rest=" $COMP_LINE" word words=() operands=() option='' command=explorer
    local commands=(@COMMANDS@) with_value='@OPTIONS_WITH_VALUE@ ' with_pattern='@COMMANDS_WITH_PATTERN@ '
    COMPREPLY=()

    # Bash also splits at the = of --color=never and at the : of T165:i7. This joins those again.
    for word in "${COMP_WORDS[@]:0:COMP_CWORD+1}"; do
        if [[ $rest == [[:blank:]]* ]]; then words+=("$word"); else words[-1]+=$word; fi
        rest=${rest#*"$word"}
    done

    for word in "${words[@]:1:${#words[@]}-2}"; do
        if [[ $option ]]; then
            option=''
        elif [[ $with_value == *" $word "* ]]; then
            option=$word
        elif [[ $word != -?* ]]; then
            operands+=("$word")
        fi
    done
    if [[ " ${commands[*]} " == *" ${operands[0]-} "* ]]; then command=${operands[0]}; fi

    if [[ $option ]]; then
        __weft_values "$option"
    elif [[ ${words[-1]} == --*=* ]]; then
        __weft_values "${words[-1]%%=*}"
    elif [[ ${words[-1]} == -* ]]; then
        __weft_options "$command"
    elif ((${#operands[@]} == 0)); then
        __weft_commands_and_files "${commands[@]}" help
    elif [[ ${operands[*]} == help ]]; then
        __weft_words "${commands[@]}"
    elif [[ $with_pattern != *" ${operands[*]} "* ]]; then
        __weft_files
    fi
}

complete -F _weft weft
