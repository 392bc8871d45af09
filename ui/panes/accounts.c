/* The Accounts pane: what each side of a diff says of the cursor's instruction, and why they
 * differ there. */
#include <stdlib.h>

#include "pane.h"
#include "weft/model/thread_text.h"

static struct str512 side_text(const struct pane *pane, const struct schedule *schedule)
{
    int64_t tid = pane->cursor->location.tid;
    uint64_t ordinal = cursor_own_instruction(pane->cursor);
    struct run run;
    if (ordinal == UNKNOWN)
        return str512_printf("the cursor is on no thread");
    ordinal = min_u64(ordinal, cursor_thread(pane->cursor)->instructions);
    if (!schedule_find(schedule, tid, ordinal, &run))
        return str512_printf("no run holds this place of %s", text_thread(tid).text);
    return str512_printf("instruction %s is on cpu %s, in %s's run from %s to %s",
                         text_count(ordinal).text, trace_cpu_name(run.cpu).text,
                         text_thread(tid).text, text_count(run.start + 1).text,
                         text_count(run.start + run.length).text);
}

static struct str512 marker_text(const struct divergence *foreign, enum side side)
{
    return str512_printf(side == foreign->side ? "this marker is delivered on the stream of cpu %s"
                                               : "this marker was recorded on cpu %s",
                         trace_cpu_name(foreign->cpus[side]).text);
}

static int draw_entry(const struct canvas *canvas, int y, enum role role, const char *label,
                      const char *text)
{
    canvas_text(canvas, 1, y, role, "%s", label);
    return canvas_paragraph(canvas, 20, y, ROLE_TEXT, text);
}

static int write_entries(const struct pane *pane, const struct canvas *canvas, int y)
{
    const struct diff *diff = pane->results->diff;
    if (!diff)
        return canvas_paragraph(canvas, 1, y, ROLE_FAINT,
                                "The comparison starts once both sides are read.");
    uint64_t selected = pane->cursor->divergence;
    struct divergence group = { 0 };
    if (selected < diff->group_count)
        group = divergence_at(diff->groups, selected);
    bool at_group = group.count > 0 && cursor_is_at(pane->cursor, &group.location);
    bool at_marker = at_group && group.kind == DIVERGENCE_FOREIGN_MARKER;
    for (enum side side = SIDE_A; side < SIDE_COUNT; side++)
        y = draw_entry(
            canvas, y, ROLE_TITLE,
            str64_printf("%c %s", side == SIDE_A ? 'A' : 'B', diff->sides[side]->name).text,
            (at_marker ? marker_text(&group, side) : side_text(pane, diff->sides[side])).text);
    struct str512 cpu_by_source =
        cpu_by_source_text(at_group ? diff_cpu_by_source_of(diff, &group)
                                    : diff_cpu_by_source_at(diff, pane->cursor->location.tid,
                                                            cursor_own_instruction(pane->cursor)));
    if (*cpu_by_source.text)
        y = draw_entry(canvas, y, ROLE_TITLE, "all accounts", cpu_by_source.text);
    if (at_group && pane->results->sites) {
        struct site site =
            sites_get(pane->results->sites, site_key_of_instruction(&group.location));
        y = draw_entry(canvas, y, ROLE_TITLE, "starts in", site_text(&site).text);
    }
    if (at_group && group.blame != BLAME_UNKNOWN)
        y = draw_entry(
            canvas, y, ROLE_ERROR, "at fault",
            str512_printf("%s: %s", blame_id(group.blame), blame_explanation(group.blame)).text);
    if (at_group && group.blame != BLAME_NOBODY)
        y = draw_entry(canvas, y, ROLE_WARNING, cause_id(group.cause),
                       cause_explanation(group.cause));
    for (enum side side = SIDE_A; side < SIDE_COUNT; side++) {
        if (diff->sides[side]->mapping.count == 0)
            continue;
        char *mapping = schedule_mapping_text(diff->sides[side]);
        y = draw_entry(canvas, y, ROLE_FAINT, side == SIDE_A ? "A's streams" : "B's streams",
                       mapping);
        free(mapping);
    }
    const struct comparison *comparison = pane->results->diff_result->comparison;
    y = draw_entry(canvas, y, ROLE_FAINT, "verdict", diff_equality_text(diff).text);
    if (comparison->predicted_foreign_markers != UNKNOWN)
        y = draw_entry(
            canvas, y, ROLE_FAINT, "predicted",
            str512_printf(
                "%s in a replay of %s",
                text_counted(comparison->predicted_foreign_markers, "foreign marker").text,
                schedule_file_name(SCHEDULE_FILE_BY_CPU))
                .text);
    for (size_t i = 0; i < comparison->damage.count; i++) {
        const struct finding *finding = &comparison->damage.items[i];
        y = draw_entry(canvas, y, ROLE_ERROR,
                       check_tells_of_other_windows(finding->check) ? "windows" : "damaged",
                       finding->message);
    }
    return y;
}

const struct pane_type accounts_pane = { WRAPPED_TEXT_PANE("Accounts", write_entries) };
