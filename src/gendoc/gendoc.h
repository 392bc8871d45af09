/* The parts of the manual page and of the completions that come from the program's tables. Each
 * function prints one to standard output. */
#ifndef WEFT_GENDOC_GENDOC_H
#define WEFT_GENDOC_GENDOC_H

#include "../cli/options.h"

void manual_synopsis(void);
void manual_commands(void);
void manual_options(void);
void manual_keys(void);

/* These print words with blanks between them, for any shell. */
void shell_commands(void);
void shell_commands_with_pattern(void);
void shell_options_with_value(void);

void shell_bash_options(void);
void shell_bash_values(void);
void shell_zsh_commands(void);
void shell_zsh_options(void);
void shell_fish_commands(void);
void shell_fish_options(void);

#endif
