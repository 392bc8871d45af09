#include "literals.h"

#include <ctype.h>
#include <string.h>

/* Options, verbs, quoting and comments change what all the rest means. */
static bool is_plain(const char *expression)
{
    for (const char *at = expression; *at; at++) {
        if (at[0] == '(' && (at[1] == '*' || (at[1] == '?' && !strchr(":=!<>", at[2]))))
            return false;
        if (at[0] == '[' && at[1] == ':')
            return false;
        if (*at == '\\' && (!*++at || (isalnum((unsigned char)*at) && !strchr("dDsSwWbBhH", *at))))
            return false;
    }
    return true;
}

/* Past a class, an escape, a counted repeat or any one character. */
static const char *past_item(const char *at)
{
    if (*at == '\\')
        return at + 2;
    if (*at == '{')
        return at + 1 + strspn(at + 1, "0123456789, ") +
               (at[1 + strspn(at + 1, "0123456789, ")] == '}');
    if (*at != '[')
        return at + 1;
    at += 1 + (at[1] == '^');
    for (at += *at == ']'; *at && *at != ']';)
        at += *at == '\\' ? 2 : 1;
    return at + (*at == ']');
}

const char *literals_of(const char *expression, struct str512 *words)
{
    *words = (struct str512){ "" };
    if (!is_plain(expression))
        return NULL;
    int depth = 0;
    const char *at = expression;
    for (const char *next; *at && (*at != '|' || depth > 0); at = next) {
        next = past_item(at);
        depth += (*at == '(') - (*at == ')');
        bool is_literal = depth == 0 && (*at == '\\' ? !isalnum((unsigned char)at[1])
                                                     : !strchr("^$.[]()|?*+{}", *at));
        bool is_optional = *next && strchr("?*{", *next);
        str512_append(words, "%c",
                      is_literal && !is_optional ? tolower((unsigned char)next[-1]) : ' ');
    }
    return *at ? at + 1 : NULL;
}
