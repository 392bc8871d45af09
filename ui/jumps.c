#include "jumps.h"

#include <inttypes.h>

#include "cursor.h"

void jump_to_finding(struct explorer *explorer, size_t index)
{
    const struct check_results *report = &explorer->analysis->results;
    const struct finding *finding = &report->findings.items[index];
    cursor_go(explorer, finding->location);
    explorer->scrolls[MODE_EXPLORE][SLOT_VERDICTS].selected = index;

    struct str64 lead = str64_printf("note");
    if (finding->severity != SEVERITY_NOTE) {
        explorer->violation = index;
        lead = str64_printf("▲ %zu/%zu%s", index + 1, report_violations(report),
                            explorer->snapshot->complete ? "" : " provisional");
    }
    struct str512 text = str512_printf("%s", finding->message);
    str512_append(&text, "%s", finding_folded_text(finding, " ").text);
    if (finding->other.stream != NO_STREAM && finding->count > 1)
        str512_append(&text, " (o goes to the record to compare)");
    status_show(explorer, severity_role(finding->severity), lead.text, text);
}

void jump_by_violation(struct explorer *explorer, int step)
{
    size_t count = report_violations(&explorer->analysis->results);
    bool is_first = explorer->violation >= count;
    if (count > 0) {
        size_t before_first = step > 0 ? count - 1 : 0;
        size_t from = is_first ? before_first : explorer->violation;
        jump_to_finding(explorer, (from + count + (size_t)step) % count);

    } else if (explorer->traits.how_to_check) {
        status_note(explorer, "%s", explorer->traits.how_to_check);
    } else if (explorer->snapshot->complete && explorer->trace->window_count > 1) {
        status_note(explorer,
                    "No violation in this window. } and { open the others, and weft check "
                    "of the run judges all.");
    } else if (explorer->snapshot->complete) {
        status_show(explorer, ROLE_GOOD, "",
                    str512_printf("No violation: every check that applies has passed."));
    } else {
        status_note(explorer,
                    "No violation so far. The cursor will go to the first once all is checked.");
    }
    if (is_first && !explorer->snapshot->complete)
        explorer->pending_jump = PENDING_FIRST_VIOLATION;
}

void jump_to_other_location(struct explorer *explorer)
{
    const struct findings *findings = &explorer->analysis->results.findings;
    size_t index = (size_t)explorer->scrolls[MODE_EXPLORE][SLOT_VERDICTS].selected;
    if (index >= findings->count || findings->items[index].other.stream == NO_STREAM) {
        status_note(explorer, "The selected finding names no other record.");
    } else if (cursor_is_at(explorer, &findings->items[index].other)) {
        jump_to_finding(explorer, index);
    } else {
        cursor_go(explorer, findings->items[index].other);
        status_show(explorer, ROLE_NOTE, "compare",
                    str512_printf("%s", findings->items[index].message));
    }
}

void jump_to_divergence(struct explorer *explorer, uint64_t index)
{
    const struct diff *diff = explorer->diff;
    struct divergence stop = divergence_at(diff->groups, index);
    cursor_go(explorer, stop.location);
    explorer->scrolls[MODE_DIFF][SLOT_EVENTS].selected = index;

    enum side side = stop.kind == DIVERGENCE_MISSING ? SIDE_A : SIDE_B;
    explorer->cursor.side = stop.kind == DIVERGENCE_FOREIGN_MARKER ? stop.side : side;
    explorer->cursor.lane = stop.cpus[explorer->cursor.side];
    uint64_t run = diff_aligned_row(explorer->diff_result->alignment, explorer->cursor.lane,
                                    stop.tid, stop.instruction);
    if (run != UNKNOWN)
        explorer->scrolls[MODE_DIFF][SLOT_MARKERS].selected = run;
    struct str512 text = divergence_message(diff, &stop);
    if (stop.count > 1)
        str512_append(&text, " (%s; the first of %s)", cause_id(stop.cause),
                      text_count(stop.count).text);
    else
        str512_append(&text, " (%s)", cause_id(stop.cause));
    status_show(explorer, ROLE_ERROR,
                str64_printf("▲ %" PRIu64 "/%" PRIu64, index + 1, diff->group_count).text, text);
}

