/* Sums one capture's runs and waits by group of threads, reading each table once and in order. */
#include "tally.h"

#include <stdlib.h>

#include "weft/analysis/distribution.h"
#include "weft/analysis/sites.h"
#include "weft/analysis/thread_totals.h"

enum {
    CACHE_SLOTS = 1024,
    ROWS_PER_UPDATE = 4096,
};

struct counter {
    const struct compared_capture *capture;
    const struct snapshot *snapshot;
    const struct workspace *workspace;
    enum side side;
    struct member *members;
    struct table *tallies, *delays;
    struct stacks *stacks; /* NULL unless sites are compared */
    struct stack_query query;

    /* The sums that are still being added to, and the sites of recent stacks. 0 is a free key. */
    struct {
        uint64_t key;
        struct tally tally;
    } sums[CACHE_SLOTS];
    struct {
        uint64_t key;
        struct amount site;
    } sites[CACHE_SLOTS];
};

void amount_add(struct amount *sum, const struct amount *amount)
{
    if (sum->count == 0) {
        sum->function = amount->function;
        sum->module = amount->module;
        sum->kernel_function = amount->kernel_function;
    } else if (sum->kernel_function &&
               (!amount->kernel_function ||
                strcmp(sum->kernel_function, amount->kernel_function) != 0)) {
        sum->kernel_function = NULL;
    }
    if (amount->longest_ns > sum->longest_ns) {
        sum->longest_ns = amount->longest_ns;
        sum->longest_wait = amount->longest_wait;
    }
    sum->ns = sat_add(sum->ns, amount->ns);
    sum->runnable_ns = sat_add(sum->runnable_ns, amount->runnable_ns);
    sum->count += amount->count;
    sum->is_partial |= amount->is_partial;
    sum->is_doubtful |= amount->is_doubtful;
}

struct interval compared_times(const struct compared_capture *capture)
{
    return (struct interval){ max_u64(capture->snapshot->start_time, capture->scope.times.first),
                              min_u64(capture->snapshot->end_time, capture->scope.times.last) };
}

static size_t slot_of(uint64_t key)
{
    return map_key_of_pair(key, 0) % CACHE_SLOTS;
}

static void add(struct counter *counter, struct tally tally)
{
    const uint64_t parts[] = { tally.kind,
                               tally.state,
                               (uint64_t)tally.cpu,
                               (uintptr_t)tally.amount.function,
                               (uintptr_t)tally.amount.module,
                               (uintptr_t)tally.amount.kernel_function };
    uint64_t key = 1 + (uint64_t)tally.group;
    for (size_t i = 0; i < LENGTH(parts); i++)
        key = map_key_of_pair(key, parts[i]);
    size_t slot = slot_of(key);
    if (counter->sums[slot].key == key) {
        amount_add(&counter->sums[slot].tally.amount, &tally.amount);
        return;
    }
    if (counter->sums[slot].key != 0)
        table_append(counter->tallies, &counter->sums[slot].tally);
    tally.side = counter->side;
    counter->sums[slot].key = key;
    counter->sums[slot].tally = tally;
}

/* Adds a tally to its group and to the totals. */
static void add_to_totals_too(struct counter *counter, struct tally tally)
{
    add(counter, tally);
    tally.group = ALL_THREADS;
    add(counter, tally);
}

static uint64_t ns_in_scope(const struct counter *counter, uint64_t start, uint64_t end)
{
    return clock_ns(&counter->snapshot->trace->clock,
                    scope_overlap(&counter->capture->scope, start, end));
}

/* Returns NULL for a thread that is not in the scope. */
static struct member *member_at(const struct counter *counter, int64_t tid, uint64_t time)
{
    const struct thread_ref *thread = snapshot_thread_at(counter->snapshot, tid, time);
    struct member *member =
        thread ? &counter->members[thread - counter->snapshot->threads.items] : NULL;
    return member && member->group != ALL_THREADS ? member : NULL;
}

