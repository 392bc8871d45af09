/* Prints --help from the tables of commands and options. */
#include "options.h"

struct str64 command_title(const struct command *command)
{
    return str64_printf("weft%s%s", *command->name ? " " : "", command->name);
}

static void write_options(unsigned chosen, const char *heading, FILE *file)
{
    if (chosen)
        fprintf(file, "\n%s:\n", heading);
    for (enum option_id option = 0; option < OPTION_KINDS; option++) {
        const struct option_entry *entry = &option_table[option];
        struct str64 letter = str64_printf("-%c, ", entry->letter);
        struct str64 form = str64_printf("%s--%s %s", entry->letter ? letter.text : "", entry->name,
                                         entry->value ? entry->value : "");
        if (chosen & OPTION_BIT(option))
            fprintf(file, "  %-19s %s\n", form.text, entry->help);
    }
}

void help_write(const struct command *command, FILE *file)
{
    if (*command->name) {
        fprintf(file, "usage: weft %s %s\n\nGives %s.\n", command->name, command->operands,
                command->summary);
    } else {
        fputs("weft explores DynamoRIO traces and their replays, Linux scheduler captures, and "
              "the\nreports of Pin, VTune and perf stat.\n\nusage:\n",
              file);
        for (size_t i = 0; i < command_count; i++)
            fprintf(
                file, "  %-22s %s\n",
                str64_printf("%s %s", command_title(commands[i]).text, commands[i]->operands).text,
                commands[i]->summary);
    }
    write_options(command->options, *command->name ? "Options" : "Options of the explorer", file);
    write_options(COMMON_OPTIONS, "Options of every command", file);
    fprintf(file,
            "\nExample:\n  %s\n\nExit status: 0 for clean or equal, 1 for an error or a difference "
            "found, 2 for trouble.\n",
            command->example);
}