void jump_by_divergence(struct explorer *explorer, int step)
{
    const struct diff *diff = explorer->diff;
    uint64_t count = diff ? diff->group_count : 0;
    if (shows_pairs(explorer)) {
        status_note(explorer, "Different runs have no instructions to line up.");
        return;
    }
    if (!diff) {
        status_note(explorer, "The comparison is not ready yet.");
        return;
    }
    if (count == 0) {
        status_show(explorer, diff_equality(diff) == EQUALITY_EQUAL ? ROLE_GOOD : ROLE_WARNING, "",
                    diff_equality_text(diff));
        return;
    }
    /* From the selected one if the cursor is still on it, else from the cursor's time. */
    uint64_t from = explorer->scrolls[MODE_DIFF][SLOT_EVENTS].selected;
    struct divergence selected = divergence_at(diff->groups, from);
    if (selected.location.stream != NO_STREAM && !cursor_is_at(explorer, &selected.location))
        from = diff_first_group_from(diff, explorer->cursor.time) - (step > 0);
    uint64_t next = from + (uint64_t)step;
    if (next < count)
        jump_to_divergence(explorer, next);
    else
        status_note(explorer, "No %s divergence.", step > 0 ? "later" : "earlier");
}

void jump_by_migration(struct explorer *explorer, int step)
{
    const struct snapshot *snapshot = explorer->snapshot;
    const struct thread *thread = cursor_thread(explorer);
    uint64_t row = explorer->cursor.entry;
    if (!thread || row == UNKNOWN) {
        status_note(explorer, "The cursor is not on a thread that has been read.");
        return;
    }
    /* From inside an index entry, the migration that began it is the previous one. */
    struct index_entry entry = index_entry_at(snapshot->entries, row);
    row += step < 0 && explorer->cursor.location.record > index_entry_location(&entry).record;
    bool has_any = thread->migrations > 0 && thread->migrations != UNKNOWN;
    for (row += (uint64_t)step; has_any && row > thread->first && row < thread->end;
         row += (uint64_t)step) {
        entry = index_entry_at(snapshot->entries, row);
        if (!(entry.flags & INDEX_ENTRY_MIGRATION))
            continue;
        struct index_entry before = index_entry_at(snapshot->entries, row - 1);
        cursor_go_to_entry(explorer, row);
        struct str512 text =
            str512_printf("%s moves from cpu %s to cpu %s",
                          snapshot_thread_name(snapshot, thread->tid, thread->start_time).text,
                          trace_cpu_name(snapshot_cpu_of(snapshot, &before)).text,
                          trace_cpu_name(snapshot_cpu_of(snapshot, &entry)).text);
        uint64_t start = snapshot_start_of(snapshot, row);
        if (start != UNKNOWN)
            str512_append(&text, " after instruction %s", text_count(start).text);
        str512_append(&text, ".");
        status_show(explorer, ROLE_TEXT, "", text);
        return;
    }
    status_note(explorer, "%s has no %s migration%s.", text_thread(thread->tid).text,
                step > 0 ? "later" : "earlier", thread->done ? "" : " so far");
}

void jump_to_waker(struct explorer *explorer)
{
    struct index_entry run = { 0 };
    if (explorer->traits.has_delays && explorer->cursor.entry != UNKNOWN)
        run = index_entry_at(explorer->snapshot->entries, explorer->cursor.entry);
    if (run.records_since_ready == 0) {
        status_note(explorer, "%s", explorer->traits.without_wakers);
        return;
    }
    struct location location = location_nowhere();
    location.stream = run.stream;
    location.record = run.record - run.records_since_ready;
    cursor_go(explorer, location);
    status_show(explorer, ROLE_TEXT, "",
                str512_printf("Here %s becomes ready for its run from %s.",
                              snapshot_thread_name(explorer->snapshot, run.tid, run.time).text,
                              snapshot_time_text(explorer->snapshot, run.time).text));
}
