# shellcheck shell=bash
# The stacks of the reference corpus's perf.data files, against those that perf script printed.

delays=$CORPUS/../delays

# stack_differences SCRIPT FOLDED: prints each stack that the two have a different number of times.
# Only the names in the kernel and in the program count, since the corpus has no other binaries.
stack_differences() {
    zcat "$1" | awk '
        FILENAME == "-" && /^\t/ {
            name = $2
            sub(/\+0x[0-9a-f]+$/, "", name)
            if ($3 ~ /kallsyms|\.ko\)|\/opt\/demo\// && name != "[unknown]") known[name]; else elsewhere[name]
            frames = name (frames == "" ? "" : ";" frames)
        }
        FILENAME == "-" && /^$/ { surplus[frames] += frames != ""; frames = "" }
        FILENAME != "-" { surplus[substr($0, 1, length($0) - length($NF) - 1)] -= $NF }
        END {
            for (frames in surplus) {
                depth = split(frames, names, ";")
                stack = ""
                for (i = 1; i <= depth; i++)
                    stack = stack (names[i] in known && !(names[i] in elsewhere) ? names[i] : "?") ";"
                counts[stack] += surplus[frames]
            }
            for (stack in counts) if (counts[stack]) print counts[stack], stack
        }' - "$2"
}

# same_stacks CASE...
same_stacks() {
    local name
    for name; do
        expect 0 profile "$delays/$name/perf.data" --folded --kallsyms "$delays/kallsyms.gz"
        same "$name $(stack_differences "$delays/$name/script.txt.gz" out)" "$name "
    done
}

test_stacks_are_those_of_perf_script_with_build_ids_in_the_header_or_in_mappings() {
    same_stacks chain chain-zstd chain-libc
}

test_stacks_are_those_of_perf_script_in_kernel_modules_and_interrupts() {
    same_stacks disk disk-direct crowded inversion throttled
}

test_stacks_are_those_of_perf_script_for_two_builds_of_one_path() {
    same_stacks pair-before pair-after
    cp "$delays/pair-before/perf.data" .
    expect 0 profile perf.data --folded --symbols "$delays/pair-after"
    lacks out teller
    has err "has another build id"
}

test_the_waits_in_a_simpleperf_recording_have_stacks() {
    expect 0 profile "$CORPUS/../phones/simpleperf/offcpu.data" --off-cpu --json
    json '[.modules[] | select(.module == null)]' '[]'
    lacks err "No stack was recorded"
}
