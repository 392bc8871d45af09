/* A set of mappings is a persistent treap in a paged table: a change copies the nodes on its path
 * and leaves the old tree whole. So a fork copies one id, and every earlier state can be searched.
 *
 * A node says which mapping holds the addresses from its `start` up to the next node's, or up to
 * that mapping's end. Row 0 of the nodes is the empty tree. */
#include "mappings.h"

#include <stdlib.h>

#include "weft/base/map.h"
#include "weft/base/table.h"

enum side {
    BELOW,
    ABOVE,
};

struct node {
    uint64_t start;
    uint32_t children[2]; /* by enum side */
    uint32_t mapping;
    uint32_t priority;
};

/* The roots of two trees. */
struct address_space {
    uint32_t kernel, user;
};

TABLE_OF(node)
TABLE_OF(mapping)
TABLE_OF(mapped_file)
TABLE_OF(address_space)

struct process {
    struct address_space space;
    uint32_t id; /* of `space` as it was last stored; or 0 */
};

struct mappings {
    struct table *files, *mappings, *nodes, *spaces;
    uint32_t kernel_tree;
    struct map processes; /* by pid */
    uint64_t random;
};

enum {
    /* A treap of any real size is far less deep, and one that is made to be deeper loses nodes. */
    MAX_DEPTH = 256,
};

struct mappings *mappings_new(struct pager *pager)
{
    struct mappings *mappings = memory_zeroed(1, sizeof *mappings);
    mappings->files = table_new(pager, sizeof(struct mapped_file));
    mappings->mappings = table_new(pager, sizeof(struct mapping));
    mappings->nodes = table_new(pager, sizeof(struct node));
    mappings->spaces = table_new(pager, sizeof(struct address_space));
    mappings->processes.value_size = sizeof(struct process);
    table_append(mappings->files, &(struct mapped_file){ 0 });
    table_append(mappings->nodes, &(struct node){ 0 });
    table_append(mappings->spaces, &(struct address_space){ 0 });
    return mappings;
}

void mappings_free(struct mappings *mappings)
{
    if (!mappings)
        return;
    table_free(mappings->files);
    table_free(mappings->mappings);
    table_free(mappings->nodes);
    table_free(mappings->spaces);
    map_clear(&mappings->processes);
    free(mappings);
}

/* Appends a row and returns its number, or 0 once those have run out. */
static uint32_t add_row(struct table *table, const void *row)
{
    uint64_t number = table_count(table);
    if (number > UINT32_MAX)
        return 0;
    table_append(table, row);
    return (uint32_t)number;
}

uint32_t mappings_add_file(struct mappings *mappings, struct mapped_file file)
{
    return add_row(mappings->files, &file);
}

void mappings_set_file(struct mappings *mappings, uint32_t id, struct mapped_file file)
{
    table_write(mappings->files, id, 1, &file);
}

uint64_t mappings_add(struct mappings *mappings, const struct mapping *mapping)
{
    return add_row(mappings->mappings, mapping);
}

/* The nodes from a new root down, each with the side on which the next one hangs. */
struct path {
    size_t count;
    struct node nodes[MAX_DEPTH];
    enum side sides[MAX_DEPTH];
};

static void path_add(struct path *path, struct node node, enum side side)
{
    path->nodes[path->count] = node;
    path->sides[path->count++] = side;
}

/* Stores a path with a tree at its end, and returns its root. */
static uint32_t path_store(struct mappings *mappings, struct path *path, uint32_t tree)
{
    while (path->count-- > 0) {
        path->nodes[path->count].children[path->sides[path->count]] = tree;
        tree = add_row(mappings->nodes, &path->nodes[path->count]);
    }
    return tree;
}

/* Returns a tree of the nodes that start below an address, or of the others. */
static uint32_t split(struct mappings *mappings, uint32_t tree, uint64_t address, enum side kept)
{
    struct path path;
    path.count = 0;
    while (tree != 0 && path.count < MAX_DEPTH) {
        struct node node = node_at(mappings->nodes, tree);
        enum side next = node.start < address ? ABOVE : BELOW;
        if (next != kept)
            path_add(&path, node, next);
        tree = node.children[next];
    }
    return path_store(mappings, &path, 0);
}

static uint32_t join(struct mappings *mappings, uint32_t below, uint32_t above)
{
    struct path path;
    path.count = 0;
    while (below != 0 && above != 0 && path.count < MAX_DEPTH) {
        struct node low = node_at(mappings->nodes, below);
        struct node high = node_at(mappings->nodes, above);
        if (low.priority > high.priority) {
            path_add(&path, low, ABOVE);
            below = low.children[ABOVE];
        } else {
            path_add(&path, high, BELOW);
            above = high.children[BELOW];
        }
    }
    return path_store(mappings, &path, below != 0 ? below : above);
}

