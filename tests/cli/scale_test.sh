# shellcheck shell=bash
# Sizes at which something could run out. `make bench` has the times and the memory.
# shellcheck source=tests/cli/captures.sh
. "$ROOT/tests/cli/captures.sh"

test_a_capture_of_many_threads_warns_only_if_they_do_not_fit_in_memory() {
    many_threads 60000 >trace.txt
    expect 0 info trace.txt --json --memory 32M --no-cache
    same "$(cat err)" ""
    json '[(.threads | length), .threads[59998].run_ns, .threads[59998].name]' '[60000,20000,"t59999"]'
    mv out roomy
    expect 0 info trace.txt --json --memory 16M --no-cache
    has err "more than --memory allows"
    cmp out roomy
}

test_thousands_of_threads_need_few_descriptors() {
    mktrace --large trace 2500 10 256
    ulimit -n 100
    for _ in scanned cached; do
        expect 0 info trace --json --jobs 64
        json '[(.threads | length), (.cpus | length), .damaged]' '[2500,256,false]'
    done
    expect 0 check trace --memory 16M
    has err "2,500 streams would take about 20M, so weft cannot keep to --memory"
}

test_a_jump_into_a_long_gzip_shard_starts_where_the_scan_has_been() {
    make_loop_trace trace 4
    expect 0 view trace --at T7:i15000000 -n 3 --json --no-cache
    mv out expected
    expect 0 index trace
    expect 0 view trace --at T7:i15000000 -n 3 --json
    cmp out expected
    json '.instruction' $'15000000\n15000001\n15000002'
}
