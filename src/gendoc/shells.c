/* The completions' lists. The templates beside this file have the logic, and each defines the
 * functions that print_completer names. There the explorer is the command "explorer". */
#include <string.h>

#include "../../ui/theme_files.h"
#include "gendoc.h"
#include "weft/model/finding.h"

static const char *name_of(const struct command *command)
{
    return *command->name ? command->name : "explorer";
}

/* Prints text for use within double quotes, with a backslash before each of `special`. */
static void print_escaped(const char *text, const char *special)
{
    for (; *text; text++) {
        if (strchr(special, *text))
            putchar('\\');
        putchar(*text);
    }
}

static const char zsh_special[] = "\\\"$`[]", fish_special[] = "\\\"$";

/* Prints the call that offers an option's values. */
static void print_completer(const struct option_entry *entry)
{
    switch (entry->kind) {
    case VALUE_FREE:
        fputs("true", stdout);
        break;
    case VALUE_FILE:
        fputs("__weft_files", stdout);
        break;
    case VALUE_DIRECTORY:
        fputs("__weft_directories", stdout);
        break;
    case VALUE_CHOICE:
        fputs("__weft_words", stdout);
        for (const char *const *choice = entry->choices; *choice; choice++)
            printf(" %s", *choice);
        break;
    case VALUE_TYPE:
        fputs("__weft_words ", stdout);
        struct str512 names = record_kind_names();
        for (const char *letter = names.text; *letter; letter++) {
            if (*letter != ',')
                putchar(*letter);
        }
        break;
    case VALUE_THEME:
        fputs("__weft_themes", stdout);
        for (const struct theme_file *theme = theme_files; theme->name; theme++)
            printf(" %s", theme->name);
        break;
    case VALUE_CHECKS:
        fputs("__weft_list " WINDOWS_CHECKS, stdout);
        for (enum check check = 0; check < CHECK_COUNT; check++)
            printf(" %s", check_entry(check)->id);
        break;
    }
}

static void print_commands_taking(enum option_id option, const char *separator)
{
    const char *prefix = "";
    for (size_t i = 0; i < command_count; i++) {
        if (command_takes(commands[i], option)) {
            printf("%s%s", prefix, name_of(commands[i]));
            prefix = separator;
        }
    }
}

void shell_commands(void)
{
    for (size_t i = 1; i < command_count; i++)
        printf("%s%s", i > 1 ? " " : "", commands[i]->name);
}

void shell_commands_with_pattern(void)
{
    for (size_t i = 1; i < command_count; i++) {
        if (strstr(commands[i]->operands, "PATTERN") == commands[i]->operands)
            printf(" %s", commands[i]->name);
    }
}

void shell_options_with_value(void)
{
    for (enum option_id option = 0; option < OPTION_KINDS; option++) {
        const struct option_entry *entry = &option_table[option];
        if (entry->value)
            printf(" --%s", entry->name);
        if (entry->value && entry->letter)
            printf(" -%c", entry->letter);
    }
}

void shell_bash_options(void)
{
    for (size_t i = 0; i < command_count; i++) {
        printf("\n    %s) __weft_words", name_of(commands[i]));
        for (enum option_id option = 0; option < OPTION_KINDS; option++) {
            if (command_takes(commands[i], option))
                printf(" --%s", option_table[option].name);
        }
        fputs(" ;;", stdout);
    }
}

void shell_bash_values(void)
{
    for (enum option_id option = 0; option < OPTION_KINDS; option++) {
        const struct option_entry *entry = &option_table[option];
        if (entry->kind == VALUE_FREE)
            continue;
        printf("\n    --%s", entry->name);
        if (entry->letter)
            printf(" | -%c", entry->letter);
        fputs(") ", stdout);
        print_completer(entry);
        fputs(" ;;", stdout);
    }
}

void shell_zsh_commands(void)
{
    for (size_t i = 1; i < command_count; i++) {
        printf("\n        \"%s:", commands[i]->name);
        print_escaped(commands[i]->summary, zsh_special);
        putchar('"');
    }
}

void shell_zsh_options(void)
{
    for (enum option_id option = 0; option < OPTION_KINDS; option++) {
        const struct option_entry *entry = &option_table[option];
        fputs("\n    [[ $command == (", stdout);
        print_commands_taking(option, "|");
        fputs(") ]] && options+=(", stdout);
        if (entry->letter)
            printf("{-%c%s,", entry->letter, entry->value ? "+" : "");
        printf("--%s%s%s\"[", entry->name, entry->value ? "=" : "", entry->letter ? "}" : "");
        print_escaped(entry->help, zsh_special);
        putchar(']');
        if (entry->value)
            printf(":%s: ", entry->value);
        if (entry->kind != VALUE_FREE) /* else zsh shows the value's name */
            print_completer(entry);
        fputs("\")", stdout);
    }
}

void shell_fish_commands(void)
{
    for (size_t i = 1; i < command_count; i++) {
        printf("\ncomplete -c weft -n __weft_wants_command -a %s -d \"", commands[i]->name);
        print_escaped(commands[i]->summary, fish_special);
        putchar('"');
    }
}

void shell_fish_options(void)
{
    for (enum option_id option = 0; option < OPTION_KINDS; option++) {
        const struct option_entry *entry = &option_table[option];
        fputs("\ncomplete -c weft -n '__weft_command_is ", stdout);
        print_commands_taking(option, " ");
        printf("' -l %s", entry->name);
        if (entry->letter)
            printf(" -s %c", entry->letter);
        if (entry->value) {
            fputs(" -x -a '(", stdout);
            print_completer(entry);
            fputs(")'", stdout);
        }
        fputs(" -d \"", stdout);
        print_escaped(entry->help, fish_special);
        putchar('"');
    }
}
