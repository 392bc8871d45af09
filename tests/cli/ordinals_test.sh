# shellcheck shell=bash
# Ordinals after a chunk that is not what the file says of it.

# at_351 ARGUMENT...: the command's first record is instruction 351, as a view from the start has it.
at_351() {
    expect 0 "$@" --json
    same "$(head -1 out | jq -c '[.record, .instruction, .address]')" '[361,351,"0x115e"]'
}

test_a_jump_past_a_chunk_of_the_wrong_length_counts_like_a_view_from_the_start() {
    cp -R "$ROOT/tests/cases/chunk-wrong-length" trace
    expect 0 view trace --json
    same "$(jq -c 'select(.address == "0x115e") | [.record, .instruction]' out)" '[361,351]'
    for cache in --no-cache --cache-size=1G; do
        for jobs in 1 4; do
            at_351 view trace --at T812:i351 -n 1 "$cache" --jobs "$jobs"
            at_351 view trace --at T812:r361 -n 1 "$cache" --jobs "$jobs"
            at_351 grep ifetch trace --at T812:i351 "$cache" --jobs "$jobs"
            at_351 grep '0x115e$' trace "$cache" --jobs "$jobs"
        done
        expect 0 index trace
    done
}

test_an_excerpt_past_a_chunk_of_the_wrong_length_starts_at_its_instruction() {
    expect 0 cut "$ROOT/tests/cases/chunk-wrong-length" --from T812:i351 --to T812:i353 -o small
    expect 0 grep ifetch small --json
    same "$(jq -r .address out | xargs)" "0x115e 0x115f 0x1160"
}

test_a_far_jump_counts_chunks_whose_size_the_header_has_wrong() {
    mktrace trace "chunk 100000 thread 7 m 20 90000 at 10 0 run 1400000 exit"
    for cache in --no-cache --cache-size=1G --cache-size=1G; do
        expect 0 view trace --at T7:i1200001 -n 1 --json "$cache"
        json '[.instruction, .address]' "[1200001,\"$(printf 0x%x $((0x1000 + 1200000)))\"]"
    done
    refused "has only 1,400,000 instructions" view trace --at T7:i1400001 --no-cache
}

test_damaged_deflate_data_gives_one_result_whatever_the_heap_held() {
    expect 1 check "$ROOT/tests/cases/damaged-zip" --no-cache --json --jobs 1
    json '.findings | map([.check, .position])' '[["member-crc","T167:r1241"]]'
    mv out first
    for jobs in 1 2 3 8; do
        MALLOC_PERTURB_=$((jobs * 29)) expect 1 check "$ROOT/tests/cases/damaged-zip" --no-cache --json --jobs "$jobs"
        cmp first out
    done
}

test_chunks_after_a_limit_count_for_nothing_however_far_the_workers_came() {
    mktrace trace "chunk 10 thread 7 at 1 0 run 5 $(seq -f 'at 2 %g' 1 4100 | xargs) run 500 exit"
    for jobs in 1 4; do
        expect 0 info trace --json --no-cache --jobs "$jobs"
        json '[.damaged, .instructions, .counts.unique]' '[true,5,10]'
    done
}
