# Completion of weft for fish.

function __weft_words
    printf '%s\n' $argv
end

# The word at the cursor, without the --option= before a value.
function __weft_typed
    commandline -ct | string replace -r -- '^--[a-z-]+=' ''
end

function __weft_files
    __fish_complete_path (__weft_typed | string unescape)
end

function __weft_directories
    __fish_complete_directories (__weft_typed)
end

function __weft_themes
    set -l config ~/.config
    test -n "$XDG_CONFIG_HOME"; and set config $XDG_CONFIG_HOME
    set -l own $config/weft/themes/*.ini
    __weft_words $argv (string replace -r -- '.*/(.*)\.ini$' '$1' $own)
    __weft_typed | string match -q -- '*/*'; and __weft_files
end

function __weft_list
    set -l earlier (__weft_typed | string replace -r -- '[^,]*$' '')
    __weft_words "$earlier"$argv
end

# The words before the cursor that are neither options nor their values.
function __weft_operands
    set -l is_value false
    for word in (commandline -opc)[2..]
        if $is_value
            set is_value false
        else if contains -- $word@OPTIONS_WITH_VALUE@
            set is_value true
        else if not string match -qr -- '^-.' $word
            printf '%s\n' $word
        end
    end
end

function __weft_command_is
    set -l command (__weft_operands)[1]
    contains -- "$command" @COMMANDS@; or set command explorer
    contains -- $command $argv
end

function __weft_operands_are
    set -l operands (__weft_operands)
    contains -- "$operands" $argv
end

function __weft_wants_command
    __weft_operands_are '' help
end

complete -c weft -n '__weft_operands_are help@COMMANDS_WITH_PATTERN@' -f
complete -c weft -n '__weft_operands_are ""' -a help -d 'the usage of a command'@FISH_COMMANDS@
@FISH_OPTIONS@
