# shellcheck shell=bash
# `weft why` against the waits that were planted in the corpus.

# fits CASE CAUSE: the victim's longest wait has the chain of facts.json.
fits() {
    local delays=$CORPUS/../delays
    local facts=$delays/$1/facts.json
    expect 0 why "$delays/$1/"*.dat* --kallsyms "$delays/kallsyms.gz" --thread "$(jq .victim.tid "$facts")" --json
    # shellcheck disable=SC2016 # The variables are jq's.
    jq -c --slurpfile facts "$facts" --arg cause "$2" '$facts[0] as $facts |
        def own: first(.frames[] | select((.inlined | not) and (.module | IN("chain", "inversion", "crowded", "disk", "throttled", "ledger"))).function) // null;
        def kernel: first(.frames[] | select(.module == "[kernel]").function | select(test("schedule|trace") | not)) // null;
        [.cause, .doubtful, .chain[0].spans, (.chain[-1] | if .state == "R" then [.holders[] | [.tid, .ns]] else null end),
            (if .cause == "busy-waker" then .chain[-1].woken_by.run_ns else null end),
            (.chain[] | [.tid, .name, .duration_ns, .state, .runnable_ns, own, kernel,
                (.woken_by | . and true, .tid, .interrupt, if .tid then own else null end)])],
        ($facts | [$cause, false, [.spans_around_wait[]?.name], (.ran_instead | if . then map([.tid, .ns]) else null end), .chain[-1].run_ns,
            (.chain[] | select(.state != "running") | [.tid, .name, .duration_ns, .state, .runnable_ns, .user_function, .kernel_function,
                (.woken_by | . and true, .tid, .hardirq // .softirq, .user_function)])])' out >both
    same "$1 $(head -1 both)" "$1 $(tail -1 both)"
}

test_why_follows_a_chain_to_its_timer() {
    fits chain timer
    fits chain-zstd timer
    fits chain-libc timer
}

test_why_finds_who_held_a_lock() {
    fits pair-before timer
    fits pair-after timer
    fits markers busy-waker
}

test_why_finds_a_disk() {
    fits disk io
    fits disk-direct io
    fits disk-dat io
}

test_why_finds_who_held_the_cpu() {
    fits inversion priority-inversion
    fits throttled held-off
    fits crowded queued-beside-idle
    json '.chain[0].idle_cpus' '[0,1,3]'
}
