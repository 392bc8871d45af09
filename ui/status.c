#include "status.h"

#include <stdarg.h>
#include <stdlib.h>

void status_show(struct status *status, enum role role, const char *lead, struct str512 text)
{
    *status = (struct status){ role, str64_printf("%s", lead), text };
}

void status_info(struct status *status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = memory_vprintf(format, arguments);
    va_end(arguments);
    status_show(status, ROLE_NOTE, "", str512_printf("%s", text));
    free(text);
}

void status_error(struct status *status, const struct error *error)
{
    status_show(status, ROLE_WARNING, "", str512_printf("%s", error->message));
}

void status_clear(struct status *status)
{
    *status = (struct status){ 0 };
}

void status_match_limit(struct status *status)
{
    status_show(status, ROLE_WARNING, "",
                str512_printf("The pattern takes too many steps; avoid repeats within repeats."));
}
