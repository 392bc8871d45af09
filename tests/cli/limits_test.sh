# shellcheck shell=bash
# Each limit, bombs, and headers that promise too much: all under a cap on memory and cpu time.

ulimit -t 100
# A sanitizer reserves terabytes, and has a cap of its own.
if (ulimit -d 300000 && weft --version) >/dev/null 2>&1; then ulimit -d 300000; fi
export ASAN_OPTIONS=$ASAN_OPTIONS:max_allocation_size_mb=200 TSAN_OPTIONS=$TSAN_OPTIONS:max_allocation_size_mb=200

# bytes AWK_STATEMENTS: in which le(NUMBER, SIZE) writes a little-endian number.
bytes() {
    awk 'function le(n, size) { for (; size > 0; size--) { printf "%02X", n % 256; n = int(n / 256) } }
        BEGIN { '"$1"' }' | basenc --base16 -d
}

# overwrite FILE OFFSET AWK_STATEMENTS
overwrite() {
    bytes "$3" | dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

# bomb HEAD CHARACTER: zstd that unpacks to the file HEAD, and then to a terabyte of the character.
bomb() {
    if [ ! -e "frames$2" ]; then
        head -c 16M /dev/zero | tr '\0' "$2" | zstd | perl -0777 -pe '$_ x= 65536' >"frames$2"
    fi
    zstd <"$1" | cat - "frames$2"
}

# stops_at PATH TEXT: `check` fails for that alone, and `info` gives what came before.
stops_at() {
    expect 1 check "$1" --json --jobs 2
    jq -r '.findings[] | select(.check == "past-limit").message' out >message
    has message "$2, which is weft's limit"
    expect 0 info "$1" --json --jobs 2
    has err "$2"
    json .damaged true
}

switches='function switch_to(tid, cpu, n) {
    printf "t-%d [%03d] 1.%06d: sched_switch: t:%d [120] S ==> t:%d [120]\n", tid, cpu, n, tid, tid + 1 }'

test_too_many_shards() {
    mktrace one "pack plain thread 7 at 1 0 run 1 exit"
    mkdir trace
    # Links are far cheaper than files. A file may have only 65,000 of them.
    tee shard0 shard1 shard2 <one/* >shard3
    perl -e 'link "shard" . $_ % 4, "trace/drmemtrace.app.$_.trace" or die $! for 0 .. 100000'
    refused "trace: it has more than 100,000 shards, which is weft's limit" info trace
}

test_too_many_threads_or_cpus_in_a_shard() {
    mktrace head "pack plain version 2 thread 7 at 1 0 run 1"
    { cat head/* && bytes 'for (i = 8; i < 100020; i++) { le(22, 4); le(i, 8) }'; } >threads
    stops_at threads "more than 100,000 threads"
    { cat head/* && bytes 'for (i = 1; i < 5000; i++) { le(28, 2); le(3, 2); le(i * 4096, 8) }'; } >cpus
    stops_at cpus "more than 4,096 cpus"
    json '.cpus | length' 4096
}

test_too_many_threads_or_cpus_in_a_capture() {
    awk "$switches"' BEGIN { for (i = 1; i < 100100; i++) switch_to(i, 0, i) }' >threads
    stops_at threads "more than 100,000 threads"
    awk "$switches"' BEGIN { for (i = 0; i < 4096; i++) switch_to(i + 1, i * 1000, i) }' >cpus
    expect 0 info cpus --json
    json '[.damaged, (.cpus | length)]' '[false,4096]'
    awk "$switches"' BEGIN { switch_to(9000, 5, 9000) }' >>cpus
    stops_at cpus "more than 4,096 cpus"
}

test_too_many_threads_or_cpus_in_a_schedule_or_a_log() {
    bytes 'for (i = 1; i < 5000; i++) { le(7, 8); le(13300000000000000 + i * 16, 8); le(i, 8); le(i, 8) }' >serial
    stops_at serial "more than 4,096 cpus"
    seq 5000 | sed 's/.*/Output #& saw CPU_ID marker: 1/' >log
    stops_at log "more than 4,096 cpus"
    seq 100001 | sed 's/.*/Core # 0 @ 1 refs, 0 instrs: input 0 @ 1 refs, 0 instrs, time & == thread &/' >log
    stops_at log "more than 100,000 threads"
    has err "in line 100,001"
}

