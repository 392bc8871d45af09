#include "jumps.h"

#include <inttypes.h>

#include "cursor.h"

void jump_to_finding(struct explorer *explorer, size_t index)
{
    const struct report *report = &explorer->analysis->report;
    const struct finding *finding = &report->findings.items[index];
    cursor_go(explorer, finding->place);
    explorer->scrolls[MODE_EXPLORE][SLOT_VERDICTS].selected = index;

    struct word lead = text_word("note");
    if (finding->severity != SEVERITY_NOTE) {
        explorer->violation = index;
        lead = text_word("▲ %zu/%zu%s", index + 1, report_violations(report),
                         explorer->survey->complete ? "" : " provisional");
    }
    struct sentence text = text_sentence("%s", finding->message);
    text_append(&text, "%s", finding_folded_text(finding, " ").text);
    if (finding->other.stream != NO_STREAM && finding->count > 1)
        text_append(&text, " (o goes to the record to compare)");
    tell(explorer, severity_role(finding->severity), lead.text, text);
}

void jump_by_violation(struct explorer *explorer, int step)
{
    size_t count = report_violations(&explorer->analysis->report);
    bool is_first = explorer->violation >= count;
    if (count > 0) {
        size_t before_first = step > 0 ? count - 1 : 0;
        size_t from = is_first ? before_first : explorer->violation;
        jump_to_finding(explorer, (from + count + (size_t)step) % count);

    } else if (explorer->traits.how_to_check) {
        tell_note(explorer, "%s", explorer->traits.how_to_check);
    } else if (explorer->survey->complete && explorer->trace->window_count > 1) {
        tell_note(explorer, "No violation in this window. } and { open the others, and weft check "
                            "of the run judges all.");
    } else if (explorer->survey->complete) {
        tell(explorer, ROLE_GOOD, "",
             text_sentence("No violation: every check that applies has passed."));
    } else {
        tell_note(explorer,
                  "No violation so far. The cursor will go to the first once all is checked.");
    }
    if (is_first && !explorer->survey->complete)
        explorer->wish = WISH_FIRST_VIOLATION;
}

void jump_to_other_place(struct explorer *explorer)
{
    const struct findings *findings = &explorer->analysis->report.findings;
    size_t index = (size_t)explorer->scrolls[MODE_EXPLORE][SLOT_VERDICTS].selected;
    if (index >= findings->count || findings->items[index].other.stream == NO_STREAM) {
        tell_note(explorer, "The selected finding names no other record.");
    } else if (cursor_is_at(explorer, &findings->items[index].other)) {
        jump_to_finding(explorer, index);
    } else {
        cursor_go(explorer, findings->items[index].other);
        tell(explorer, ROLE_NOTE, "compare", text_sentence("%s", findings->items[index].message));
    }
}

void jump_to_divergence(struct explorer *explorer, uint64_t index)
{
    const struct diff *diff = explorer->diff;
    struct divergence stop = divergence_at(diff->stops, index);
    cursor_go(explorer, stop.place);
    explorer->scrolls[MODE_DIFF][SLOT_EVENTS].selected = index;

    enum side side = stop.kind == DIVERGENCE_MISSING ? SIDE_A : SIDE_B;
    explorer->cursor.side = stop.kind == DIVERGENCE_FOREIGN_MARKER ? stop.side : side;
    explorer->cursor.lane = stop.cpus[explorer->cursor.side];
    uint64_t run = diff_aligned_row(explorer->contrast->alignment, explorer->cursor.lane, stop.tid,
                                    stop.instruction);
    if (run != UNKNOWN)
        explorer->scrolls[MODE_DIFF][SLOT_MARKERS].selected = run;
    struct sentence text = divergence_message(diff, &stop);
    if (stop.count > 1)
        text_append(&text, " (%s; the first of %s)", cause_id(stop.cause),
                    text_count(stop.count).text);
    else
        text_append(&text, " (%s)", cause_id(stop.cause));
    tell(explorer, ROLE_ERROR,
         text_word("▲ %" PRIu64 "/%" PRIu64, index + 1, diff->stop_count).text, text);
}

