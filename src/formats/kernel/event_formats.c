#include "event_formats.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "weft/base/pattern.h"

struct tep_handle *event_formats_new(int long_size, bool is_big_endian)
{
    struct tep_handle *formats = tep_alloc();
    if (!formats)
        memory_fail("out of memory");
    tep_set_long_size(formats, long_size);
    tep_set_file_bigendian(formats, is_big_endian ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
    return formats;
}

#define BRACKETS "(?:\\[[\\w *+/()<>-]*+\\])"
#define FIELD                                                                              \
    "(?:[ \\t]*field(?: special)?: ?[A-Za-z_]\\w*+(?:[ *]++(?:__attribute__\\(\\([\\w(\" " \
    "]++\\)++|[A-Za-z_]\\w*+" BRACKETS "?))++;"                                            \
    "[ \\t]*offset:\\d{1,9};[ \\t]*size:\\d{1,9};(?:[ \\t]*signed:\\d;)?\\n)"

/* libtraceevent leaks memory where it gives up on a field. */
static bool has_whole_fields(const char *text)
{
    static struct pattern *fields; /* guarded by tracepoints_lock */
    if (!fields)
        fields = pattern_new_builtin(
            "^name: [\\w-]+\\nID: \\d{1,9}\\nformat:\\n" FIELD "++\\n" FIELD "*+\\n?\\z", 0);
    return pattern_match(fields, text);
}

/* libtraceevent can crash on a damaged "print fmt". So it is given only what weft uses of that: the
 * pairs of a bit and a letter, as far as they are whole. */
void event_formats_add(struct tep_handle *formats, const char *format, size_t size,
                       const char *system)
{
    char *text = memory_printf("%.*s", (int)size, format);
    char *printing = strstr(text, "print fmt:");
    struct str512 pairs = { "" };
    for (const char *pair = printing; pair && (pair = strchr(pair + 1, '{'));) {
        char *rest;
        char letters[3];
        char end = '\0';
        uint64_t bit = strtoull(pair + 1, &rest, 0);
        if (sscanf(rest, " , \"%2[A-Za-z]\" %c", letters, &end) == 2 && end == '}' &&
            strlen(pairs.text) + sizeof(struct str64) < sizeof pairs.text)
            str512_append(&pairs, ", { %" PRIu64 ", \"%s\" }", bit, letters);
    }
    if (printing)
        *printing = '\0';
    char *safe = *pairs.text ? memory_printf("%sprint fmt: \"%%s\", __print_flags(0, \"|\"%s)\n",
                                             text, pairs.text)
                             : memory_printf("%sprint fmt: \"\"\n", text);
    if (has_whole_fields(text))
        tep_parse_event(formats, safe, strlen(safe), system);
    free(safe);
    free(text);
}
