# shellcheck shell=bash
# Delays in real captures, against the causes that were planted in them.

planted=$CORPUS/../delays

# The delay that ends the last wait of a case's chain, as `.delay`, beside that wait.
last_wait() {
    expect 0 gaps "$planted/$1"/*.dat* --min 1ns --json
    jq -c --slurpfile gaps out '{wait: .chain[-1], ran_instead} | (.wait.end | sub("\\."; "")) as $until | .wait.tid as $tid
        | .delay = ($gaps[0].gaps[] | select(.tid == $tid and .timestamp == $until))' "$planted/$1/facts.json" >last
    mv last out
}

test_the_holders_are_those_that_ran_instead() {
    for name in crowded inversion throttled; do
        last_wait "$name"
        json '[.delay.duration_ns == .wait.runnable_ns, .delay.doubtful]' '[true,false]'
        json '[.delay.holders[] | [.tid, .ns]]' "$(jq -c '[.ran_instead[] | [.tid, .ns]]' out)"
    done
}

test_the_interrupt_that_ended_a_wait_is_named() {
    for name in chain chain-zstd disk disk-dat disk-direct; do
        last_wait "$name"
        json '.delay | [.duration_ns, .waker, .interrupt]' "$(jq -c '.wait | [.runnable_ns, 0, .woken_by.hardirq // .woken_by.softirq]' out)"
    done
}

test_perf_sched_records_early_wake_ups() {
    expect 0 gaps "$CORPUS/../perf/zstd/perf.data" --min 1ns --json
    json '[.gaps[] | select(.message | contains("on its way to sleep"))] | length' 24
}

test_no_thread_is_blamed_for_a_wake_up_that_the_flags_give_to_an_interrupt() {
    local text=$CORPUS/../perf/ftrace/trace.txt
    grep -av '^#' "$text" | grep -anE '\] ..[hHs]\S* .*sched_wak' | cut -d: -f1 | jq -s . >interrupted
    expect 0 gaps "$text" --min 1ns --json
    jq --slurpfile lines interrupted '[.gaps[] | select(.ready_record | IN($lines[0][]))]' out >woken
    mv woken out
    json '[length > 20, ([.[].waker] | unique)]' '[true,[0]]'
}

# These threads run unseen while perf turns its cpus on, one by one.
unseen_in() {
    case $1 in
    */inversion/*) echo '["kworker/u8:1"]' ;;
    */sched-8cpu/* | */new-kernel/*) echo '["rcu_preempt"]' ;;
    *) echo '[]' ;;
    esac
}

test_clean_captures_have_no_other_doubtful_delay() {
    for file in "$planted"/*/*.dat* "$CORPUS"/../perf/{sched-4cpu,sched-8cpu,pingpong,new-kernel,zstd}/perf.data; do
        expect 0 gaps "$file" --min 1ns --json
        json "[\"$file\", (.gaps | length > 20), [.gaps[] | select(.doubtful) | .name]]" "[\"$file\",true,$(unseen_in "$file")]"
    done
}

test_each_threads_waits_by_state_are_those_of_the_facts() {
    for facts in "$planted"/*/facts.json; do
        expect 0 gaps "${facts%/*}"/*.dat* --state any --min 1ns --json
        jq -c --slurpfile listed out '
            def sums: group_by(.[0]) | map([.[0][0], (map(.[1]) | add), (map(.[2]) | add)]);
            [.threads | to_entries[] | (.key | tonumber) as $tid | {
                $tid, facts: [.value.waits | to_entries[] | [.key[:1], .value[]]] | sums,
                listed: [$listed[0].gaps[] | select(.tid == $tid and (.open_start or .open_end | not))
                    | [.state, 1, .duration_ns]] | sums
            }] | [length > 0, map(select(.facts != .listed))]' "$facts" >compared
        same "$facts $(cat compared)" "$facts [true,[]]"
    done
}

test_a_wait_under_io_schedule_is_for_io() {
    expect 0 gaps "$planted/disk-dat/trace.dat" --state D --name '^writer$' -n 1
    has out "in state D" "an interrupt (BLOCK) wakes it" "to wait for I/O (io_schedule)"
}

test_a_phones_blocked_reasons_name_the_caller() {
    expect 0 gaps "$CORPUS/../perf/public/android-systrace/trace.txt" --state D --min 1ns --json
    json 'any(.gaps[]; .blocked_in == "msleep" and .iowait == false)' true
}