void jump_by_divergence(struct explorer *explorer, int step)
{
    const struct diff *diff = explorer->diff;
    uint64_t count = diff ? diff->stop_count : 0;
    if (shows_pairs(explorer)) {
        tell_note(explorer, "Different runs have no instructions to line up.");
        return;
    }
    if (!diff) {
        tell_note(explorer, "The comparison is not ready yet.");
        return;
    }
    if (count == 0) {
        tell(explorer, diff_equality(diff) == EQUALITY_EQUAL ? ROLE_GOOD : ROLE_WARNING, "",
             diff_equality_text(diff));
        return;
    }
    /* From the selected one if the cursor is still on it, else from the cursor's time. */
    uint64_t from = explorer->scrolls[MODE_DIFF][SLOT_EVENTS].selected;
    struct divergence selected = divergence_at(diff->stops, from);
    if (selected.place.stream != NO_STREAM && !cursor_is_at(explorer, &selected.place))
        from = diff_first_stop_from(diff, explorer->cursor.time) - (step > 0);
    uint64_t next = from + (uint64_t)step;
    if (next < count)
        jump_to_divergence(explorer, next);
    else
        tell_note(explorer, "No %s divergence.", step > 0 ? "later" : "earlier");
}

void jump_by_migration(struct explorer *explorer, int step)
{
    const struct survey *survey = explorer->survey;
    const struct thread *thread = cursor_thread(explorer);
    uint64_t row = explorer->cursor.slice;
    if (!thread || row == UNKNOWN) {
        tell_note(explorer, "The cursor is not on a thread that has been read.");
        return;
    }
    /* From inside a slice, the migration that began it is the previous one. */
    struct slice slice = slice_at(survey->slices, row);
    row += step < 0 && explorer->cursor.place.record > slice_place(&slice).record;
    bool has_any = thread->migrations > 0 && thread->migrations != UNKNOWN;
    for (row += (uint64_t)step; has_any && row > thread->first && row < thread->end;
         row += (uint64_t)step) {
        slice = slice_at(survey->slices, row);
        if (!(slice.flags & SLICE_MIGRATION))
            continue;
        struct slice before = slice_at(survey->slices, row - 1);
        cursor_go_to_slice(explorer, row);
        struct sentence text =
            text_sentence("%s moves from cpu %s to cpu %s",
                          survey_thread_name(survey, thread->tid, thread->start_time).text,
                          trace_cpu_name(survey_cpu_of(survey, &before)).text,
                          trace_cpu_name(survey_cpu_of(survey, &slice)).text);
        uint64_t start = survey_start_of(survey, row);
        if (start != UNKNOWN)
            text_append(&text, " after instruction %s", text_count(start).text);
        text_append(&text, ".");
        tell(explorer, ROLE_TEXT, "", text);
        return;
    }
    tell_note(explorer, "%s has no %s migration%s.", text_thread(thread->tid).text,
              step > 0 ? "later" : "earlier", thread->done ? "" : " so far");
}

void jump_to_waker(struct explorer *explorer)
{
    struct slice run = { 0 };
    if (explorer->traits.has_delays && explorer->cursor.slice != UNKNOWN)
        run = slice_at(explorer->survey->slices, explorer->cursor.slice);
    if (run.records_since_ready == 0) {
        tell_note(explorer, "%s", explorer->traits.without_wakers);
        return;
    }
    struct place place = place_nowhere();
    place.stream = run.stream;
    place.record = run.record - run.records_since_ready;
    cursor_go(explorer, place);
    tell(explorer, ROLE_TEXT, "",
         text_sentence("Here %s becomes ready for its run from %s.",
                       survey_thread_name(explorer->survey, run.tid, run.time).text,
                       survey_time_text(explorer->survey, run.time).text));
}
