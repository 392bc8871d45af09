/* Undoes what a mail does to pasted text: quoting with ">", and the quoted-printable encoding. */
#ifndef WEFT_IO_MAIL_H
#define WEFT_IO_MAIL_H

#include <stdbool.h>
#include <stddef.h>

#include "weft/base/text.h"

/* What the lines so far show. Zeroed, it stands before the first line. */
struct mail_quoting {
    size_t depth;         /* of the previous line's quoting */
    bool is_in_paragraph; /* the previous line has text, and does not end in a colon */
};

/* The line without its quote marks. Every line of the text must pass through here, in order.
 * `next_has_mark` tells whether the next line starts with ">". It is needed only for a line that
 * starts with one itself, at depth 0. */
const char *mail_unquote(struct mail_quoting *quoting, const char *line, size_t length,
                         bool next_has_mark);

/* The MIME part that a line is in. Zeroed, it stands before the first line. */
struct mail_part {
    struct str512 boundary;  /* the line that began the part, or empty */
    struct str512 candidate; /* a line like that, with only headers since */
    bool is_quoted_printable;
};

/* True if a header has declared this line's part to be quoted-printable. Every line of the text
 * must pass through here, in order. */
bool mail_is_encoded(struct mail_part *part, const char *line);

/* Decodes a quoted-printable line in place. True if it ends in a soft line break, so that the next
 * line continues it. */
bool mail_decode(char *line);

#endif
