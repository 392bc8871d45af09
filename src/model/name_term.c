#include "name_term.h"

#include <stdlib.h>

/* Only a number after the last plus is an offset, since libstdc++ and operator+ are names. */
static struct name_query parse_query(const char *text, bool is_code)
{
    const char *plus = strrchr(text, '+');
    struct interval offset;
    if (!plus || plus == text || !record_filter_parse_addresses(plus + 1, &offset) ||
        offset.first != offset.last)
        return (struct name_query){ str512_printf("%s", text), UNKNOWN, is_code };
    return (struct name_query){ str512_printf("%.*s", (int)(plus - text), text), offset.first,
                                is_code };
}

bool name_term_resolve(struct name_term *term, const struct trace *trace, const char *name,
                       bool is_code, struct interval *bounds, struct error *error)
{
    const struct format *format = trace->format;
    struct error cause;
    *term = (struct name_term){ .query = parse_query(name, is_code) };
    if (!*name)
        return true;
    error_set(&cause, "this kind of trace has no names for %s", is_code ? "code" : "data");
    if (format->find_name)
        format->find_name(trace, &term->query, &term->ranges, &cause);
    if (term->ranges.count == 0 && !interval_is_any(*bounds))
        return true;
    term->tests_frames = !format->find_name && format->stacks && is_code;
    if (term->tests_frames)
        return true;
    *bounds = (struct interval){ UNKNOWN, 0 };
    for (size_t i = 0; i < term->ranges.count; i++)
        *bounds = (struct interval){ min_u64(bounds->first, term->ranges.items[i].first),
                                     max_u64(bounds->last, term->ranges.items[i].last) };
    return term->ranges.count > 0 ||
           error_set(error, "%s: found no %s \"%s\": %s", trace->path,
                     is_code ? "function" : "variable or function", name, cause.message);
}

void name_term_clear(struct name_term *term)
{
    free(term->ranges.items);
}

static bool is_place(const struct name_query *query, const char *name, uint64_t offset)
{
    return strcmp(query->name.text, name) == 0 &&
           (query->offset == UNKNOWN || query->offset == offset);
}

bool name_term_passes_frame(const struct name_term *term, const struct frame *frame)
{
    /* A symbol's ranges no longer count once its binary has been withdrawn. */
    if (term->ranges.count > 0 && frame->module && !frame->function)
        return strcmp(term->query.name.text, module_name(frame->module)) == 0;
    return !term->tests_frames ||
           (frame->function && is_place(&term->query, frame->function, frame->function_offset)) ||
           (frame->module && is_place(&term->query, module_name(frame->module), frame->offset));
}

static bool is_known(const struct trace *trace, const char *name, bool is_code,
                     struct interval bounds, struct error *error)
{
    struct name_term term;
    bool is_found = name_term_resolve(&term, trace, name, is_code, &bounds, error);
    name_term_clear(&term);
    return is_found;
}

bool record_filter_resolve(const struct record_filter *filter, const struct trace *trace,
                           struct error *error)
{
    return is_known(trace, filter->function.text, true, ANY_INTERVAL, error) &&
           is_known(trace, filter->pc_name.text, true, filter->pcs, error) &&
           is_known(trace, filter->address_name.text, false, filter->addresses, error);
}
