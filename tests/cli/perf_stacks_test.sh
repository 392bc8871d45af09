# shellcheck shell=bash
# Stacks and profiles of a perf.data: mappings, build ids, call chains and unwinding.

# program [SP RETURN]: builds `app`, whose functions _start, outer and inner are at the offsets 0x1000,
# 0x1100 and 0x1200 of the file. The last two take 16 bytes of stack, of which the upper 8 are the
# return address. The arguments are DWARF's numbers of registers, so any machine's rules can be made.
program() {
    local start=".cfi_startproc simple; .cfi_return_column ${2:-16}; .cfi_def_cfa ${1:-7}, 16" name rule
    echo '.text; .balign 4096; .globl _start' >code.s
    for name in _start outer inner; do
        [ $name = _start ] && rule="undefined ${2:-16}" || rule="offset ${2:-16}, -8"
        echo ".type $name, %function; $name: $start; .cfi_$rule; .skip 256; .cfi_endproc; .size $name, 256"
    done >>code.s
    echo '.set __inner, inner' >>code.s
    cc -nostdlib -static -Wl,--build-id=0x1111111111111111,-z,max-page-size=4096,-z,separate-code -o app code.s
}

# The last word of each sample that `view` has printed.
sampled() {
    awk '/sample @/ { print $NF }' out | xargs
}

names='[.frames[] | .function // .module]'

test_an_address_means_what_was_mapped_at_its_time() {
    # The records of cpu 1 come last in the file, as they may.
    mkperf chains chain user,0x5100,0x5900 at 10 mmap 7 0x5000 0x1000 0 /first fork 7 8 \
        at 30 sample 7 sample 8 at 50 sample 8 at 70 sample 8 at 90 sample 7 \
        cpu 1 at 20 mmap 7 0x5000 0x800 0x3000 /second at 40 exec 8 mmap 8 0x5800 0x800 0 //anon \
        at 60 fork 7 8 at 80 fork 9 7 >perf.data
    expect 0 view perf.data
    same "$(sampled)" 'second+0x3100 first+0x100 0x5100 second+0x3100 0x5100'
    expect 0 stack perf.data --at r1 --json
    json '[.complete, (.frames[] | .module, .offset)]' '[false,"second","0x3100","first","0x900"]'
    expect 0 stack perf.data --at r3 --json
    json "$names" '[null,"[anon]"]'
}

test_only_the_binary_that_ran_gives_names() {
    program
    local inode
    inode=0,0,$(stat -c %i app)
    mkperf chains chain user,0x401210 mmap2 1 0x400000 0x2000 0 "$PWD/app" 1111111111111111 \
        mmap2 2 0x400000 0x2000 0 "$PWD/app" 2222222222222222 mmap2 3 0x400000 0x2000 0 "$PWD/app" "$inode" \
        mmap2 4 0x400000 0x2000 0 "$PWD/app" "${inode}1" mmap 5 0x400000 0x2000 0 /gone/app \
        build-id 1111111111111111 /gone/app mmap 6 0x400000 0x2000 0 "$PWD/app" \
        at 1 sample 1 sample 2 sample 3 sample 4 sample 5 sample 6 >perf.data
    expect 0 view perf.data
    same "$(sampled)" 'inner+0x10 app+0x1210 inner+0x10 app+0x1210 inner+0x10 app+0x1210'
    expect 0 stack perf.data --at r2
    has err "has another build id" --symbols
    touch -d '1 hour ago' perf.data
    expect 0 view perf.data --at r1 -n 3
    same "$(sampled)" 'inner+0x10 app+0x1210 app+0x1210'
}

test_an_unknown_function_is_told_from_one_without_samples() {
    program
    mkperf chains chain user,0x401210,0x401110 mmap2 1 0x400000 0x2000 0 /app 1111111111111111 at 1 sample 1 >perf.data
    expect 0 view perf.data --function __inner
    same "$(sampled)" 'inner+0x10'
    expect 1 view perf.data --function outer
    has err 'there is a function "outer"' innermost
    expect 2 view perf.data --function otuer
    has err 'found no function "otuer"'
    rm app
    expect 1 view perf.data --function otuer
    has err "but weft lacks" "no names for app"
}

test_a_path_that_two_files_have_had_gets_no_build_id() {
    program
    mkperf chains chain user,0x401210 build-id 1111111111111111 /gone/app at 1 \
        mmap2 1 0x400000 0x2000 0 /gone/app 0,0,1 sample 1 mmap2 2 0x400000 0x2000 0 /gone/app 0,0,2 >perf.data
    expect 0 view perf.data
    same "$(sampled)" 'app+0x1210'
}

test_last_branch_records_replace_the_chain_of_user_mode() {
    program
    mkperf lbr mmap2 7 0x400000 0x2000 0 /app 1111111111111111 at 1 \
        chain user,0x401210,0xbad calls 0x401100,0x401000 sample 7 >perf.data
    expect 0 stack perf.data --at r1 --json
    json "$names" '["inner","outer","_start"]'
}

