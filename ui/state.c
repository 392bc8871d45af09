#include "state.h"

#include <stdarg.h>
#include <stdlib.h>

void status_show(struct explorer *explorer, enum role role, const char *lead, struct str512 text)
{
    explorer->message = (struct message){ role, str64_printf("%s", lead), text };
}

void status_note(struct explorer *explorer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = memory_vprintf(format, arguments);
    va_end(arguments);
    status_show(explorer, ROLE_NOTE, "", str512_printf("%s", text));
    free(text);
}

void status_error(struct explorer *explorer, const struct error *error)
{
    status_show(explorer, ROLE_WARNING, "", str512_printf("%.500s", error->message));
}
