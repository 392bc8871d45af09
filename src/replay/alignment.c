/* Aligns each cpu's work in two columns, as a side-by-side diff does. Pieces that both sides have
 * there in the same order are folded; any other piece stands alone in the column of its side. */
#include "diff_pieces.h"

struct cpu_piece {
    int64_t cpu;
    uint64_t order;
    int64_t tid;
    uint64_t from, to;
    uint64_t other_order; /* the order on the other side, if on the same cpu; else UNKNOWN */
};

TABLE_OF(cpu_piece)

struct columns {
    const struct diff *diff;
    struct table *pieces[SIDE_COUNT];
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
            table_append(columns->pieces[side],
                         &(struct cpu_piece){ run->cpu, run->order, piece->tid, piece->from,
                                              piece->to, other_order });
    }
}

static int by_cpu_and_order(const void *left, const void *right)
{
    const struct cpu_piece *a = left;
    const struct cpu_piece *b = right;
    ORDER_BY(a->cpu, b->cpu);
    ORDER_BY(a->order, b->order);
    ORDER_BY(a->from, b->from);
    return 0;
}

static bool precedes(const void *row, const void *key)
{
    return by_cpu_and_order(row, key) < 0;
}

/* Returns how many rows ahead the other column has a piece, or UNKNOWN if it is not ahead. */
static uint64_t distance_to_match(const struct table *other, uint64_t next, struct cpu_piece piece)
{
    if (piece.other_order == UNKNOWN)
        return UNKNOWN;
    piece.order = piece.other_order;
    uint64_t row = table_search(other, 0, table_count(other), precedes, &piece);
    return row >= next ? row - next : UNKNOWN;
}

static void add_row(struct table *rows, const struct cpu_piece *piece, bool in_a, bool in_b)
{
    struct aligned_row row = { piece->cpu, piece->tid,    piece->from, piece->to - piece->from,
                               1,          { in_a, in_b } };
    uint64_t count = table_count(rows);
    struct aligned_row last =
        count > 0 ? aligned_row_at(rows, count - 1) : (struct aligned_row){ .cpu = NO_ID };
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
    struct table *rows = table_new(pager, sizeof(struct aligned_row));
    struct table *of_a = table_new(pager, sizeof(struct cpu_piece));
    struct table *of_b = table_new(pager, sizeof(struct cpu_piece));
    pieces_visit(diff, add_piece, &(struct columns){ diff, { of_a, of_b } });
    table_sort(of_a, by_cpu_and_order);
    table_sort(of_b, by_cpu_and_order);

    const struct cpu_piece none = { .cpu = INT64_MAX, .other_order = UNKNOWN };
    for (uint64_t i = 0, j = 0; i < table_count(of_a) || j < table_count(of_b);) {
        struct cpu_piece a = i < table_count(of_a) ? cpu_piece_at(of_a, i) : none;
        struct cpu_piece b = j < table_count(of_b) ? cpu_piece_at(of_b, j) : none;
        bool in_a = j == table_count(of_b) || (i < table_count(of_a) && a.cpu <= b.cpu);
        bool in_b = i == table_count(of_a) || (j < table_count(of_b) && b.cpu <= a.cpu);
        if (in_a && in_b && (a.tid != b.tid || a.from != b.from)) {
            /* The piece whose match is further away is the one that moved. */
            in_a = distance_to_match(of_b, j, a) >= distance_to_match(of_a, i, b);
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
    return ((const struct aligned_row *)row)->cpu < *(const int64_t *)cpu;
}

uint64_t diff_aligned_row(const struct table *alignment, int64_t cpu, int64_t tid, uint64_t ordinal)
{
    enum {
        MAX_ROWS = 1000000 /* a key press waits for this */
    };
    uint64_t first = table_search(alignment, 0, table_count(alignment), is_before_cpu, &cpu);
    for (uint64_t i = first; i < min_u64(table_count(alignment), first + MAX_ROWS); i++) {
        struct aligned_row row = aligned_row_at(alignment, i);
        if (row.cpu != cpu)
            break;
        if (row.in[SIDE_A] != row.in[SIDE_B] && row.tid == tid && ordinal >= row.start &&
            ordinal <= row.start + row.length)
            return i;
    }
    return first < table_count(alignment) ? first : UNKNOWN;
}
