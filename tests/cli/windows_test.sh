# shellcheck shell=bash
# Runs with a directory for each tracing window, and conversions that did not finish.

healthy="thread 7 at 10 0 run 5 exit schedules"
goes_back="thread 7 at 900 0 run 2 at 500 0 run 3 exit schedules"

# make_run SCRIPT...: a converted window for each.
make_run() {
    local number=0 script
    mkdir -p run/trace
    for script; do
        mktrace "run/trace/window.000$((number++))" "$script"
    done
}

# make_raw DIRECTORY TID...
make_raw() {
    local directory=$1 tid
    shift
    mkdir -p "$directory"
    for tid; do
        printf '\7\0\0\0\0\0\0\xc4' >"$directory/drmemtrace.app.00000$tid.0.raw"
    done
}

test_check_judges_every_window_and_says_which() {
    make_run "$healthy" "thread 7 at 20 0 run 2 at 19 0 run 1 exit" "$goes_back"
    for path in run run/ run/trace; do
        expect 1 check "$path" --json
        json '.findings | map([.severity, .window, .position, .other_position])' \
            '[["error","window.0002","window.0002:T7:r10","window.0002:T7:r6"],["warning","window.0001","window.0001:T7:r10","window.0001:T7:r6"]]'
        json '[.path, .errors, .warnings]' '["run/trace",1,1]'
        json '.windows | map([.path, .errors, .warnings, .records])' \
            '[["run/trace/window.0000",0,0,13],["run/trace/window.0001",0,1,13],["run/trace/window.0002",1,0,15]]'
        json '.skipped | map(select(.check == "cpu-entry" or .check == "has-icount") | .window)' '[null,"window.0001"]'
    done
    expect 1 check run -n 1 --show-skipped
    has out "error time-order  at window.0002:T7:r10" " in window.0001: no such schedule file" \
        "run/trace: 1 error, 1 warning in 41 records of 3 windows"
    lacks out "warning time-order"
    expect 0 check run --skip time-order
    expect 0 check run/trace/window.0000 --json
    json '[.findings, .windows]' '[[],[]]'
    expect 1 check "$ROOT/tests/cases/broken-second-window" --json
    json '[.errors, .findings[0].position]' '[3,"window.0001:T143:r2219"]'
}

test_a_position_leads_to_its_window() {
    make_run "$healthy" "$goes_back"
    for path in run run/trace run/trace/window.0000 run/trace/window.0001/; do
        expect 0 view "$path" --at window.0001:T7:r10 -n 1 --json
        json .text '"timestamp 500"'
    done
    expect 0 grep timestamp run --at window.0001:T7:r7 --json
    json .record 10
    expect 0 cut run --from window.0001:T7:i1 --to window.0001:T7:i2 -o small
    expect 0 grep "timestamp 900" small
    refused "has no converted window.0007" view run --at window.0007:T7:r1
    refused "opens one window" cut run --from window.0000:T7:i1 --to window.0001:T7:i2 -o other
}

test_a_command_that_opens_one_window_of_a_run_says_so() {
    make_run "$healthy" "$goes_back"
    for command in info view sched gaps index "export --format=csv"; do
        read -ra words <<<"$command"
        expect 0 "${words[@]}" run
        has err "this is only window.0000, the first of 2 windows"
        expect 0 "${words[@]}" run/trace/window.0000
        same "$(cat err)" ""
    done
    expect 0 info run --json
    json '[.window, .windows]' '["window.0000",2]'
}

test_a_window_that_does_not_open_is_an_error_and_the_others_are_checked() {
    make_run "$healthy" "$healthy" "$goes_back"
    echo broken | tee run/trace/window.0000/*.trace.zip >/dev/null
    rm run/trace/window.0001/*
    expect 1 check run --json
    json '.findings | map([.check, .window])' \
        '[["unreadable-file","window.0000"],["unreadable-file","window.0001"],["time-order","window.0002"]]'
    json '.windows | map(.records)' '[null,null,15]'
}

test_windows_that_were_never_converted_are_a_warning_with_a_command() {
    make_run "$healthy"
    for number in 0 1 2; do
        make_raw "run/raw/window.000$number" 7
    done
    # The recorder may leave a last window with no thread, and the converter one with no shard.
    mkdir run/raw/window.0003 run/trace/window.000{2,3}
    touch run/trace/window.000{2,3}/cpu_schedule.bin.zip
    mv run "my run"
    expect 1 check "my run" --fail-on warning --json
    json '.findings | map([.check, .severity])' '[["missing-window","warning"]]'
    has out "2 of the 4 windows in my run/raw were never converted, the first being window.0001"
    # shellcheck disable=SC2317 # The command calls it.
    drrun() { echo "$*"; }
    same "$(eval "$(jq -r '.findings[0].message | sub(".*run: "; "")' out)" | sed -n 2p)" \
        "-t drmemtrace -indir my run/raw/window.0001 -tool basic_counts"
    refused "-indir 'my run/raw/window.0001' -tool" info "my run/raw/window.0001"
    expect 0 check "my run/raw/window.0000" --fail-on warning
    # DynamoRIO needs a slash before "raw".
    (cd "my run" && expect 0 check . && has out "for w in ./raw/window.*; do")
    rm -r "my run/trace"
    refused "for w in 'my run/raw'/window.*; do" check "my run"
}

test_a_window_that_is_gone_is_a_warning() {
    make_run "$healthy" "$healthy" "$healthy"
    expect 0 check run --fail-on note
    rm -r run/trace/window.0001
    expect 1 check run --fail-on warning
    has out "warning missing-window" "lacks 1 window, from window.0001"
    expect 0 check run --fail-on warning --skip missing-window
}

test_a_failed_conversion_is_named_as_the_cause() {
    cp -R "$ROOT/tests/cases/conversion-failed" run
    refused "run/trace: its conversion failed" check run
    has err "run/raw has 5 threads" "there are 2, such as drmemtrace.locks.17137.5206.raw.lz4" \
        "Move run/trace away" "run: drrun -t drmemtrace -indir run -tool basic_counts"
    rm -r run/raw
    refused "its conversion failed" info run
}

test_a_conversion_that_stopped_half_way_does_not_pass() {
    mkdir run
    make_raw run/raw 7 8
    for packing in zip gzip; do
        rm -rf run/trace
        mktrace run/trace "pack $packing thread 7 at 10 0 run 5 exit thread 8 at 20 0 run 5 exit"
        expect 0 check run --fail-on note
        rm run/trace/*8.0.trace*
        expect 1 check run --json
        json '.findings | map(.check)' '["failed-conversion"]'
        has out "run/raw has 2 threads, and 1 of them has a shard"
        expect 0 info run --json
        json .damaged true
    done
}

test_a_shard_that_was_deleted_after_the_conversion_is_no_failed_conversion() {
    mkdir run
    make_raw run/raw 7 8
    mktrace run/trace "thread 7 at 10 0 run 5 exit thread 8 at 20 0 run 5 exit schedules"
    rm run/trace/*8.0.trace*
    expect 1 check run --json
    json '.findings | map(.check)' '["missing-shard"]'
}

test_a_diff_of_a_runs_first_window_is_not_equal() {
    make_run "$healthy" "$healthy"
    expect 2 diff run --json
    json '[.equal, .damaged, .compared_percent]' '[null,false,null]'
    has out "the run's other windows were not compared" "5 instructions of the first window"
    has err "this is only window.0000"
    expect 0 diff run/trace/window.0000 --json
    json .equal true
}
