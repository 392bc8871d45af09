/* A tool of the build, which is never installed. It copies a template from standard input to
 * standard output, and puts a part from the program's tables in the place of each @NAME@. */
#include <stdlib.h>
#include <string.h>

#include "../cli/version.h"
#include "gendoc.h"

static void print_version(void)
{
    fputs(WEFT_VERSION, stdout);
}

static const struct {
    const char *name;
    void (*print)(void);
} parts[] = {
    { "VERSION", print_version },
    { "MANUAL_SYNOPSIS", manual_synopsis },
    { "MANUAL_COMMANDS", manual_commands },
    { "MANUAL_OPTIONS", manual_options },
    { "MANUAL_KEYS", manual_keys },
    { "COMMANDS", shell_commands },
    { "COMMANDS_WITH_PATTERN", shell_commands_with_pattern },
    { "OPTIONS_WITH_VALUE", shell_options_with_value },
    { "BASH_OPTIONS", shell_bash_options },
    { "BASH_VALUES", shell_bash_values },
    { "ZSH_COMMANDS", shell_zsh_commands },
    { "ZSH_OPTIONS", shell_zsh_options },
    { "FISH_COMMANDS", shell_fish_commands },
    { "FISH_OPTIONS", shell_fish_options },
};

static bool print_part(const char *name)
{
    for (size_t i = 0; i < LENGTH(parts); i++) {
        if (strcmp(name, parts[i].name) == 0) {
            parts[i].print();
            return true;
        }
    }
    fprintf(stderr, "gendoc: there is no part @%s@\n", name);
    return false;
}

static bool fill_line(const char *line)
{
    for (; *line; line++) {
        size_t length = *line == '@' ? strspn(line + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_") : 0;
        if (length == 0 || line[length + 1] != '@')
            putchar(*line);
        else if (print_part(str64_printf("%.*s", (int)length, line + 1).text))
            line += length + 1;
        else
            return false;
    }
    return true;
}

int main(void)
{
    char *line = NULL;
    size_t capacity = 0;
    bool is_filled = true;
    while (is_filled && getline(&line, &capacity, stdin) > 0)
        is_filled = fill_line(line);
    free(line);
    return is_filled && !ferror(stdin) && fflush(stdout) == 0 && !ferror(stdout) ? EXIT_SUCCESS
                                                                                 : EXIT_FAILURE;
}
