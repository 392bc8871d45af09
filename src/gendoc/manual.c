/* The manual page's lists, as scdoc source. */
#include <string.h>

#include "../../ui/actions.h"
#include "gendoc.h"

/* Prints escaped text between two of scdoc's font marks: "*", "_", or none. */
static void print_marked(const char *mark, const char *text)
{
    fputs(mark, stdout);
    for (; *text; text++) {
        if (strchr("\\*_+", *text))
            putchar('\\');
        putchar(*text);
    }
    fputs(mark, stdout);
}

static void print_usage(const struct command *command)
{
    print_marked("*", command_title(command).text);
    fputs(" [_OPTION_...] ", stdout);
    print_marked("_", command->operands);
}

static void print_description(const char *text)
{
    fputs("\n\t", stdout);
    print_marked("", text);
}

void manual_synopsis(void)
{
    for (size_t i = 0; i < command_count; i++) {
        fputs(i > 0 ? "++\n" : "", stdout);
        print_usage(commands[i]);
    }
}

void manual_commands(void)
{
    for (size_t i = 0; i < command_count; i++) {
        print_usage(commands[i]);
        print_description(str512_printf("Gives %s.", commands[i]->summary).text);
        const char *prefix = "\n\n\tOptions: ";
        for (enum option_id option = 0; option < OPTION_KINDS; option++) {
            if (commands[i]->options & OPTION_BIT(option)) {
                printf("%s*--%s*", prefix, option_table[option].name);
                prefix = ", ";
            }
        }
        fputs("\n\n\tExample: ", stdout);
        print_marked("", commands[i]->example);
        fputs("\n\n", stdout);
    }
}

static void print_options(const char *heading, unsigned chosen)
{
    printf("## %s\n\n", heading);
    for (enum option_id option = 0; option < OPTION_KINDS; option++) {
        const struct option_entry *entry = &option_table[option];
        if (!(chosen & OPTION_BIT(option)))
            continue;
        if (entry->letter)
            printf("*-%c*, ", entry->letter);
        printf("*--%s*", entry->name);
        if (entry->value)
            printf(" _%s_", entry->value);
        print_description(entry->help);
        fputs("\n\n", stdout);
    }
}

void manual_options(void)
{
    print_options("Of the commands that list them", ~COMMON_OPTIONS);
    print_options("Of every command", COMMON_OPTIONS);
}

void manual_keys(void)
{
    for (size_t i = 0; i < action_count; i++) {
        if (actions[i].group)
            printf("## %s\n\n", actions[i].group);
        print_marked("*", actions[i].keys);
        printf(" (%s)", actions[i].name);
        print_description(actions[i].help);
        fputs("\n\n", stdout);
    }
}
