# shellcheck shell=bash
# What `weft diff` says has changed between two captures.

# shellcheck source=tests/cli/captures.sh
. "$ROOT/tests/cli/captures.sh"

# capture LENGTH THREAD...: LENGTH ms of threads, each given as
# NAME,CPU,COUNT,RUN,STATE,SLEEP[,START]. It runs COUNT times for RUN ms, and sleeps between them.
# Without a START, it is born at once and exits.
capture() {
    printf '%s\n' "${@:2}" | awk -F, -v end="$1" '
        function at(ms, cpu, tid, text) { printf "%.6f t-%d [%03d] d..2. %.6f: %s\n", 1 + ms / 1e3, tid, cpu, 1 + ms / 1e3, text }
        function change(ms, cpu, from, name, state, to, next_name) {
            at(ms, cpu, from, sprintf("sched_switch: prev_comm=%s prev_pid=%d prev_prio=120 prev_state=%s ==> next_comm=%s next_pid=%d next_prio=120", name, from, state, next_name, to))
        }
        BEGIN { at(0, 0, 0, "cpu_idle: state=1 cpu_id=0"); at(end, 0, 0, "cpu_idle: state=1 cpu_id=0") }
        {
            for (i = 0; i < $3; i++) {
                ms = (NF > 6 ? $7 : 0) + 0.02 + i * ($4 + $6)
                at(ms - 0.01, $2, 0, sprintf("%s: comm=%s pid=%d prio=120 target_cpu=%03d", i || NF > 6 ? "sched_waking" : "sched_wakeup_new", $1, NR, $2))
                change(ms, $2, 0, "swapper", "R", NR, $1)
                change(ms + $4, $2, NR, $1, i < $3 - 1 || NF > 6 ? $5 : "X", 0, "swapper")
            }
        }' | sort -n -s | cut -d ' ' -f 2- | sed -E 's/^t-([0-9]+)(.*prev_comm=([^ ]+))/\3-\1\2/; s/^t-0/<idle>-0/'
}

notable='[.changes[] | select(.notable) | [.name, .kind, .state, .a.ns, .b.ns]]'

test_the_wait_that_grew_leads_and_not_those_that_fill_the_time() {
    capture 104 app,0,3,1,D,50 main,1,2,1,S,102 ticker,2,11,0.1,S,10 daemon,3,1,1,S,0,90 >old.txt
    capture 204 app,0,3,1,D,100 main,1,2,1,S,202 ticker,2,21,0.1,S,10 daemon,3,2,1,S,190,5 >new.txt
    expect 1 diff old.txt new.txt --json
    json "$notable" '[["app","wait","D",100000000,200000000]]'
    json '.summary[0]' '"app waited 100 ms longer in state D (old: 100 ms, new: 200 ms)."'
    expect 1 diff new.txt old.txt
    same "$(sed -n 4p out)" "app waited 100 ms less in state D (new: 200 ms, old: 100 ms)."
    has out "Waiting by state" "p99 delay" "new and old: The capture has no stacks. Record with"
}

test_a_longer_sleep_alone_makes_captures_differ() {
    capture 200 app,0,4,1,S,20 >old.txt
    capture 200 app,0,4,1,S,40 >new.txt
    expect 1 diff old.txt new.txt --json
    json "[.equal, $notable]" '[false,[["app","wait","S",60000000,120000000]]]'
    expect 0 diff old.txt old.txt --json
    json '[(.summary[0] | startswith("Nothing stands out:")), ([.changes[].weight_ns] | unique)]' '[true,[0]]'
}

test_a_sleep_that_grows_with_the_capture_is_told_if_nothing_else_is() {
    capture 102 app,0,2,1,S,100 >old.txt
    capture 302 app,0,2,1,S,300 >new.txt
    answers diff old.txt new.txt
    has out "app slept 200 ms longer" "in proportion to the captures' lengths"
}

test_running_leads_and_not_the_sleep_that_makes_room_for_it() {
    capture 100 app,0,10,1,S,9,0 >old.txt
    capture 100 app,0,10,5,S,5,0 >new.txt
    expect 1 diff old.txt new.txt --json
    json "$notable" '[["app","running",null,10000000,50000000]]'
}

