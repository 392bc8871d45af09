/* The views of two different runs' threads, in pairs. */
#include "weft/view/views.h"

static const struct {
    const char *key;
    const char *heading;
    enum cell_type type;
} measures[MEASURE_COUNT] = {
    [MEASURE_INSTRUCTIONS] = { "instructions", "instrs", CELL_COUNT },
    [MEASURE_RUNNING_NS] = { "running_ns", "running", CELL_NS },
    [MEASURE_WAITING_NS] = { "waiting_ns", "waiting", CELL_NS },
    [MEASURE_WORST_DELAY_NS] = { "worst_delay_ns", "worst", CELL_NS },
    [MEASURE_SWITCHES] = { "switches", "switches", CELL_COUNT },
    [MEASURE_MIGRATIONS] = { "migrations", "moves", CELL_COUNT },
    [MEASURE_CPUS] = { "cpus", "cpus", CELL_COUNT },
};

static void pair_columns(struct view_row *row)
{
    const struct thread_diff *thread_diff = row->view->context;
    struct thread_pair pair = { 0 };
    if (row->index != UNKNOWN)
        pair = thread_diff_pair(thread_diff, row->index);
    enum measure changed = thread_pair_most_changed(&pair);
    COLUMN_WORD(row, "changed_most", changed < MEASURE_COUNT ? measures[changed].key : NULL);
    for (enum side side = SIDE_A; side < SIDE_COUNT; side++) {
        const struct thread *thread = &pair.sides[side];
        row->object = side == SIDE_A ? "a" : "b";
        COLUMN_ID(row, "tid", thread->tid);
        COLUMN_TEXT(row, "name", strings_get(&thread_diff->names[side], thread->name));
        for (enum measure i = 0; i < MEASURE_COUNT; i++)
            COLUMN(row, measures[i].key, measures[i].type,
                   view_set(row, thread_measure(thread, i), NULL));
    }
}

struct view view_of_thread_pairs(const struct thread_diff *thread_diff)
{
    return (struct view){ "threads", pair_columns,
                          .count = table_count(thread_diff->rows) / SIDE_COUNT,
                          .context = thread_diff };
}

/* Returns "+299 instructions", or else "waiting +3.20 ms" for the time that changed most. Returns
 * the name if only B has the thread. */
static struct str512 change_text(const struct thread_pair *pair, const char *b_name)
{
    const struct thread *a = &pair->sides[SIDE_A];
    const struct thread *b = &pair->sides[SIDE_B];
    uint64_t instructions = thread_pair_change(pair, MEASURE_INSTRUCTIONS);
    if (a->tid == NO_ID || b->tid == NO_ID)
        return str512_printf("%s", b_name);
    if (instructions > 0)
        return str512_printf("%c%s", b->instructions > a->instructions ? '+' : '-',
                             text_counted(instructions, "instruction").text);
    enum measure measure =
        thread_pair_change(pair, MEASURE_WAITING_NS) > thread_pair_change(pair, MEASURE_RUNNING_NS)
            ? MEASURE_WAITING_NS
            : MEASURE_RUNNING_NS;
    uint64_t ns = thread_pair_change(pair, measure);
    bool has_grown = thread_measure(b, measure) > thread_measure(a, measure);
    return ns == 0 ? (struct str512){ "" }
                   : str512_printf("%s %c%s", measures[measure].heading, has_grown ? '+' : '-',
                                   text_duration(ns).text);
}

static struct str64 measure_text(enum measure measure, uint64_t value)
{
    int width = measure == MEASURE_INSTRUCTIONS ? 9 : measure >= MEASURE_MIGRATIONS ? 5 : 8;
    return measures[measure].type == CELL_NS ? text_duration(value)
                                             : text_short_count(value, width);
}

/* A row shows its own side, but its numbers are A's, so that sorting keeps a pair together. */
static void side_columns(struct view_row *row)
{
    const struct thread_diff *thread_diff = row->view->context;
    struct thread_pair pair = { 0 };
    if (row->index != UNKNOWN)
        pair = thread_diff_pair(thread_diff, row->index / SIDE_COUNT);
    bool is_a = row->index % SIDE_COUNT == SIDE_A;
    const struct thread *a = &pair.sides[SIDE_A];
    const struct thread *own = &pair.sides[is_a ? SIDE_A : SIDE_B];
    const char *a_name = strings_get(&thread_diff->names[SIDE_A], a->name);
    const char *b_name = strings_get(&thread_diff->names[SIDE_B], pair.sides[SIDE_B].name);
    COLUMN_WORD(row, "pair", is_a ? text_count(row->index / SIDE_COUNT + 1).text : NULL);
    COLUMN_TEXT(row, "side", thread_diff->side_names.of[is_a ? SIDE_A : SIDE_B].text);
    COLUMN_TEXT(row, "name", a_name);
    COLUMN_SHOWN(row, "tid", (uint64_t)a->tid,
                 own->tid == NO_ID ? "no thread" : text_id(own->tid).text);
    row->is_absent = own->tid == NO_ID;
    for (enum measure i = 0; i < MEASURE_COUNT; i++) {
        COLUMN_SHOWN(row, measures[i].key, thread_measure(a, i),
                     measure_text(i, thread_measure(own, i)).text);
        row->cells[row->cell_count - 1].number = thread_measure(a, i); /* even if it is absent */
    }
    struct str512 note = is_a ? str512_printf("%s", a_name) : change_text(&pair, b_name);
    row->is_absent |= !*note.text;
    COLUMN_TEXT(row, "note", note.text);
}

struct thread_pair_columns thread_pair_columns(const struct thread_diff *thread_diff)
{
    int side = -(int)max_u64((uint64_t)side_names_width(&thread_diff->side_names), strlen("side"));
    if (thread_diff->are_by_name)
        return (struct thread_pair_columns){ {
            { "side", "side", 1, side },
            { "tid", "tid", 1, 9 },
            { "running_ns", "running", 1, 8 },
            { "waiting_ns", "waiting", 1, 8 },
            { "worst_delay_ns", "worst", 1, 8 },
            { "switches", "switches", 1, 8 },
            { "migrations", "moves", 1, 5 },
            { "cpus", "cpus", 1, 4 },
            { "note", "name, change", 2, 0 },
        } };
    return (struct thread_pair_columns){ {
        { "pair", "pair", 0, 5 },
        { "side", "side", 1, side },
        { "tid", "tid", 1, 9 },
        { "instructions", "instrs", 1, 9 },
        { "running_ns", "running", 1, 8 },
        { "waiting_ns", "waiting", 1, 8 },
        { "switches", "switches", 1, 8 },
        { "migrations", "moves", 1, 5 },
        { "cpus", "cpus", 1, 4 },
        { "note", "change", 2, 0 },
    } };
}

struct view view_of_thread_pair_sides(const struct thread_diff *thread_diff)
{
    return (struct view){ "thread_pair_sides", side_columns,
                          .count = table_count(thread_diff->rows), .context = thread_diff };
}
