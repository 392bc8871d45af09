/* The message in the status line. It stays until the cursor next moves. */
#ifndef WEFT_UI_STATUS_H
#define WEFT_UI_STATUS_H

#include "theme.h"
#include "weft/base/text.h"
#include "weft/model/finding.h"

struct status {
    enum role role;
    struct str64 lead;  /* "▲ 1/3" */
    struct str512 text; /* empty if there is no message */
};

void status_show(struct status *status, enum role role, const char *lead, struct str512 text);
void status_info(struct status *status, const char *format, ...) PRINTF_LIKE(2, 3);
void status_error(struct status *status, const struct error *error);
void status_clear(struct status *status);

/* Says that a pattern has hit PCRE2's match limit. */
void status_match_limit(struct status *status);

static inline enum role severity_role(enum severity severity)
{
    static const enum role roles[] = { ROLE_ERROR, ROLE_WARNING, ROLE_NOTE };
    return roles[severity];
}

#endif
