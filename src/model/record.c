#include "weft/model/record.h"

#include <string.h>

_Static_assert(RECORD_KINDS <= 32, "a set of kinds has 32 bits");

static const char *const names[RECORD_KINDS] = {
    [RECORD_IFETCH] = "ifetch",
    [RECORD_NON_FETCHED] = "non-fetched",
    [RECORD_READ] = "read",
    [RECORD_WRITE] = "write",
    [RECORD_PREFETCH] = "prefetch",
    [RECORD_IFLUSH] = "iflush",
    [RECORD_DFLUSH] = "dflush",
    [RECORD_MARKER] = "marker",
    [RECORD_TIMESTAMP_MARKER] = "marker",
    [RECORD_CPU_MARKER] = "marker",
    [RECORD_EXIT] = "exit",
    [RECORD_INVALID] = "invalid",
    [RECORD_ENTRY] = "entry",
    [RECORD_CPU_ENTRY] = "entry",
    [RECORD_RUN_ENTRY] = "entry",
    [RECORD_INVALID_ENTRY] = "entry",
    [RECORD_LINE] = "line",
    [RECORD_CPU_LINE] = "line",
    [RECORD_SWITCH] = "switch",
    [RECORD_SWITCH_OUT] = "switch-out",
    [RECORD_SWITCH_IN] = "switch-in",
    [RECORD_WAKE_UP] = "wake-up",
    [RECORD_MIGRATION] = "migration",
    [RECORD_RUNTIME] = "runtime",
    [RECORD_SAMPLE] = "sample",
    [RECORD_EVENT] = "event",
    [RECORD_FIGURE] = "figure",
};

const char *record_kind_name(enum record_kind kind)
{
    return names[kind];
}

struct str512 record_kind_names(void)
{
    struct str512 text = str512_printf("%s", names[0]);
    for (size_t kind = 1; kind < RECORD_KINDS; kind++) {
        if (strcmp(names[kind], names[kind - 1]) != 0)
            str512_append(&text, ", %s", names[kind]);
    }
    return text;
}

uint32_t record_kinds_named(const char *name)
{
    uint32_t kinds = 0;
    for (size_t kind = 0; kind < RECORD_KINDS; kind++)
        kinds |= (uint32_t)(strcmp(names[kind], name) == 0) << kind;
    return kinds;
}
