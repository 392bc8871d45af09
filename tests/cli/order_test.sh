# shellcheck shell=bash
# `view` and `grep` by time, and the times in their JSON.

# What each record of `out` is, one a word.
lists() {
    same "$(jq -r "$1" out | paste -sd' ')" "$2"
}

two_writers="chunk 4
    thread 1 at 100 0 run 1 write at 200 0 run 6 write at 300 0 run 1 write at 400 0 exit
    thread 2 at 210 1 run 1 write at 290 1 at 500 1 run 1 write at 510 1 exit"

test_threads_are_merged_by_time_and_overlaps_are_marked() {
    mktrace t "$two_writers"
    expect 0 view t --order time --type write --json
    lists '"\(.tid):\(.offset_ns):\(.unordered)"' \
        "1:0:false 1:100000:false 2:110000:true 1:200000:false 2:400000:false"
    expect 0 grep write t --order time --at T1:i3 -n 3
    same "$(awk '{ print $1, $3 }' out | paste -sd,)" "+0.000100 19,+0.000110 ~,+0.000200 23"
    has err "~ marks 1 record that may have come before the line above"
    expect 0 view t --order time --type write --cpu 1 --from +300us --json
    lists .offset_ns 400000
}

test_an_old_file_is_merged_by_its_timestamps_and_not_by_its_buffers() {
    mktrace t "pack gzip version 1 thread 1 at 100 0 run 1 write turn 2 at 400 1 run 1 write
        turn 1 at 200 0 run 1 write turn 2 at 500 1 exit turn 1 at 300 0 exit"
    expect 0 view t --order time --type write --json
    lists '"\(.tid):\(.offset_ns)"' "1:0 1:100000 2:300000"
}

test_the_cores_of_a_replay_are_merged_like_its_recording() {
    mktrace t "$two_writers schedules" cores
    expect 0 view cores --order time --type write --json
    lists '"\(.stream):\(.offset_ns)"' "core0:0 core0:100000 core1:110000 core0:200000 core1:400000"
    expect 0 view cores --type write --json -n 1
    lists .offset_ns null
}

test_a_plain_view_has_the_time_without_a_scan() {
    mktrace t "$two_writers"
    expect 0 grep write t --json
    lists .offset_ns "0 100000 200000 110000 400000"
    expect 0 view t --at T1:i6 -n 1 --json
    lists .offset_ns 100000
}

test_a_capture_is_in_the_order_of_time_already() {
    expect 0 view samples/plain.perf.data --order time --json -n 40
    jq -c 'del(.unordered)' out >merged
    expect 0 view samples/plain.perf.data --json -n 40
    same "$(jq -c . out)" "$(cat merged)"
    same "$(jq -sc 'map(.offset_ns) | [.[0], . == sort, .[-1] > 0]' out)" "[0,true,true]"
}

test_many_threads_need_few_descriptors() {
    mktrace --large t 60 6000
    (
        ulimit -n 24
        expect 0 grep '^timestamp' t --order time --jobs 3
    )
    awk '{ print $NF }' out >stamps
    sort -nc stamps
    expect 0 grep '^timestamp' t
    same "$(awk '{ print $NF }' out | sort -n)" "$(cat stamps)"
}

test_a_list_keeps_its_header_in_the_order_of_time() {
    mktrace --runs runs.zip 12 1
    expect 0 view runs.zip --json
    jq -c '[.stream, .record]' out | sort >plain
    expect 0 view runs.zip --json --order time
    same "$(jq -c '[.stream, .record]' out | sort)" "$(cat plain)"
}
