/* Words the one note about modules that have no names. */
#include <stdlib.h>

#include "module.h"

enum {
    LISTED_MODULES = 3 /* for each reason */
};

static const struct {
    enum absence absence;
    const char *text;
} reasons[] = {
    { ABSENCE_MISMATCH, "does not match" },
    { ABSENCE_MALFORMED, "malformed" },
    { ABSENCE_MISSING, "missing" },
    { ABSENCE_UNCONFIRMED, "nothing recorded to check a file against" },
};

/* What the note says about one module. */
struct nameless {
    const struct module *module;
    enum absence absence;
    const char *cause;
};

struct nameless_list {
    struct nameless *items;
    size_t count, capacity;
};

/* The order in which modules were added can depend on the workers, so the note has its own. */
static int compare_nameless(const void *left, const void *right)
{
    const struct nameless *a = left;
    const struct nameless *b = right;
    int order = strcmp(a->module->name, b->module->name);
    return order != 0 ? order : strcmp(a->cause, b->cause);
}

/* Appends "a, b, c and 4 more (missing)", with the cause of the first. */
static void append_group(char **note, const struct nameless_list *list, enum absence absence,
                         const char *reason)
{
    const struct nameless *first = NULL;
    const char *previous = "";
    size_t count = 0;
    for (size_t i = 0; i < list->count; i++) {
        const struct nameless *item = &list->items[i];
        if (item->absence != absence || (first && strcmp(previous, item->module->name) == 0))
            continue;
        previous = item->module->name;
        if (count++ < LISTED_MODULES)
            memory_append(note, "%s%s", **note ? ", " : "", text_excerpt(previous, 60).text);
        first = first ? first : item;
    }
    if (count > LISTED_MODULES)
        memory_append(note, " and %s more", text_count(count - LISTED_MODULES).text);
    if (first)
        memory_append(note, " (%s%s%s)", reason, *first->cause ? ": " : "", first->cause);
}

static void append_places(char **note, const struct symbols *symbols)
{
    const struct names *directories = &symbols->directories;
    const char *cache = getenv("PERF_BUILDID_DIR");
    memory_append(note, "; looked ");
    for (size_t i = 0; i < directories->count && i < LISTED_MODULES; i++)
        memory_append(note, "in %s, ", directories->items[i]);
    if (directories->count > LISTED_MODULES)
        memory_append(note, "in the other directories given, ");
    memory_append(note, "at the recorded paths, near the trace, in %s and in /usr/lib/debug",
                  cache && *cache ? cache : "~/.debug");
}

char *symbols_note(struct symbols *symbols)
{
    struct nameless_list list = { 0 };
    bool lacks_binary = false;
    bool lacks_kallsyms = false;
    bool lacks_build_id = false;
    pthread_mutex_lock(&symbols->lock);
    for (size_t i = 0; i < symbols->modules.count; i++) {
        const struct module *module = symbols->modules.items[i];
        if (module->absence == ABSENCE_NONE)
            continue;
        VECTOR_PUSH(&list, (struct nameless){ module, module->absence, module->cause });
        bool is_kernel = module->info.kind == MODULE_KERNEL;
        lacks_kallsyms |= is_kernel;
        lacks_binary |= !is_kernel;
        lacks_build_id |= !is_kernel && module->absence == ABSENCE_UNCONFIRMED;
    }
    pthread_mutex_unlock(&symbols->lock);
    if (list.count == 0)
        return NULL;

    VECTOR_SORT(&list, compare_nameless);
    char *groups = memory_string("");
    for (size_t i = 0; i < LENGTH(reasons); i++)
        append_group(&groups, &list, reasons[i].absence, reasons[i].text);
    char *note = memory_printf("no names for %s", groups);
    if (lacks_binary)
        append_places(&note, symbols);
    memory_append(&note, "; try %s%s%s%s", lacks_binary ? "--symbols DIR" : "",
                  lacks_binary && lacks_kallsyms ? " and " : "",
                  lacks_kallsyms ? "--kallsyms FILE" : "",
                  lacks_build_id ? ", or record with build ids" : "");
    free(groups);
    free(list.items);
    return note;
}
