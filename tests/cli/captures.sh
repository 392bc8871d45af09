# shellcheck shell=bash
# Writes scheduler events as ftrace prints them. Thread N is called tN.

# line TIME CPU TID EVENT BODY. FLAGS replaces the column of flags, and an empty one leaves it out.
line() {
    printf '%16s-%-7d [%03d] %s %s: %s: %s\n' "t$3" "$3" "$2" "${FLAGS-d..2.}" "$1" "$4" "$5"
}

# switch TIME CPU OUT STATE IN
switch() {
    line "$1" "$2" "$3" sched_switch \
        "prev_comm=t$3 prev_pid=$3 prev_prio=120 prev_state=$4 ==> next_comm=t$5 next_pid=$5 next_prio=120"
}

# wake TIME CPU WAKER WOKEN [TARGET_CPU [EVENT]]
wake() {
    line "$1" "$2" "$3" "${6:-sched_waking}" "comm=t$4 pid=$4 prio=120 target_cpu=00${5:-0}"
}

# migrate TIME CPU TID MOVED FROM TO
migrate() {
    line "$1" "$2" "$3" sched_migrate_task "comm=t$4 pid=$4 prio=120 orig_cpu=$5 dest_cpu=$6"
}

# T7 sleeps, is woken by T9, waits while T8 holds the cpu, is preempted and moves to cpu 1.
story() {
    switch 1.000000 0 0 R 7
    switch 1.000001 1 0 R 9
    switch 1.001000 0 7 S 8
    wake 1.003000 1 9 7
    switch 1.007000 0 8 S 7
    switch 1.015000 0 7 R+ 0
    switch 1.016000 1 9 S 7
    switch 1.032000 1 7 S 0
}

# delays COUNT: T7 and T8 preempt each other. Delay N lasts N us and ends at record N + 1.
delays() {
    awk -v count="$1" 'BEGIN {
        for (i = 0; i <= count; i++) {
            time += i
            printf "t%d-%d [000] d..2. %d.%06d: sched_switch: prev_comm=t%d prev_pid=%d prev_prio=120 prev_state=R ==> next_comm=t%d next_pid=%d next_prio=120\n",
                7 + i % 2, 7 + i % 2, 1 + time / 1e6, time % 1e6, 7 + i % 2, 7 + i % 2, 8 - i % 2, 8 - i % 2
        }
    }'
}

# many_threads COUNT: each preempts the one before, twice.
many_threads() {
    awk -v count="$1" 'BEGIN {
        for (i = 0; i < 2 * count; i++)
            printf "t-%d [000] d..2. %d.%06d: sched_switch: prev_comm=t%d prev_pid=%d prev_prio=120 prev_state=R ==> next_comm=t%d next_pid=%d next_prio=120\n",
                1 + i % count, 1 + i / 1e5, i * 10 % 1e6, 1 + i % count, 1 + i % count, 1 + (i + 1) % count, 1 + (i + 1) % count
    }'
}

# many_cpus CPUS THREADS EVENTS: an event every 2 us. The load differs from cpu to cpu, and every
# 16th is nearly always busy. Each thread keeps to one cpu.
many_cpus() {
    awk -v cpus="$1" -v threads="$2" -v events="$3" '
        function random(n) { seed = (seed * 16807 + 1) % 2147483647; return seed % n }
        function emit(event) {
            printf "t%d-%d [%03d] d..2. %d.%06d: %s\n", on[cpu], on[cpu], cpu, 1 + i / 5e5, i * 2 % 1e6, event
        }
        function switch_to(tid) {
            emit(sprintf("sched_switch: prev_comm=t%d prev_pid=%d prev_prio=120 prev_state=%s ==> next_comm=t%d next_pid=%d next_prio=120",
                on[cpu], on[cpu], on[cpu] ? "S" : "R", tid, tid))
            on[cpu] = tid
        }
        BEGIN {
            while (i < events) {
                cpu = random(cpus)
                load = cpu % 16 == 5 ? 97 : cpu < cpus / 4 ? 50 : 10
                tid = 1000 + cpu + cpus * random(int((threads - cpu + cpus - 1) / cpus))
                if (queued[cpu]) {
                    switch_to(queued[cpu])
                    queued[cpu] = 0
                } else if (random(100) >= load) {
                    if (!on[cpu]) continue
                    switch_to(0)
                } else if (tid != on[cpu]) {
                    emit(sprintf("sched_waking: comm=t%d pid=%d prio=120 target_cpu=%03d", tid, tid, cpu))
                    if (on[cpu]) queued[cpu] = tid
                    else switch_to(tid)
                }
                i++
            }
        }'
}

found() {
    json '[.findings[] | "\(.severity) \(.check)"]' "$1"
}
