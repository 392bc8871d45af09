#include "weft/base/error.h"

#include <errno.h>
#include <string.h>

#include "weft/base/text.h"

bool error_set(struct error *error, const char *format, ...)
{
    /* Formatted aside, so that a caller may quote the message that it replaces. */
    struct error replacement;
    va_list arguments;
    va_start(arguments, format);
    text_vformat(replacement.message, sizeof replacement.message, format, arguments);
    va_end(arguments);
    *error = replacement;
    return false;
}

bool error_system(struct error *error, const char *path)
{
    return error_set(error, "%s: %s", path, strerror(errno));
}
