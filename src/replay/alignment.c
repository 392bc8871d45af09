/* Each cpu's work as two columns. Pieces that both sides have there in the same turn are folded;
 * any other stands alone in the column of the side that has it at that point. */
#include "cause.h"

struct share_of_cpu {
    int64_t cpu;
    uint64_t order;
    int64_t tid;
    uint64_t from, to;
    uint64_t other_order; /* on the other side, if that has it on this cpu too; else UNKNOWN */
};

TABLE_OF(share_of_cpu)

struct columns {
    const struct diff *diff;
    struct table *shares[SIDE_COUNT];
};

static void add_piece(const struct piece *piece, void *context)
{
    struct columns *columns = context;
    const struct run *a = piece->runs[SIDE_A];
    const struct run *b = piece->runs[SIDE_B];
    if (!piece_is_comparable(columns->diff, piece) ||
        (a && b && piece_is_shifted(columns->diff, piece)))
        return;
    for (enum side side = SIDE_A; side < SIDE_COUNT; side++) {
        const struct run *run = piece->runs[side];
        uint64_t other_order = a && b && a->cpu == b->cpu ? piece->runs[!side]->order : UNKNOWN;
        if (run)
            table_append(columns->shares[side],
                         &(struct share_of_cpu){ run->cpu, run->order, piece->tid, piece->from,
                                                 piece->to, other_order });
    }
}

static int in_turn(const void *left, const void *right)
{
    const struct share_of_cpu *a = left;
    const struct share_of_cpu *b = right;
    ORDER_BY(a->cpu, b->cpu);
    ORDER_BY(a->order, b->order);
    ORDER_BY(a->from, b->from);
    return 0;
}

static bool precedes(const void *row, const void *key)
{
    return in_turn(row, key) < 0;
}

/* How many rows ahead the other column has a share; UNKNOWN if it does not, or has passed it. */
static uint64_t distance_to_twin(const struct table *other, uint64_t next,
                                 struct share_of_cpu share)
{
    if (share.other_order == UNKNOWN)
        return UNKNOWN;
    share.order = share.other_order;
    uint64_t row = table_search(other, 0, table_count(other), precedes, &share);
    return row >= next ? row - next : UNKNOWN;
}

static void add_row(struct table *rows, const struct share_of_cpu *share, bool in_a, bool in_b)
{
    struct aligned row = { share->cpu, share->tid,    share->from, share->to - share->from,
                           1,          { in_a, in_b } };
    uint64_t count = table_count(rows);
    struct aligned last =
        count > 0 ? aligned_at(rows, count - 1) : (struct aligned){ .cpu = NO_ID };
    bool continues =
        (in_a && in_b) || (last.tid == row.tid && last.start + last.length == row.start);
    if (last.cpu == row.cpu && last.in[SIDE_A] == in_a && last.in[SIDE_B] == in_b && continues) {
        last.length += row.length;
        last.pieces++;
        table_write(rows, count - 1, 1, &last);
    } else {
        table_append(rows, &row);
    }
}

struct table *diff_alignment(const struct diff *diff)
{
    struct pager *pager = table_pager(diff->groups);
    struct table *rows = table_new(pager, sizeof(struct aligned));
    struct table *of_a = table_new(pager, sizeof(struct share_of_cpu));
    struct table *of_b = table_new(pager, sizeof(struct share_of_cpu));
    pieces_visit(diff, add_piece, &(struct columns){ diff, { of_a, of_b } });
    table_sort(of_a, in_turn);
    table_sort(of_b, in_turn);

    const struct share_of_cpu none = { .cpu = INT64_MAX, .other_order = UNKNOWN };
    for (uint64_t i = 0, j = 0; i < table_count(of_a) || j < table_count(of_b);) {
        struct share_of_cpu a = i < table_count(of_a) ? share_of_cpu_at(of_a, i) : none;
        struct share_of_cpu b = j < table_count(of_b) ? share_of_cpu_at(of_b, j) : none;
        bool in_a = j == table_count(of_b) || (i < table_count(of_a) && a.cpu <= b.cpu);
        bool in_b = i == table_count(of_a) || (j < table_count(of_b) && b.cpu <= a.cpu);
        if (in_a && in_b && (a.tid != b.tid || a.from != b.from)) {
            /* The one whose twin is further off is the one that moved. */
            in_a = distance_to_twin(of_b, j, a) >= distance_to_twin(of_a, i, b);
            in_b = !in_a;
        }
        add_row(rows, in_a ? &a : &b, in_a, in_b);
        i += in_a;
        j += in_b;
    }
    table_free(of_a);
    table_free(of_b);
    return rows;
}

static bool is_before_cpu(const void *row, const void *cpu)
{
    return ((const struct aligned *)row)->cpu < *(const int64_t *)cpu;
}

uint64_t diff_aligned_row(const struct table *alignment, int64_t cpu, int64_t tid, uint64_t ordinal)
{
    enum {
        MAX_ROWS = 1000000 /* a key press waits for this */
    };
    uint64_t first = table_search(alignment, 0, table_count(alignment), is_before_cpu, &cpu);
    for (uint64_t i = first; i < min_u64(table_count(alignment), first + MAX_ROWS); i++) {
        struct aligned row = aligned_at(alignment, i);
        if (row.cpu != cpu)
            break;
        if (row.in[SIDE_A] != row.in[SIDE_B] && row.tid == tid && ordinal >= row.start &&
            ordinal <= row.start + row.length)
            return i;
    }
    return first < table_count(alignment) ? first : UNKNOWN;
}
