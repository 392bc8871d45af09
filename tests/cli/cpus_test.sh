# shellcheck shell=bash
# A CPU_ID may be any number, and a trace may name any number of them.

# trace_on_cpus DIR N: two threads share N cpus with sparse ids, so no one shard has too many.
trace_on_cpus() {
    mktrace "$1" "thread 7 $(seq "$2" | awk '{ printf "at %d %d run 1 %s", $1, $1 * 3, $1 == 2000 ? "exit thread 8 " : "" }') exit"
}

test_cpus_past_the_limit_are_an_error_and_the_rest_stays_readable() {
    trace_on_cpus at-limit 4096
    expect 0 check at-limit
    trace_on_cpus past 4100
    expect 1 check past --json
    json '[.findings[] | [.check, .severity, .count, .cpu]]' '[["past-limit","error",4,12291]]'
    has out "more than 4,096 cpus, which is weft's limit"
    expect 0 info past --json
    json '[.damaged, .instructions, (.cpus | length)]' '[true,4100,4096]'
    has err "4,096 cpus"
    expect 0 view past --at T8:i2100 -n 1
    has out ifetch
}

test_perfetto_has_a_track_of_its_own_for_any_cpu() {
    mktrace trace "thread 7 at 1 3 run 1 at 2 0x7fffffffffffffff run 1 at 3 -1073741818 run 1 at 4 0x40000000 run 1 exit"
    expect 0 export trace --format perfetto
    json '[.traceEvents[] | select(.cat == "cpu").tid] | sort' '[1073741820,1073741821,1073741823,1073741828]'
}

test_a_tick_with_very_many_migrations_takes_no_quadratic_time() {
    mktrace seed "pack plain thread 7 at 100 0 i 11 ebfe at 100 1 pc 0x1000 i 11 ebfe at 100 0 pc 0x1000 i 11 ebfe"
    tail -c 72 seed/* >body
    for _ in $(seq 17); do cat body body >twice && mv twice body; done
    cat seed/* body >drmemtrace.app.7.trace
    expect 0 info drmemtrace.app.7.trace --json # which gives up after five minutes
    json '.threads[0].migrations' 262146
}
