# shellcheck shell=bash
# grep and the filters take short cuts, so they are held against a plain search of all records.

# agrees PATH JQ_CONDITION ARGUMENT...: with the records of `all` that meet the condition.
agrees() {
    local path=$1 condition=$2
    shift 2
    jq -c "select($condition)" all >wanted
    [ -s wanted ] || fail "no record meets $condition"
    expect 0 "$@" "$path" --json
    jq -c . out | cmp - wanted || fail "weft $* differs from $condition"
}

# finds_the_matches ARGUMENT...: the lines of `all` that `matches` numbers. For a long trace, since jq
# compiles a pattern anew for each record.
finds_the_matches() {
    awk -F: 'NR == FNR { wanted[$1]; next } FNR in wanted' matches all >wanted
    expect 0 "$@" --json
    cmp out wanted || fail "weft $* differs from a plain search"
}

test_grep_finds_what_a_plain_search_finds() {
    local trace=samples/late-thread pattern
    weft view $trace --json >all
    jq -r .text all >texts
    for pattern in 'cpu [13]$' 'futex|clone' '0x4017' '0x7f.*by pc' 'read 4 bytes' 'push +%rb[px]' \
        '\(untaken\)' 'target 0x4[01]' '^(?!ifetch|read|write)' '[^f]f8 by' 'write|syscall$' '9f?8\b'; do
        grep -niP -e "$pattern" texts >matches
        finds_the_matches grep "$pattern" $trace
    done
    grep -n 'PC 0x401' texts >matches
    finds_the_matches grep 'PC 0x401' $trace --jobs 1
    expect 1 grep Futex $trace
}

test_filters_pass_what_they_name() {
    local trace=samples/late-thread
    weft view $trace --json >all
    agrees $trace '.type == "write" and .tid == 193' view --type write --thread 193
    agrees $trace '.type == "ifetch" and (.address | test("^0x4017..$"))' view --type ifetch --pc 0x401700-0x4017ff
    agrees $trace '(.text | test("(@|PC) 0x4017..( |$)")) and .type != "marker"' view --pc 0x401700+0x100
    agrees $trace '(.type == "read" or .type == "write") and (.address | test("^0x4[a-f]....$"))' view --address 0x4a0000-0x4fffff
    expect 1 view $trace --address 0x10
    has err "no record matches"
}

test_filters_by_cpu_and_time_follow_the_markers() {
    mktrace trace "thread 7 at 100 0 run 3 at 200 1 run 4 at 300 0 run 5 exit thread 8 at 150 1 run 6 exit"
    expect 0 view trace --cpu 1 --type ifetch --json
    same "$(jq -sc 'group_by(.tid) | map(map(.instruction))' out)" '[[4,5,6,7],[1,2,3,4,5,6]]'
    expect 0 grep nop trace --from @200 --to @299 --json
    same "$(jq -sc 'map([.tid, .instruction])' out)" '[[7,4],[7,5],[7,6],[7,7]]'
}

test_a_capture_is_filtered_too() {
    weft view samples/plain.perf.data --json >all
    agrees samples/plain.perf.data '.cpu == 2 and .type == "switch"' view --cpu 2 --type switch
    agrees samples/plain.perf.data '.text | test("worker-[12]")' grep 'worker-[12]'
}

test_a_bad_or_runaway_pattern_or_filter_gets_a_message() {
    refused "missing closing parenthesis" grep '(' samples/pool8
    refused "too many steps" grep '^(.*.*)*\d\d\d[xy]{3}' samples/pool8
    refused "is not one of ifetch" view samples/pool8 --type load
    refused "--pc" view samples/pool8 --pc 0x20-0x10
}

test_records_show_disassembly_outcomes_and_names() {
    expect 0 view samples/pool8 --thread 165
    has out "test %rax, %rax" "jl 0x460f36 (untaken)" "jz 0x460f21 (taken)" "call %rdx (target 0x4129f0)" \
        "mov %rdi, 0x08(%rsp)" "system call 202  futex" "signal 10  SIGUSR1"
}

test_a_long_nop_has_one_operand() {
    mktrace trace "thread 7 at 100 0 i 10 0f1f00 exit"
    expect 0 grep nop trace --json
    json '.text | sub(".*nop"; "nop")' '"nop (%rax)"'
}

test_arm_code_is_disassembled() {
    mktrace a64 "type 0x208 thread 7 at 100 0 i 10 e10340f9 exit"
    expect 0 view a64
    has out "ldr x1, [sp]"
    mktrace a32 "narrow type 0x210 thread 7 at 100 0 i 10 0100a0e3 exit"
    expect 0 view a32
    has out "mov r0, #1"
}

test_functions_are_named_by_funclist() {
    mktrace trace "thread 7 at 100 0 run 1 m 4 1 run 1 m 4 5 run 1 exit"
    printf '\xef\xbb\xbf0,1,0x401000,app!first\r\n1,2,0x402000,noret,app!sec\033[2Jond\x07\r\n' >trace/funclist.log
    expect 0 grep function trace
    has out 'function 1  app!sec' 'ond\x07' "function 5"
    lacks out $'\033'
}

test_threads_with_other_code_at_one_address_are_each_judged_by_their_own() {
    mktrace trace "thread 7 at 1 0 i 10 90 exit thread 8 at 2 0 i 10 f4 exit thread 9 at 3 0 i 10 90 exit"
    expect 0 grep ifetch trace --json
    same "$(jq -r .text out | grep -o '0x[0-9a-f]*' | uniq | wc -l)" 1
    expect 0 grep hlt trace --jobs 1 --json
    json .tid 8
    expect 0 grep nop trace --jobs 1 --json
    same "$(jq .tid out | xargs)" "7 9"
}

test_grep_of_a_pin_trace_finds_what_a_plain_search_finds() {
    mkitrace 5000 >itrace
    awk 'BEGIN { for (i = 0; i < 3000; i++) printf "0x%x: %s 0x%x %s\n", 4198400 + i % 37, i % 3 ? "R" : "W", 8388608 + i * 24, i % 2 ? "" : 2 ^ (i % 9) " 0x0"; print "#eof" }' >pinatrace
    weft view itrace --json >all
    for pattern in '0x40[1-4].40$' 42f585 ifetch; do
        agrees itrace ".text | test(\"$pattern\")" grep "$pattern"
    done
    weft view pinatrace --json >all
    for pattern in 0x8000c0 '0f0 by' 'pc 0x401011' 'write.*0x8001' '256 bytes' '0x800018|0x401020'; do
        agrees pinatrace ".text | test(\"$pattern\")" grep "$pattern"
    done
}