test_a_line_may_have_a_mebibyte_and_no_more() {
    line() { head -c "$1" /dev/zero | tr '\0' x && echo; }
    { mkitrace 200 | head -n 200 && line 1048576 && mkitrace 3; } >long
    expect 0 info long --json
    json '[.instructions, .damaged]' '[203,false]'
    { mkitrace 200 | head -n 200 && line 1048577 && mkitrace 3; } >longer
    stops_at longer "longer than 1 MiB"
    json .instructions 200
    has err "after line 200"
    { echo hello && line 1048577; } >text
    refused "text, line 2: a line is longer than 1 MiB, which is weft's limit" info text
}

test_a_bomb_is_refused_alone_and_ends_any_format() {
    : >nothing
    bomb nothing '\0' >zeros
    refused "zeros: not a trace" info zeros
    bomb nothing x >letters
    refused "longer than 1 MiB" info letters
    bomb nothing '\n' >blanks
    refused "blanks: not a trace" info blanks

    mktrace trace "pack plain thread 7 at 1 0 run 5"
    gzip -dc samples/pool8/trace/serial_schedule.bin.gz >serial
    mkitrace 200 >itrace
    for case in "$(echo trace/*):is not valid records" "serial:turns into zeros" "itrace:longer than 1 MiB" \
        "$ROOT/tests/fuzz/seeds/ftrace.capture:longer than 1 MiB" "$ROOT/tests/fuzz/seeds/verbose.log:longer than 1 MiB" \
        "samples/puzzles/tenfold/stat-user.txt:longer than 1 MiB"; do
        bomb "${case%%:*}" '\0' >packed
        expect 1 check packed
        has out "${case#*:}"
    done
    bomb samples/puzzles/tenfold/stat-user.txt '\n' >packed
    refused "a report of at most 32 MiB" info packed
}

test_a_packing_that_asks_for_too_much_memory() {
    mktrace trace "pack plain thread 7 at 1 0 run 5 exit"
    cat trace/* | zstd >packed
    overwrite packed 5 'le(21 * 8, 1)' # a window of 2^(10 + 21) bytes
    refused "above weft's limit of 128 MiB" info packed
}

test_a_zip_that_claims_billions_of_members_or_bytes() {
    mktrace trace "chunk 10 thread 7 at 1 0 run 50 exit"
    cat trace/* >members
    size=$(stat -c %s members)
    start=$(od -An -tu4 -j $((size - 6)) -N4 members)
    cp members sizes
    overwrite sizes $((start + 20)) 'le(4000000000, 4); le(4000000000, 4)'
    truncate -s -22 members
    bytes "le(101075792, 4); le(44, 8); le(45, 4); le(0, 8); le(5000000000, 8); le(5000000000, 8)
        le($size - 22 - $start, 8); le($start, 8); le(117853008, 4); le(0, 4); le($size - 22, 8); le(1, 4)
        le(101010256, 4); le(0, 4); le(4294967295, 4); le(4294967295, 4); le(4294967295, 4); le(0, 2)" >>members
    for zip in members sizes; do
        expect 0 info $zip --json
        json .instructions 50
        has err "the zip's directory is damaged"
    done
}

test_a_perf_data_that_claims_billions_of_events_or_bytes() {
    events=$(weft info samples/plain.perf.data --json | jq .records)
    for offset in 16 32 48; do
        cat samples/plain.perf.data >claims.$offset
        overwrite claims.$offset $offset 'le(2^50, 8)'
    done
    refused "the table of events that the header names" info claims.16
    expect 1 check claims.32
    has out "the table of events that the header names"
    expect 0 info claims.48 --json
    json "[.damaged, .records >= $events]" '[true,true]'
}

test_a_report_with_too_many_columns() {
    { printf 'Function,CPU Time' && seq -f ',CPU Time:%g' 20000 | tr -d '\n' && echo; } >wide.csv
    refused "of 10,000 columns" info wide.csv
}