static bool report_progress(void *context, unsigned percent)
{
    const struct counter *counter = context;
    const struct workspace *workspace = counter->workspace;
    return !workspace->on_progress ||
           workspace->on_progress(workspace->context, counter->snapshot->trace, percent);
}

static void count_run(struct counter *counter, const struct index_entry *entry)
{
    struct member *member = member_at(counter, entry->tid, entry->time);
    if (!member)
        return;
    member->has_exited |= (entry->flags & INDEX_ENTRY_THREAD_EXIT) != 0;
    if (entry->flags & INDEX_ENTRY_START_UNKNOWN ||
        !scope_has_times(&counter->capture->scope, entry->time, entry->end_time))
        return;
    struct amount amount = { .ns = ns_in_scope(counter, entry->time, entry->end_time), .count = 1 };
    add(counter, (struct tally){ member->group, .kind = TALLY_SEEN, .amount = amount });
    if (scope_has_cpu(&counter->capture->scope, entry->cpu))
        add_to_totals_too(counter, (struct tally){ member->group, .kind = TALLY_RUN,
                                                   .cpu = entry->cpu, .amount = amount });
}

/* Sets an amount's site to where a wait starts. Returns false if cancelled. */
static bool find_site(struct counter *counter, const struct wait *wait, struct amount *amount)
{
    if (!counter->stacks || wait->start_record == 0)
        return true;
    struct location start = wait_start(wait);
    struct call_stack stack = { 0 };
    bool is_found = stacks_at(counter->stacks, &counter->query, &start, &stack);
    uint64_t key = 1;
    for (size_t i = 0; i < stack.frames.count; i++) {
        const struct frame *frame = &stack.frames.items[i].frame;
        key = map_key_of_pair(map_key_of_pair(key, frame->address), (uintptr_t)frame->module);
        key = map_key_of_pair(key, (uintptr_t)frame->function);
    }
    size_t slot = slot_of(key);
    if (counter->sites[slot].key != key) {
        struct site site = site_of_stack(&stack);
        counter->sites[slot].key = key;
        counter->sites[slot].site =
            (struct amount){ .function = site.code.function,
                             .module = site.code.module ? module_name(site.code.module) : NULL,
                             .kernel_function = site.kernel_function };
    }
    if (!stack.is_stale)
        *amount = counter->sites[slot].site;
    call_stack_clear(&stack);
    return is_found;
}

static void count_delay(struct counter *counter, const struct wait *wait, uint64_t link,
                        uint32_t group)
{
    if (wait->ready_time >= wait->end_time || wait->doubts & DELAY_DOUBTS ||
        !scope_has_times(&counter->capture->scope, wait->ready_time, wait->end_time))
        return;
    uint64_t ns = ns_in_scope(counter, wait->ready_time, wait->end_time);
    struct amount amount = { ns, ns, 1, ns, link, .is_partial = !wait_has_delay(wait) };
    add_to_totals_too(counter, (struct tally){ group, .kind = TALLY_DELAY, .amount = amount });
    struct duration_sample sample = { .group = group, .ticks = wait_runnable_ticks(wait) };
    if (!wait_has_delay(wait))
        return;
    table_append(counter->delays, &sample);
    sample.group = ALL_THREADS;
    table_append(counter->delays, &sample);
}

/* Returns false if cancelled. */
static bool count_wait(struct counter *counter, const struct wait *wait, uint64_t link)
{
    const struct scope *scope = &counter->capture->scope;
    struct member *member = member_at(counter, wait->tid, wait->end_time);
    if (!member)
        return true;
    member->is_born |= (wait->flags & WAIT_NEW_THREAD) != 0;
    bool is_on_cpu = scope_has_cpu(scope, wait->cpu != NO_ID ? wait->cpu : wait->queue.cpu);
    if (is_on_cpu)
        count_delay(counter, wait, link, member->group);
    if (wait->flags & (WAIT_OPEN_START | WAIT_MISSING_SWITCH_IN) ||
        !scope_has_times(scope, wait->start_time, wait->end_time))
        return true;
    uint64_t ns = ns_in_scope(counter, wait->start_time, wait->end_time);
    /* An older kernel has no state I, so idle time must not count against the other's sleep. */
    if (wait->state != WAIT_STATE_IDLE)
        add(counter, (struct tally){ member->group, .kind = TALLY_SEEN, .amount.ns = ns });
    if (!is_on_cpu || wait->flags & WAIT_NEW_THREAD)
        return true;
    struct tally tally = { member->group, .kind = TALLY_WAIT, .state = wait->state };
    if (!find_site(counter, wait, &tally.amount))
        return false;
    tally.amount.ns = tally.amount.longest_ns = ns;
    tally.amount.runnable_ns = ns_in_scope(counter, wait->ready_time, wait->end_time);
    tally.amount.count = 1;
    tally.amount.longest_wait = link;
    tally.amount.is_partial = wait_is_open(wait);
    tally.amount.is_doubtful = wait->doubts != 0;
    add(counter, tally);
    return true;
}

