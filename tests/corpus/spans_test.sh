# shellcheck shell=bash disable=SC2016 # The variables are jq's.
# Interrupts, idle states, spans and counters, against the facts of the corpus's delays.

# matches_facts CASE FILTER: the filter gives two equal values, of the latest output and of $facts.
matches_facts() {
    same "$1 $(jq -c --slurpfile all "$CORPUS/../delays/$1/facts.json" \
        "\$all[0] as \$facts | [$2] | if .[0] == .[1] and (.[0] | length) > 0 then true else . end" out)" "$1 true"
}

test_interrupts_and_idle_states_are_those_of_the_facts() {
    local file
    for file in "$CORPUS"/../delays/{*/*.dat*,markers/report.txt.gz,disk/script.txt.gz}; do
        expect 0 stats "$file" --json
        matches_facts "$(basename "$(dirname "$file")")" '
            ([(.cpus[] | [.cpu, "hardirq", .hardirq_count, .hardirq_ns], [.cpu, "softirq", .softirq_count, .softirq_ns]),
              (.cpu_interrupts[] | [.cpu, .category, .name, .count, .total_ns]),
              (.idle_states[] | [.cpu, .state, .count, .total_ns])] | sort),
            ([($facts.interrupts | to_entries[] | (.key | tonumber) as $cpu | .value | to_entries[] | .key as $kind | .value |
                [$cpu, $kind, .count, .ns], (.by_name | to_entries[] | [$cpu, $kind, .key] + .value)),
              ($facts.idle_states | to_entries[] | (.key | tonumber) as $cpu | .value | to_entries[] |
                [$cpu, (.key | tonumber), .value.count, .value.ns])] | sort)'
    done
}

test_spans_and_counters_are_those_of_the_facts() {
    local file
    for file in trace.dat report.txt.gz; do
        expect 0 export "$CORPUS/../delays/markers/$file" --format perfetto
        matches_facts markers '(.otherData.first_timestamp | tonumber) as $first | def ns: sub("\\."; "") | tonumber - $first;
            ([.traceEvents[] | select(.cat == "marker" or .cat == "counter") |
                [.name, (.ts * 1000 | round)] + if .dur then [.args.tid, (.dur * 1000 | round)] else [.args.value] end] | sort),
            ([($facts.spans[] | [.name, (.start | ns), .tid, .duration_ns]),
              ($facts.counters | to_entries[] | .key as $name | .value[] | [$name, (.[0] | ns), .[1]])] | sort)'
    done
}

test_the_late_frame_leads_to_its_wait() {
    local trace=$CORPUS/../delays/markers/trace.dat
    expect 0 stats "$trace" --json
    matches_facts markers '[.spans[1, 2] | [.name, .longest_ns, .longest_wait_ns]],
        [$facts.spans_around_wait[] | [.name, .duration_ns, $facts.wait.duration_ns]]'
}
