#include "ini_file.h"

#include <ctype.h>
#include <ini.h>
#include <stdlib.h>
#include <string.h>

#include "weft/io/pasted_text.h"

struct parser {
    struct pasted_text input; /* without lines, `text` is read instead */
    const char *text;
    ini_entry_cb *handle;
    void *context;
    int line;
    int error_line; /* or 0 */
    struct error cause;
};

static char *read_line(char *buffer, int size, void *context)
{
    struct parser *parser = context;
    const char *line = parser->input.lines ? pasted_next_line(&parser->input) : parser->text;
    if (!line || (!parser->input.lines && !*line) || parser->error_line)
        return NULL;
    size_t length = strcspn(line, "\n");
    parser->text = line + length + (line[length] != '\0');
    parser->line++;
    /* To inih, an indented line would continue the one before. */
    size_t indent = strspn(line, " \t");
    bool is_comment = line[indent] == ';' || line[indent] == '#';
    length = is_comment ? 0 : length - indent;
    if (length + 2 >= (size_t)size) {
        error_set(&parser->cause, "the line is longer than %d bytes", size - 3);
        parser->error_line = parser->line;
        return NULL;
    }
    snprintf(buffer, (size_t)size, "%.*s\n", (int)length, line + indent);
    return buffer;
}

static struct str64 lower_case(const char *text)
{
    struct str64 word = str64_printf("%s", text);
    for (char *at = word.text; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return word;
}

/* Returns a value without the trailing comment or the quotes that other INI parsers allow. */
static struct str512 bare_value(const char *value)
{
    const char *comment = strncmp(value, "# ", 2) == 0 ? value : strstr(value, " # ");
    struct str512 text =
        str512_printf("%.*s", (int)(comment ? (size_t)(comment - value) : strlen(value)), value);
    text_trim_end(text.text);
    size_t length = strlen(text.text);
    bool is_quoted = length >= 2 && value[0] == '"' && value[length - 1] == '"';
    return is_quoted ? str512_printf("%.*s", (int)length - 2, value + 1) : text;
}

static int handle_entry(void *context, const char *section, const char *name, const char *value)
{
    struct parser *parser = context;
    if (!parser->handle(parser->context,
                        (struct ini_entry){ lower_case(section).text, lower_case(name).text,
                                            bare_value(value).text },
                        &parser->cause))
        parser->error_line = parser->line;
    return true;
}

static bool parse(const char *name, struct parser *parser, struct error *error)
{
    int malformed_line = ini_parse_stream(read_line, parser, handle_entry, parser);
    if (malformed_line != 0)
        return error_set(error, "%s, line %d: expected [SECTION] or NAME = VALUE", name,
                         malformed_line);
    return !parser->error_line ||
           error_set(error, "%s, line %d: %s", name, parser->error_line, parser->cause.message);
}

bool ini_file_read(const char *path, ini_entry_cb *handle, void *context, struct error *error)
{
    struct container container;
    if (!container_open(&container, path, error))
        return false;
    struct parser parser = { .input.lines = lines_open(&container),
                             .handle = handle,
                             .context = context };
    bool is_read = parse(path, &parser, error);
    lines_close(parser.input.lines);
    container_close(&container);
    return is_read;
}

bool ini_file_read_text(const char *name, const char *text, ini_entry_cb *handle, void *context,
                        struct error *error)
{
    return parse(name, &(struct parser){ .text = text, .handle = handle, .context = context },
                 error);
}

char *ini_file_path(const char *name)
{
    char *directory = path_xdg_directory("XDG_CONFIG_HOME", ".config");
    char *path = directory ? path_join(directory, name) : NULL;
    free(directory);
    return path;
}
