#include "state.h"

#include <stdarg.h>
#include <stdlib.h>

void tell(struct explorer *explorer, enum role role, const char *lead, struct sentence text)
{
    explorer->message = (struct message){ role, text_word("%s", lead), text };
}

void tell_note(struct explorer *explorer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = memory_vprintf(format, arguments);
    va_end(arguments);
    tell(explorer, ROLE_NOTE, "", text_sentence("%s", text));
    free(text);
}

void tell_error(struct explorer *explorer, const struct error *error)
{
    tell(explorer, ROLE_WARNING, "", text_sentence("%.500s", error->message));
}
