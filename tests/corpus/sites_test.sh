# shellcheck shell=bash
# The functions of the corpus's delays, against the waits that were planted.

test_a_delay_names_the_functions_in_which_its_wait_began() {
    local delays=$CORPUS/../delays case
    for case in chain crowded disk disk-dat inversion throttled; do
        expect 0 gaps "$delays/$case/"*.dat* --kallsyms "$delays/kallsyms.gz" --min 1ns --json
        # shellcheck disable=SC2016 # The variables are jq's.
        jq -c --slurpfile facts "$delays/$case/facts.json" '$facts[0].chain[] as $wait | .gaps[] |
            select(.tid == $wait.tid and .timestamp == ($wait.end | sub("\\."; ""))) |
            [.function, .kernel_function] == [$wait.user_function, $wait.kernel_function]' out >equal
        same "$case $(grep -c true equal)" "$case $(jq '.chain | length' "$delays/$case/facts.json")"
    done
}
