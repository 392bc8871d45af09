/* The message in the status line. It stays until the cursor next moves. */
#pragma once

#include "theme.h"
#include "weft/base/text.h"
#include "weft/model/finding.h"

struct status {
    enum role role;
    struct str64 lead;  /* "▲ 1/3" */
    struct str512 text; /* empty if there is no message */
    bool is_unprompted; /* no key asked for it, so the cursor's position stays beside it */
};

/* These set the message from a format and its arguments. */
#define status_show(target, role, lead, ...) \
    (*(target) =                             \
         (struct status){ role, str64_printf("%s", lead), str512_printf(__VA_ARGS__), false })
#define status_info(status, ...) status_show(status, ROLE_NOTE, "", __VA_ARGS__)
#define status_warn(status, ...) status_show(status, ROLE_WARNING, "", __VA_ARGS__)

static inline void status_clear(struct status *status)
{
    *status = (struct status){ 0 };
}

/* Says that a pattern has hit PCRE2's match limit. */
static inline void status_match_limit(struct status *status)
{
    status_warn(status,
                "The pattern takes too many steps; avoid nested quantifiers such as (a+)+.");
}

static inline enum role severity_role(enum severity severity)
{
    static const enum role roles[] = { ROLE_ERROR, ROLE_WARNING, ROLE_NOTE };
    return roles[severity];
}
