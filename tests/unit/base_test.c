#include <stdio.h>

#include "support.h"
#include "weft/base/json.h"
#include "weft/base/map.h"
#include "weft/base/path.h"
#include "weft/base/strings.h"
#include "weft/model/thread_text.h"

TEST(figures_read_well)
{
    assert_string_equal(text_count(216801).text, "216,801");
    assert_string_equal(text_count(UNKNOWN).text, "?");
    assert_string_equal(text_counted(1, "thread").text, "1 thread");
    assert_string_equal(text_counted(2, "entry").text, "2 entries");
    assert_string_equal(text_short_count(39398231, 6).text, "39.4M");
    assert_string_equal(text_short_count(999999, 6).text, "1.00M");
    assert_string_equal(text_duration(412000000).text, "412 ms");
    assert_string_equal(text_duration(999999999).text, "1.00 s");
    assert_string_equal(text_duration(7000).text, "7 us");
    assert_string_equal(text_offset(2164000000, 3).text, "+2.164 s");
    assert_string_equal(text_offset(2164000000, 0).text, "+2 s");
}

TEST(typed_figures_are_read_or_refused)
{
    uint64_t value;
    assert_true(text_parse_duration("1.5ms", &value) && value == 1500000);
    assert_true(text_parse_duration(".25 s", &value) && value == 250000000);
    assert_true(text_parse_duration("10\xc2\xb5s", &value) && value == 10000);
    assert_true(text_parse_size("1.5GiB", &value) && value == UINT64_C(3) << 29);
    assert_true(text_parse_count("22,416", &value) && value == 22416);
    assert_false(text_parse_duration("15", &value));
    assert_false(text_parse_duration("1,5ms", &value));
    assert_false(text_parse_count("-1", &value));
    assert_false(text_parse_count("99999999999999999999", &value));
}

TEST(control_bytes_stay_text)
{
    static const char hostile[] = "a\033[2J\xff\xc2\x9b\"\\\xc3\xa9\xe2\x80\xa8";
    char *written = NULL;
    size_t size;
    FILE *file = open_memstream(&written, &size);
    struct json json = { .file = file };
    text_write_escaped(file, hostile);
    json_begin_array(&json, NULL);
    json_string(&json, NULL, hostile);
    json_count(&json, NULL, UNKNOWN);
    json_timestamp(&json, NULL, 13442673243331719);
    json_end_array(&json);
    fclose(file);
    assert_string_equal(
        written,
        "a\\x1b[2J\\xff\\xc2\\x9b\"\\\xc3\xa9\\xe2\\x80\\xa8"
        "[\"a\\u001b[2J\\ufffd\\u009b\\\"\\\\\xc3\xa9\\u2028\", null, \"13442673243331719\"]\n");
    free(written);
}

static void assert_and_free(char *text, const char *expected)
{
    assert_string_equal(text, expected);
    free(text);
}

TEST(text_is_measured_and_clipped_in_cells)
{
    assert_int_equal(text_cells("検索-7"), 6);
    assert_int_equal(text_cells("e\xcc\x81"), 1);
    assert_int_equal(text_cells("\033\xff"), 8);
    assert_string_equal(text_excerpt("検索係", 6).text, "検索係");
    assert_string_equal(text_excerpt("検索係", 5).text, "検索…");
    assert_string_equal(text_excerpt("検索係", 4).text, "検…");
    assert_string_equal(text_excerpt("検索係", 0).text, "");
}

static char *repeated(const char *piece, size_t count)
{
    char *text = memory_string("");
    while (count-- > 0)
        memory_append(&text, "%s", piece);
    return text;
}

static void assert_is_elided(const char *text)
{
    assert_non_null(strstr(text, ELLIPSIS));
    while (*text)
        assert_int_not_equal(text_next_character(&text), TEXT_INVALID);
}

TEST(what_does_not_fit_is_elided_between_characters)
{
    static const char *const pieces[] = { "a", "検", "検 ", "é😀/" };
    for (size_t i = 0; i < LENGTH(pieces); i++) {
        char *name = repeated(pieces[i], 3000);
        for (size_t size = 8; size < 200; size++) {
            char *buffer = memory_resize(NULL, size, 1);
            text_format(buffer, size, "%s.", name);
            assert_is_elided(buffer);
            assert_int_equal(buffer[strlen(buffer) - 1], '.');
            free(buffer);
        }
        assert_is_elided(text_task(7, name).text);
        assert_non_null(strstr(text_task(7, name).text, " (T7)"));
        struct str512 list = { "" };
        for (int k = 0; k < 600; k++)
            str512_append(&list, "%s", pieces[i]);
        assert_is_elided(list.text);
        free(name);
    }
}

TEST(an_error_with_long_paths_keeps_its_cause)
{
    char *path = repeated("/folder", 570);
    struct error error;
    error_set(&error, "%s/a is of another run than %s/b: no tid is shared", path, path);
    assert_is_elided(error.message);
    assert_non_null(strstr(error.message, "/a is of another run than /folder"));
    assert_non_null(strstr(error.message, "/b: no tid is shared"));
    free(path);
}

TEST(the_string_pool_holds_any_length)
{
    static const size_t lengths[] = { 70000, 1, 48, 65534, 2, 65535, 65536, 3, 1 << 20, 4 };
    struct strings strings = { 0 };
    uint32_t ids[LENGTH(lengths)];
    char *text = memset(memory_resize(NULL, 1 << 20, 1), 'x', 1 << 20);
    for (size_t i = 0; i < LENGTH(lengths); i++)
        ids[i] = strings_intern(&strings, text, lengths[i]);
    for (size_t i = 0; i < LENGTH(lengths); i++) {
        assert_int_equal(strlen(strings_get(&strings, ids[i])), lengths[i]);
        assert_int_equal(strings_intern(&strings, text, lengths[i]), ids[i]);
    }
    strings_clear(&strings);
    free(text);
}

TEST(paths_and_shell_words)
{
    assert_and_free(text_shell_word("run.dir/raw"), "run.dir/raw");
    assert_and_free(text_shell_word("it's $(here)"), "'it'\\''s $(here)'");
    assert_and_free(path_parent("a/b"), "a");
    assert_and_free(path_parent("/a"), "/");
    assert_and_free(path_parent("a"), ".");
    assert_and_free(path_parent("."), "./..");
}

TEST(a_map_keeps_every_key)
{
    struct map map = { .value_size = sizeof(uint64_t) };
    for (uint64_t i = 0; i < 5000; i++)
        *(uint64_t *)map_get_or_add(&map, i << 40, NULL) = i;
    for (uint64_t i = 0; i < 5000; i++)
        assert_int_equal(*(uint64_t *)map_find(&map, i << 40), i);
    assert_null(map_find(&map, 1));
    assert_int_equal(map.count, 5000);
    map_clear(&map);
}