static void count_life(struct counter *counter, uint64_t index)
{
    const struct member *member = &counter->members[index];
    struct thread thread = thread_at(counter->snapshot->threads.rows, index);
    struct interval times = compared_times(counter->capture);
    bool starts = (member->is_born || thread.is_workload) && thread.start_time >= times.first;
    bool ends = (member->has_exited || (thread.last_run_ns > 0 && thread.last_run_ns != UNKNOWN)) &&
                thread.end_time <= times.last;
    struct amount life = { .ns = ns_in_scope(counter, starts ? thread.start_time : times.first,
                                             ends ? thread.end_time : times.last),
                           .count = !starts || !ends };
    add(counter, (struct tally){ member->group, .kind = TALLY_LIFE, .amount = life });
}

static bool goes_on(const struct counter *counter, uint64_t row, uint64_t count)
{
    return (row + 1) % ROWS_PER_UPDATE != 0 || progress_report(counter->query.progress, row, count);
}

static bool count_all(struct counter *counter, bool counts_waits)
{
    const struct snapshot_stream *stream = &counter->snapshot->streams[0];
    uint64_t runs = stream->summary.entry_count;
    uint64_t waits = counts_waits ? snapshot_rows(counter->snapshot, 0, SCAN_WAITS).count : 0;
    for (uint64_t row = 0; row < runs; row++) {
        struct index_entry entry = index_entry_at(stream->entries, row);
        count_run(counter, &entry);
        if (!goes_on(counter, row, runs + waits))
            return false;
    }
    struct wait wait;
    for (uint64_t link = 1; link <= waits && snapshot_wait(counter->snapshot, link, &wait);
         link++) {
        if (!count_wait(counter, &wait, link) || !goes_on(counter, runs + link, runs + waits))
            return false;
    }
    for (uint64_t row = 0; row < table_count(counter->capture->threads); row++)
        count_life(counter, thread_totals_at(counter->capture->threads, row).index);
    for (size_t slot = 0; slot < CACHE_SLOTS; slot++) {
        if (counter->sums[slot].key != 0)
            table_append(counter->tallies, &counter->sums[slot].tally);
    }
    return true;
}

bool tally_capture(const struct capture_diff *diff, const struct compared_capture *capture,
                   enum side side, struct member *members, const struct workspace *workspace,
                   struct table *tallies, struct table *delays)
{
    const struct snapshot *snapshot = capture->snapshot;
    struct counter *counter = memory_zeroed(1, sizeof *counter);
    counter->capture = capture;
    counter->snapshot = snapshot;
    counter->workspace = workspace;
    counter->side = side;
    counter->members = members;
    counter->tallies = tallies;
    counter->delays = delays;
    counter->stacks = diff->compares_sites ? stacks_open(snapshot->trace, workspace) : NULL;
    counter->query = (struct stack_query){ readers_new(snapshot->trace, workspace->reader_bytes),
                                           snapshot,
                                           { report_progress, counter } };
    bool is_done = count_all(counter, !snapshot->totals.has_shifted_states);
    report_progress(counter, 100);
    readers_free(counter->query.readers);
    stacks_close(counter->stacks);
    free(counter);
    return is_done;
}
