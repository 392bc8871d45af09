/* What text a regular expression cannot match without. It may miss some, and never invents any. */
#ifndef WEFT_MODEL_LITERALS_H
#define WEFT_MODEL_LITERALS_H

#include "weft/base/text.h"

/* Sets `words` to the pieces, in small letters and between blanks, that every match of the first
 * alternative holds. Returns the other alternatives, or NULL after the last. */
const char *literals_of(const char *expression, struct str512 *words);

#endif
