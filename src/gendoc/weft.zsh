#compdef weft
# Completion of weft for zsh.

__weft_words() { compadd -- "$@" }
__weft_files() { _files }
__weft_directories() { _files -/ }
__weft_list() { _sequence compadd - "$@" }

__weft_themes() {
    if [[ $PREFIX == */* ]]; then
        _files
    else
        compadd -- "$@" ${XDG_CONFIG_HOME:-$HOME/.config}/weft/themes/*.ini(N:t:r)
    fi
}

_weft() {
    local curcontext=$curcontext state state_descr line command=explorer i
    local -A opt_args
    local -a options operands with_value=(@OPTIONS_WITH_VALUE@) with_pattern=(@COMMANDS_WITH_PATTERN@)
    local -a commands=(@ZSH_COMMANDS@)

    for ((i = 2; i < CURRENT; i++)); do
        if ((${with_value[(Ie)$words[i]]})); then
            ((i++))
        elif [[ $words[i] != -?* ]]; then
            operands+=($words[i])
        fi
    done
    (($#operands && ${${(@)commands%%:*}[(Ie)$operands[1]]})) && command=$operands[1]
@ZSH_OPTIONS@

    _arguments -C -s -S $options '*: :->operand' && return
    [[ $state == operand ]] || return
    if (($#operands == 0)); then
        commands+=('help:the usage of a command')
        _alternative 'commands:command:{_describe command commands}' 'files:path:_files'
    elif [[ $operands == help ]]; then
        _describe command commands
    elif ((${with_pattern[(Ie)$operands]})); then
        _message pattern
    else
        _files
    fi
}

_weft "$@"