static uint32_t add_leaf(struct mappings *mappings, uint64_t start, uint32_t mapping)
{
    mappings->random = mappings->random * UINT64_C(6364136223846793005) + 1;
    struct node leaf = { start, { 0, 0 }, mapping, (uint32_t)(mappings->random >> 32) };
    return add_row(mappings->nodes, &leaf);
}

/* Finds the node and the mapping that hold an address. */
static bool find(const struct mappings *mappings, uint32_t tree, uint64_t address,
                 struct node *found, struct mapping *mapping)
{
    bool is_found = false;
    while (tree != 0) {
        struct node node = node_at(mappings->nodes, tree);
        if (node.start <= address) {
            *found = node;
            is_found = true;
        }
        tree = node.children[node.start <= address ? ABOVE : BELOW];
    }
    if (is_found)
        *mapping = mapping_at(mappings->mappings, found->mapping);
    return is_found && address < mapping->end;
}

/* Returns a tree in which a mapping replaces whatever it overlaps. */
static uint32_t insert(struct mappings *mappings, uint32_t tree, uint32_t row,
                       const struct mapping *mapping)
{
    struct node last;
    struct mapping cut;
    uint32_t above = split(mappings, tree, mapping->end, ABOVE);
    if (find(mappings, tree, mapping->end, &last, &cut) && last.start < mapping->end)
        above = join(mappings, add_leaf(mappings, mapping->end, last.mapping), above);
    above = join(mappings, add_leaf(mappings, mapping->start, row), above);
    return join(mappings, split(mappings, tree, mapping->start, BELOW), above);
}

/* All threads outside perf's pid namespace have pid 0, so that gets no mappings. */
static void set_user_tree(struct mappings *mappings, int32_t pid, uint32_t tree)
{
    if (pid > 0)
        *(struct process *)map_get_or_add(&mappings->processes, (uint64_t)pid, NULL) =
            (struct process){ .space.user = tree };
}

static uint32_t user_tree(const struct mappings *mappings, int64_t pid)
{
    const struct process *process = map_find(&mappings->processes, (uint64_t)pid);
    return process ? process->space.user : 0;
}

static void take_mapping(struct mappings *mappings, uint32_t row, int32_t pid)
{
    struct mapping mapping = mapping_at(mappings->mappings, row);
    if (mapping.mode == MODE_KERNEL)
        mappings->kernel_tree = insert(mappings, mappings->kernel_tree, row, &mapping);
    else
        set_user_tree(mappings, pid, insert(mappings, user_tree(mappings, pid), row, &mapping));
}

static uint32_t current_space(struct mappings *mappings, int32_t pid)
{
    struct process *process = map_find(&mappings->processes, (uint64_t)pid);
    if (!process)
        process = map_get_or_add(&mappings->processes, 0, NULL);
    if (process->id == 0 || process->space.kernel != mappings->kernel_tree) {
        process->space.kernel = mappings->kernel_tree;
        process->id = add_row(mappings->spaces, &process->space);
    }
    return process->id;
}

void mappings_take(struct mappings *mappings, struct kernel_event *event, int32_t pid)
{
    if (event->kind == EVENT_MAPPING)
        take_mapping(mappings, (uint32_t)event->mapping, pid);
    else if (event->kind == EVENT_FORK && event->parent_pid != pid)
        set_user_tree(mappings, pid, user_tree(mappings, event->parent_pid));
    else if (event->kind == EVENT_COMM && event->flags & EVENT_EXEC)
        set_user_tree(mappings, pid, 0);
    else if (event->chain != NO_CHAIN)
        event->address_space = current_space(mappings, pid);
}

struct frame mappings_frame(const struct mappings *mappings, uint32_t address_space,
                            enum cpu_mode mode, uint64_t address)
{
    struct frame frame = frame_at(address);
    struct address_space space = address_space_at(mappings->spaces, address_space);
    struct node node;
    struct mapping mapping;
    if (mode == MODE_GUEST)
        return frame;
    if (!find(mappings, mode == MODE_KERNEL ? space.kernel : space.user, address, &node,
              &mapping)) {
        if (mode == MODE_USER)
            return frame;
        mapping = (struct mapping){ .file = KERNEL_FILE };
    }
    struct mapped_file file = mapped_file_at(mappings->files, mapping.file);
    frame.module = file.module;
    frame.offset = file.module ? address - mapping.start + mapping.offset : UNKNOWN;
    frame.function = file.function;
    frame.function_offset = file.function ? address - mapping.start : UNKNOWN;
    return frame;
}