test_a_chain_goes_from_the_kernel_to_the_start_of_the_program() {
    program
    printf 'ffffffff81000%s\n' '000 T _text' '100 T handler' '200 T idle' '300 T entry' '400 T _etext' >kallsyms
    mkperf chains mmap 0 0xffffffff81000000 0x400 0xffffffff81000000 '[kernel.kallsyms]_text' \
        mmap2 7 0x400000 0x2000 0 /app 1111111111111111 at 1 ksymbol 0xffffffffc0000000 64 bpf_prog_1_filter \
        chain kernel,0xffffffffc0000008,0xffffffff81000110,0xffffffff81000300,user,0x401200,0x401200,0x401010 \
        sample 7 chain guest,0xffffffff81000110 sample 7 >perf.data
    expect 0 stack perf.data --at r1 --json --kallsyms kallsyms
    json "[.complete, $names, .frames[3].boundary]" \
        '[true,["bpf_prog_1_filter","handler","entry","inner","outer","_start"],"kernel"]'
    expect 0 stack perf.data --at r2 --json --kallsyms kallsyms
    json "$names" '[null]'
}

# T7 sleeps from 100 to 400 in a, T8 wakes it from b, and T7 sleeps again from 500 to 600 in c.
sleeps() {
    mkperf chains mmap 7 0xa000 16 0 /a mmap 8 0xb000 16 0 /b mmap 7 0xc000 16 0 /c \
        chain user,0xa000 at 100 switch 7 S 8 out 7 in 8 chain user,0xb000 at 300 waking 8 7 \
        chain '' at 400 switch 8 S 7 chain user,0xc000 at 500 switch 7 S 0 chain '' at 600 switch 0 R 7 \
        at 650 switch 7 R 8 at 700 switch 8 S 0
}

test_a_sleeping_thread_has_the_stack_of_its_switch_out() {
    sleeps >perf.data
    local case
    for case in r1:7:a r2:7:a r4:8:b T7@300:7:a T7@400:7:a T7@550:7:c; do
        expect 0 stack perf.data --at "${case%%:*}" --json
        json '"\(.tid):\(.frames[0].module)"' "\"${case#*:}\""
    done
    has err "T7 left its cpu with this stack, 50 ns earlier"
    expect 1 stack perf.data --at T8@450
    has err "No stack of T8 was recorded at or since its latest switch-out"
    expect 1 stack samples/plain.perf.data --at r9
    has err "No stack was recorded here" "perf record -g"
}

test_time_off_the_cpu_is_weighed_by_the_switch_out() {
    local weights='[.functions[] | [.function // .module, .self]] | sort'
    sleeps >perf.data
    expect 0 profile perf.data --off-cpu --json
    json "$weights" '[["[unknown]",250],["a",300],["c",100]]'
    has err "leaves out 2 waits" "No stack was recorded for 1 of 3 waits"
    expect 0 profile perf.data --off-cpu --json --thread 7 --from @350 --to @520
    json "$weights" '[["a",50],["c",20]]'
    mkperf chains mmap 7 0xa000 16 0 /a at 100 out 7 lost 3 at 200 in 7 chain user,0xa000 off-cpu 7 90 >totals.data
    expect 0 profile totals.data --off-cpu --json
    json "$weights" '[["a",90]]'
    has err "Events were lost"
}

test_a_profile_counts_one_event_and_says_which() {
    mkperf chains mmap 7 0xa000 16 0 /a mmap 7 0xb000 16 0 /b at 1 chain user,0xa000 sample 7 sample 7 \
        chain user,0xb000 fault 7 fault 7 fault 7 waking 7 8 >perf.data
    expect 0 profile perf.data --json
    json '[.unit, (.modules[] | .module, .self)]' '["samples","a",2]'
    has err "Only the samples of cpu-clock are counted. The capture also has 3 page-faults, 1 sched_waking."
    sleeps >perf.data
    expect 0 profile perf.data --json
    has err "2 sched_switch, 1 sched_waking" "does not show where the time went"
    expect 1 profile perf.data --thread 8 --from @400
    has err "Nothing was counted"
}

# unwinds MACHINE MASK STACK: the stack pointer and the pc are all the registers.
unwinds() {
    mkperf dwarf "$1" "$2" mmap2 7 0x400000 0x2000 0 /app 1111111111111111 \
        mmap2 8 0x400000 0x2000 0 /app 2222222222222222 at 1 registers 0x7000,0x401210 \
        stack "$3" chain kernel,0xffffffff81000000 sample 7 chain user,0x401210 sample 8 \
        stack "${3%,*,*}" sample 7 >perf.data
    expect 0 stack perf.data --at r1 --json
    json "[.complete, $names]" '[true,["[kernel]","inner","outer","_start"]]'
}

test_a_copied_stack_is_unwound_as_far_as_it_is_known() {
    program
    unwinds x86_64 0x180 0,0x401200,0,0x401010
    expect 0 stack perf.data --at r2 --json
    json "[.complete, $names]" '[false,["app"]]'
    has err "Unwinding stops at app+0x1210"
    expect 0 stack perf.data --at r3 --json
    json "[.complete, $names]" '[false,["inner","outer"]]'
    has err "Only 16 bytes of the stack were recorded"
}

test_stacks_of_other_machines_are_unwound() {
    program 4 8
    unwinds i686 0x180 0,0xffffffff00401200,0,0x401010
    program 31 30
    # The first return address is signed.
    unwinds aarch64 0x180000000 0,0x2a000000401200,0,0x401010
}