test_a_pool_is_one_group_with_its_cpus_and_percentiles() {
    capture 50 w-1,0,9,2,S,3,0 w-2,1,9,2,S,3,0 w-3,2,9,2,S,3,0 w-4,3,9,2,S,3,0 >old.txt
    capture 50 w-11,0,9,2,S,3,0 w-12,1,9,2,S,3,0 w-13,0,9,2,S,3,2.5 w-14,1,9,2,S,3,2.5 >new.txt
    expect 1 diff old.txt new.txt --json
    json '[.summary, [.groups[] | .name, (.b | .threads, .running_ns, .delays, .p99_delay_ns, [.cpus[].cpu])]]' \
        '[["w-* (4 threads) ran on cpus 0-3, and now only on cpus 0 and 1."],["w-*",4,72000000,36,10000,[0,1]]]'
}

test_names_that_differ_in_their_numbers_make_a_group() {
    capture 9 kworker/3:1-mm,0,1,1,S,0 pool-4-thread-7,1,1,1,S,0 Binder:612_2,2,1,1,S,0 cc1,3,1,1,S,0 >old.txt
    capture 9 kworker/0:12,0,1,1,S,0 pool-10-thread-,1,1,1,S,0 Binder:99_1A,2,1,1,S,0 cc1,3,1,1,S,0 >new.txt
    expect 1 diff old.txt new.txt --json
    json '[.groups[] | select(.a and .b) | .name] | sort' '["Binder:*_*","cc1","kworker/*:*","pool-*-thread-*"]'
}

test_loss_makes_a_change_doubtful_and_an_unknown_is_none() {
    capture 200 app,0,4,1,D,20 >old.txt
    capture 200 app,0,4,1,D,40 | sed '6a CPU:0 [LOST 12 EVENTS]' >lossy.txt
    expect 1 diff old.txt lossy.txt --json
    json '[.changes[0].doubtful, (.summary[0] | endswith("(doubtful)."))]' '[true,true]'
    grep -v sched_wak old.txt >no-wake-ups.txt
    expect 2 diff old.txt no-wake-ups.txt --json
    json "[$notable, ([.changes[].kind] | sort), .sides[1].p50_delay_ns]" '[[],["running","wait"],null]'
    has out "no-wake-ups: The capture has no wake-ups"
}

test_the_text_ranks_by_time_and_says_what_it_leaves_out() {
    local letter threads=() ms=20
    for letter in {a..l}; do threads+=("$letter,$((ms - 20)),2,1,D,$((ms++))"); done
    capture 99 tiny,20,2,0.1,D,0.1 >old.txt
    capture 99 tiny,20,2,0.1,D,0.5 "${threads[@]}" >new.txt
    expect 1 diff old.txt new.txt
    same "$(sed -n 4p out)" "Only in new: l waited 31.0 ms in state D."
    has out "and 2 more; -n COUNT" "and 3 more pairs"
    expect 1 diff old.txt new.txt --json
    json '[([.changes[].weight_ns] | . == (sort | reverse)), any(.changes[]; .notable and .name == "tiny")]' '[true,false]'
}

test_a_diff_of_captures_takes_a_scope() {
    capture 200 app,0,4,1,D,20 old,1,1,30,S,0 >old.txt
    capture 200 app,0,4,1,D,40 >new.txt
    expect 1 diff old.txt new.txt --name old --json
    json "[.scope.name, (.threads | length), $notable]" '["old",1,[["old","running",null,30000000,0]]]'
    expect 1 diff old.txt new.txt --cpu 0 --from +70ms --json
    json "$notable" '[["app","wait","D",0,52020000],["app","running",null,0,2000000]]'
    refused "no thread is in the scope" diff old.txt new.txt --name other
    refused "new.txt: there is no thread 2; --name" diff old.txt new.txt --thread 2
    refused "only for two kernel captures" diff samples/pool8 --cpu 0
}
