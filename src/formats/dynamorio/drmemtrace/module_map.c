#include "module_map.h"

#include <stdlib.h>

struct segment {
    const struct module_row *load; /* its first row */
    uint64_t start, end;
};

/* Where a segment starts or ends. */
struct edge {
    uint64_t address;
    size_t first_row;
    int step; /* 1 or -1 */
};

struct edges {
    struct edge *items;
    size_t count, capacity;
};

static int compare_loads(const struct module_row *a, const struct module_row *b)
{
    ORDER_BY(a->start, b->start);
    return strcmp(a->path, b->path);
}

static int by_load(const void *left, const void *right)
{
    const struct segment *a = left;
    const struct segment *b = right;
    ORDER_BY(compare_loads(a->load, b->load), 0);
    ORDER_BY(a->start, b->start);
    ORDER_BY(a->load, b->load);
    return 0;
}

static int by_address(const void *left, const void *right)
{
    ORDER_BY(((const struct edge *)left)->address, ((const struct edge *)right)->address);
    return 0;
}

/* Joins the segments that touch, of one file at one base, even if it was loaded there twice. */
static struct edges sorted_edges(const struct module_log *log)
{
    VECTOR(struct segment) segments = { 0 };
    struct edges edges = { 0 };
    for (size_t i = 0; i < log->rows.count; i++) {
        const struct module_row *row = &log->rows.items[i];
        VECTOR_PUSH(&segments,
                    (struct segment){ &log->rows.items[row->first_row], row->start, row->end });
    }
    VECTOR_SORT(&segments, by_load);
    for (size_t i = 0; i < segments.count;) {
        struct segment joined = segments.items[i++];
        for (; i < segments.count && segments.items[i].start <= joined.end &&
               compare_loads(segments.items[i].load, joined.load) == 0;
             i++)
            joined.end = max_u64(joined.end, segments.items[i].end);
        VECTOR_PUSH(&edges, (struct edge){ joined.start, joined.load->first_row, 1 });
        VECTOR_PUSH(&edges, (struct edge){ joined.end, joined.load->first_row, -1 });
    }
    free(segments.items);
    VECTOR_SORT(&edges, by_address);
    return edges;
}

struct module_map module_map_of(const struct module_log *log)
{
    struct edges edges = sorted_edges(log);
    struct module_map map = { 0 };
    int depth = 0;
    size_t rows =
        0; /* the XOR of the open segments' first rows, and so at depth 1 the only one's */
    uint64_t start = 0;
    for (size_t i = 0; i < edges.count; i++) {
        const struct edge *edge = &edges.items[i];
        if (edge->address > start)
            VECTOR_PUSH(&map, (struct map_range){ { start, edge->address - 1 },
                                                  depth == 1 ? rows : NO_LOAD,
                                                  depth > 1 });
        start = edge->address;
        depth += edge->step;
        rows ^= edge->first_row;
    }
    VECTOR_PUSH(&map, (struct map_range){ { start, UINT64_MAX }, NO_LOAD, false });
    free(edges.items);
    return map;
}

const struct map_range *module_map_find(const struct module_map *map, uint64_t address)
{
    size_t first = 0;
    for (size_t last = map->count - 1; first < last;) {
        size_t middle = first + (last - first) / 2;
        if (map->items[middle].addresses.last < address)
            first = middle + 1;
        else
            last = middle;
    }
    return &map->items[first];
}
