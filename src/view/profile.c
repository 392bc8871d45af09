/* The views of a profile's functions and modules, and the sentences that go with them. */
#include "weft/view/profile.h"

#include "weft/model/thread_text.h"

struct str512 profile_function_text(const struct profile_function *function)
{
    const struct frame *frame = &function->frame;
    return frame->function ? str512_printf("%s", frame->function) : frame_text(frame);
}

size_t profile_count_weighed_modules(const struct profile *profile)
{
    size_t count = 0;
    while (count < profile->modules.count && profile->modules.items[count].self > 0)
        count++;
    return count;
}

static bool is_dynamic_loader(const char *name)
{
    static const char *const prefixes[] = { "ld-linux", "ld-musl", "ld-2.", "ld.so", "ld64.so" };
    for (size_t i = 0; i < LENGTH(prefixes); i++) {
        if (text_starts_with(name, prefixes[i]))
            return true;
    }
    return text_is_one_of(name, "linker linker64"); /* Android's */
}

struct str512 profile_module_text(const struct profile_module *module)
{
    if (!module->name)
        return str512_printf("no known module");
    return str512_printf("%s%s", module->name,
                         is_dynamic_loader(module->name) ? ", the dynamic loader" : "");
}

struct str64 profile_weight_text(const struct profile *profile, uint64_t weight)
{
    if (profile->unit == PROFILE_OFF_CPU_NS)
        return str64_printf("%s off cpu", text_duration(weight).text);
    return text_counted(weight, profile->unit == PROFILE_SAMPLES ? "sample" : "instruction");
}

struct str64 profile_share_text(const struct profile *profile, uint64_t weight)
{
    if (weight >= profile->total)
        return str64_printf("100%%");
    uint64_t permille = min_u64((scale_u64(2000, weight, profile->total) + 1) / 2, 999);
    if (permille == 0 && weight > 0)
        return str64_printf("<0.1%%");
    return str64_printf("%s%%", text_decimal((double)permille / 10, 1).text);
}

struct str512 profile_scope_text(const struct snapshot *snapshot, const struct scope *scope)
{
    struct str512 text = { "" };
    struct scope threads = *scope;
    threads.cpu = NO_ID;
    threads.times = ANY_INTERVAL;
    if (scope_limits_threads(scope))
        str512_append(&text, " in %s", scope_text(&threads, snapshot).text);
    if (scope->cpu != NO_ID)
        str512_append(&text, " on cpu %s", trace_cpu_name(scope->cpu).text);
    if (scope->times.first > 0)
        str512_append(&text, " from %s", snapshot_time_text(snapshot, scope->times.first).text);
    if (scope->times.last != UNKNOWN)
        str512_append(&text, " to %s", snapshot_time_text(snapshot, scope->times.last).text);
    return str512_printf("%s", text_skip_blanks(text.text));
}

struct str512 profile_startup_text(const struct trace *trace, const struct profile *profile)
{
    const struct location *entry = &profile->main_entry;
    if (entry->stream == NO_STREAM || entry->instruction <= 1)
        return (struct str512){ "" };
    return str512_printf("%s (%s) come before main starts, at %s.",
                         profile_weight_text(profile, entry->instruction - 1).text,
                         profile_share_text(profile, entry->instruction - 1).text,
                         position_text(trace, entry).text);
}

struct str512 profile_folding_text(const struct profile *profile)
{
    if (profile->folded == 0)
        return (struct str512){ "" };
    return str512_printf("%s (%s) are in rare stacks that do not fit --memory, or in stacks over "
                         "%s deep. Those are folded into their callers, and all totals are exact.",
                         profile_weight_text(profile, profile->folded).text,
                         profile_share_text(profile, profile->folded).text,
                         text_count(PROFILE_MAX_DEPTH).text);
}

static void add_weight(struct view_row *row, const char *key, const char *share_key,
                       uint64_t weight)
{
    const struct profile *profile = row->view->context;
    COLUMN(row, key, profile->unit == PROFILE_OFF_CPU_NS ? CELL_NS : CELL_COUNT,
           view_set(row, weight, NULL));
    row->is_extra = true;
    COLUMN_SHOWN(row, share_key, weight, profile_share_text(profile, weight).text);
    row->is_extra = false;
}

static void function_columns(struct view_row *row)
{
    const struct profile_function *function = row->item;
    const struct frame *frame = &function->frame;
    row->location = function->location;
    COLUMN_TEXT(row, "function", frame->function);
    COLUMN_TEXT(row, "module", frame->module ? module_name(frame->module) : NULL);
    add_weight(row, "self", "self_share", function->self);
    add_weight(row, "total", "total_share", function->total);
    COLUMN_ADDRESS(row, "offset", frame->offset);
    COLUMN_ADDRESS(row, "address", frame->address);
    COLUMN_WORD(row, "position",
                position_text(row->view->snapshot->trace, &function->location).text);
    row->is_extra = true;
    COLUMN_TEXT(row, "name", profile_function_text(function).text);
}

struct view view_of_profile_functions(const struct snapshot *snapshot,
                                      const struct profile *profile)
{
    return (struct view){ "functions", function_columns,
                          VIEW_ARRAY(profile->functions.items, profile->functions.count),
                          .snapshot = snapshot, .context = profile };
}

static void module_columns(struct view_row *row)
{
    const struct profile_module *module = row->item;
    COLUMN_TEXT(row, "module", module->name);
    add_weight(row, "self", "self_share", module->self);
    row->is_extra = true;
    COLUMN_TEXT(row, "name", profile_module_text(module).text);
}

struct view view_of_profile_modules(const struct profile *profile)
{
    return (struct view){ "modules", module_columns,
                          VIEW_ARRAY(profile->modules.items, profile->modules.count),
                          .context = profile };
}
