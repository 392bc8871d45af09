#include "ini_file.h"

#include <ctype.h>
#include <ini.h>
#include <stdlib.h>
#include <string.h>

#include "weft/io/lines.h"

struct reading {
    struct lines *lines; /* or NULL, for the text */
    const char *text;
    ini_taker *take;
    void *context;
    int line;
    int refused_line; /* or 0 */
    struct error cause;
};

static char *read_line(char *buffer, int size, void *context)
{
    struct reading *reading = context;
    const char *line = reading->lines ? lines_next(reading->lines) : reading->text;
    if (!line || (!reading->lines && !*line) || reading->refused_line)
        return NULL;
    size_t length = strcspn(line, "\n");
    reading->text = line + length + (line[length] != '\0');
    reading->line++;
    /* To inih, an indented line would continue the one before. */
    size_t indent = strspn(line, " \t");
    bool is_comment = line[indent] == ';' || line[indent] == '#';
    length = is_comment ? 0 : length - indent;
    if (length + 2 >= (size_t)size) {
        error_set(&reading->cause, "the line is longer than %d bytes", size - 3);
        reading->refused_line = reading->line;
        return NULL;
    }
    snprintf(buffer, (size_t)size, "%.*s\n", (int)length, line + indent);
    return buffer;
}

static struct str64 in_small_letters(const char *text)
{
    struct str64 word = str64_printf("%s", text);
    for (char *at = word.text; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return word;
}

/* Without the comment or the quotes that other event parsers of INI allow. */
static struct str512 bare(const char *value)
{
    const char *comment = strncmp(value, "# ", 2) == 0 ? value : strstr(value, " # ");
    struct str512 text =
        str512_printf("%.*s", (int)(comment ? (size_t)(comment - value) : strlen(value)), value);
    text_trim_end(text.text);
    size_t length = strlen(text.text);
    bool is_quoted = length >= 2 && value[0] == '"' && value[length - 1] == '"';
    return is_quoted ? str512_printf("%.*s", (int)length - 2, value + 1) : text;
}

static int take_entry(void *context, const char *section, const char *name, const char *value)
{
    struct reading *reading = context;
    if (!reading->take(reading->context,
                       (struct ini_entry){ in_small_letters(section).text,
                                           in_small_letters(name).text, bare(value).text },
                       &reading->cause))
        reading->refused_line = reading->line;
    return true;
}

static bool parse(const char *name, struct reading *reading, struct error *error)
{
    int malformed_line = ini_parse_stream(read_line, reading, take_entry, reading);
    if (malformed_line != 0)
        return error_set(error, "%s, line %d: expected [SECTION] or NAME = VALUE", name,
                         malformed_line);
    return !reading->refused_line ||
           error_set(error, "%s, line %d: %s", name, reading->refused_line, reading->cause.message);
}

bool ini_file_read(const char *path, ini_taker *take, void *context, struct error *error)
{
    struct container container;
    if (!container_open(&container, path, error))
        return false;
    struct reading reading = { .lines = lines_open(&container), .take = take, .context = context };
    bool is_read = parse(path, &reading, error);
    lines_close(reading.lines);
    container_close(&container);
    return is_read;
}

bool ini_file_read_text(const char *name, const char *text, ini_taker *take, void *context,
                        struct error *error)
{
    return parse(name, &(struct reading){ .text = text, .take = take, .context = context }, error);
}

char *ini_file_path(const char *name)
{
    char *directory = path_of_user("XDG_CONFIG_HOME", ".config");
    char *path = directory ? path_join(directory, name) : NULL;
    free(directory);
    return path;
}
