/* The views of where two schedules differ, and of their totals by cause, thread and cpu. */
#include "weft/model/thread_text.h"
#include "weft/view/site_columns.h"
#include "weft/view/views.h"

/* Adds the cpu on which each source of a schedule puts the work. */
static void add_cpu_by_source(struct view_row *row, const struct divergence *divergence)
{
    struct cpu_by_source cpus = { 0 };
    if (view_selects_next(row, 6))
        cpus = diff_cpu_by_source_of(row->view->context, divergence);
    row->object = "accounts";
    COLUMN_ID(row, "markers", cpus.markers);
    COLUMN_ID(row, "serial_file", cpus.serial_file);
    COLUMN_ID(row, "schedule_file", cpus.schedule_file);
    COLUMN_ID(row, "predicted", cpus.predicted);
    COLUMN_ID(row, "replay", cpus.replay);
    COLUMN_ID(row, "replay_a", cpus.replay_a);
    row->object = NULL;
}

/* Sets a cell to what differs: "12 instructions", "CPU_ID marker". */
static void set_subject(struct view_row *row, const struct divergence *divergence)
{
    bool is_marker = divergence->kind == DIVERGENCE_FOREIGN_MARKER;
    uint64_t amount = is_marker ? divergence->count : divergence->length;
    struct str64 text =
        str64_printf("%s %s%s", text_short_count(amount, is_marker ? 3 : 5).text,
                     is_marker ? "CPU_ID marker" : "instruction", amount == 1 ? "" : "s");
    view_set(row, amount, is_marker && amount == 1 ? "CPU_ID marker" : text.text);
}

/* Returns where or when a side has the subject: "cpu 3", "before T165", "not run". */
static struct str64 side_text(const struct divergence *divergence, enum side side)
{
    bool is_one_sided =
        divergence->kind == DIVERGENCE_MISSING || divergence->kind == DIVERGENCE_EXTRA;
    bool has_work = side == (divergence->kind == DIVERGENCE_MISSING ? SIDE_A : SIDE_B);
    if (divergence->kind == DIVERGENCE_ORDER)
        return str64_printf("%s %s", side == SIDE_A ? "after" : "before",
                            text_thread(divergence->overtaken_tid).text);
    if (divergence->repeated)
        return str64_printf("%s", has_work ? "twice" : "once");
    if (is_one_sided && !has_work)
        return str64_printf("not run");
    return str64_printf("cpu %s", text_id(divergence->cpus[side]).text);
}

static void divergence_columns(struct view_row *row)
{
    const struct divergence *divergence = row->item;
    const int64_t *cpus = divergence->cpus;
    COLUMN_WORD(row, "kind", divergence_kind_id(divergence->kind));
    COLUMN_WORD(row, "cause", cause_id(divergence->cause));
    COLUMN_WORD(row, "fault", blame_id(divergence->blame));
    COLUMN_BOOL(row, "benign", divergence->benign);
    COLUMN_TEXT(row, "message", divergence_message(row->view->context, divergence).text);
    COLUMN_ID(row, "tid", divergence->tid);
    COLUMN_COUNT(row, "instruction", divergence->instruction);
    COLUMN_COUNT(row, "length", divergence->length);
    COLUMN_ID(row, "cpu_a", cpus[SIDE_A]);
    COLUMN_ID(row, "cpu_b", cpus[SIDE_B]);
    view_add_location(row, &divergence->location);
    view_add_site(row, site_key_of_instruction(&divergence->location));
    add_cpu_by_source(row, divergence);

    row->is_extra = true;
    view_add_label(row, divergence->tid, UNKNOWN);
    COLUMN_SHOWN(row, "in_a", (uint64_t)cpus[SIDE_A], side_text(divergence, SIDE_A).text);
    COLUMN_SHOWN(row, "in_b", (uint64_t)cpus[SIDE_B], side_text(divergence, SIDE_B).text);
    COLUMN_WORD(row, "reason", divergence_reason(divergence));
    COLUMN_WORD(row, "brief_reason", divergence_brief_reason(divergence));
    row->style =
        divergence->kind == DIVERGENCE_FOREIGN_MARKER ? CELL_STYLE_WARNING : CELL_STYLE_ERROR;
    COLUMN(row, "what", CELL_COUNT, set_subject(row, divergence));
}

struct view view_of_divergences(const struct diff *diff)
{
    return (struct view){ "divergences", divergence_columns, VIEW_TABLE(diff->divergences),
                          .snapshot = diff->recording.snapshot, .context = diff };
}

struct view view_of_divergence_groups(const struct diff *diff)
{
    struct view view = view_of_divergences(diff);
    view.table = diff->groups;
    view.count = diff->group_count;
    return view;
}

/* Returns a thread, a cpu, or a cause in the words of its first divergence. */
static struct str64 subtotal_name(const struct diff *diff, const struct subtotal *subtotal,
                                  const char *(*reason)(const struct divergence *))
{
    if (subtotal->grouping == GROUP_BY_CAUSE) {
        struct divergence first = divergence_at(diff->groups, subtotal->first_group);
        return str64_printf("%s", reason(&first));
    }
    return subtotal->grouping == GROUP_BY_THREAD
               ? text_thread(subtotal->id)
               : str64_printf("cpu %s", text_id(subtotal->id).text);
}

static void subtotal_columns(struct view_row *row)
{
    static const char *const groupings[GROUPING_COUNT] = {
        [GROUP_BY_CAUSE] = "cause", [GROUP_BY_THREAD] = "thread", [GROUP_BY_CPU] = "cpu"
    };
    const struct diff *diff = row->view->context;
    const struct subtotal *subtotal = row->item;
    const struct subtotal *subtotals = row->view->items;
    row->group = subtotal->grouping;

    row->is_absent = subtotal->grouping != GROUP_BY_CAUSE;
    COLUMN_WORD(row, "cause", cause_id((enum cause)subtotal->id));
    row->is_absent = subtotal->grouping != GROUP_BY_CPU;
    COLUMN_ID(row, "cpu", subtotal->id);
    row->is_absent = subtotal->grouping != GROUP_BY_THREAD;
    COLUMN_ID(row, "tid", subtotal->id);
    row->is_extra = true;
    view_add_label(row, subtotal->id, UNKNOWN);
    row->is_absent = false;
    row->style = subtotal->grouping == GROUP_BY_CAUSE ? CELL_STYLE_WARNING : CELL_STYLE_PLAIN;
    COLUMN_WORD(row, "name", subtotal_name(diff, subtotal, divergence_reason).text);
    COLUMN_WORD(row, "brief_name", subtotal_name(diff, subtotal, divergence_brief_reason).text);
    row->style = CELL_STYLE_TITLE;
    COLUMN_WORD(row, "grouping", groupings[subtotal->grouping]);
    COLUMN_WORD(row, "new_grouping",
                row->index == 0 || subtotals[row->index - 1].grouping != subtotal->grouping
                    ? groupings[subtotal->grouping]
                    : "");

    row->is_extra = false;
    row->style = subtotal->divergences > 0 ? CELL_STYLE_PLAIN : CELL_STYLE_FAINT;
    COLUMN_COUNT(row, "divergences", subtotal->divergences);
    COLUMN_COUNT(row, "instructions", subtotal->instructions);
}

struct view view_of_divergence_totals(const struct diff *diff, const struct subtotals *subtotals)
{
    return (struct view){ "divergence_totals", subtotal_columns,
                          VIEW_ARRAY(subtotals->items, subtotals->count),
                          .snapshot = diff->recording.snapshot, .context = diff };
}
