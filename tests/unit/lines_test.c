/* The line reader, and the reader of pasted text above it. */
#include <stdio.h>

#include "support.h"
#include "weft/io/pasted_text.h"

/* Writes `indent` blanks as a first line, and then the text. */
static struct container container_with(int indent, const char *text)
{
    const char *path = scratch_path();
    FILE *file = fopen(path, "we");
    fprintf(file, "%*s:\r\n%s", indent, "", text);
    fclose(file);
    struct container container;
    struct error error;
    assert_true(container_open(&container, path, &error));
    return container;
}

TEST(only_pasted_text_is_cleaned_and_unquoted)
{
    static const char *const saved[] = { ">a", ">b", "> \033[1mc\xc2\xa0z", "d", ">log" };
    static const char *const pasted[] = { "a", "b", "c z", "d", ">log" };
    /* Each byte of the text in turn is the last in the reader's buffer. */
    for (int indent = 32768 - 40; indent < 32768; indent++) {
        struct container container =
            container_with(indent, ">a\r\n>b\r\n> \033[1mc\xc2\xa0z\rd\n>log\r\n");
        struct pasted_text text = { .lines = lines_open(&container) };
        assert_int_equal(lines_read(text.lines, LINE_ENDS).length, indent + 1);
        for (size_t i = 0; i < LENGTH(saved); i++)
            assert_string_equal(lines_read(text.lines, LINE_ENDS).text, saved[i]);
        assert_null(lines_read(text.lines, LINE_ENDS).text);
        pasted_rewind(&text);
        assert_non_null(pasted_next_line(&text));
        for (size_t i = 0; i < LENGTH(pasted); i++)
            assert_string_equal(pasted_next_line(&text), pasted[i]);
        assert_null(pasted_next_line(&text));
        lines_close(text.lines);
        container_close(&container);
    }
}
