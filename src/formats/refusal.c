#include "weft/container.h"
#include "weft/format.h"
#include "weft/source.h"

void format_explain_refusal(const char *path, struct error *error)
{
    struct container container;
    if (!container_open(&container, path, error))
        return;
    unsigned char head[64];
    struct error problem = { "" };
    size_t got = 0;
    if (container.members.count > 0)
        got = source_peek(&container, 0, head, sizeof head, &problem);

    if (*problem.message)
        error_set(error, "%s: %s", path, problem.message);
    else if (container.recovered && got == 0)
        error_set(error, "%s: the zip is cut short before its first member", path);
    else if (got == 0 && container.members.count <= 1)
        error_set(error, "%s: the file is empty", path);
    else if (container.is_zip)
        error_set(error, "%s: not a trace that weft reads: the zip's first member is \"%s\"", path,
                  container.members.items[0].name);
    else
        error_set(error,
                  "%s: not a trace that weft reads: neither a drmemtrace nor a schedule file",
                  path);
    container_close(&container);
}
