#include "wraps.h"

#include <stdlib.h>
#include <string.h>

/* A mail wraps long lines. One that begins like this goes on until it ends like that. */
static const struct wrap {
    const char *beginning, *ending;
    int max_lines;
} wraps[] = {
    { "Performance counter stats for", "(?:'|runs\\)):$", 16 },
    { "^\\s*metric expr ", " for \\S+$", 32 },
    { "#\\s+-?[\\d.,]+ %$", "%\\s+[A-Za-z]", 2 },
    { "^\\s*sys_perf_event_open: .*flags(?: 0x\\w+ =| 0x\\w+)?$", " = \\d+$", 2 },
    { GROUPS_LEAD "\\s*'?(?:\\{|$)", "\\}[^{}]*(?<!,)$", 64 },
    { "^\\s*\\S+:(?: \\d+){0,2}$", "^\\s*\\S+: \\d+ \\d+ \\d+$", 2 },
    { "^[\\s\\[]*\\{(?:\\s*\"|$)", "\\}[\\s,\\]]*$", 24 },
    { "(?:(?<!\\))\\s#|<not|\\(\\s*(?:\\+-\\s*(?:[\\d.,]+%)?)?)$",
      "[^#(+-](?<!<not)(?<!\\d%)$|#.*\\d%$", 3 },
};

struct wrap_patterns {
    struct pattern *beginnings[LENGTH(wraps)], *endings[LENGTH(wraps)];
};

struct wrap_patterns *wrap_patterns_new(void)
{
    struct wrap_patterns *patterns = memory_zeroed(1, sizeof *patterns);
    for (size_t i = 0; i < LENGTH(wraps); i++) {
        patterns->beginnings[i] = pattern_of_ours(wraps[i].beginning, 0);
        patterns->endings[i] = pattern_of_ours(wraps[i].ending, 0);
    }
    return patterns;
}

void wrap_patterns_free(struct wrap_patterns *patterns)
{
    for (size_t i = 0; i < LENGTH(wraps); i++) {
        pattern_free(patterns->beginnings[i]);
        pattern_free(patterns->endings[i]);
    }
    free(patterns);
}

char *stat_unwrap(struct wrap_patterns *patterns, const struct report_builder *builder,
                  size_t *index)
{
    const char *first = builder->lines.items[*index].text;
    for (size_t w = 0; w < LENGTH(wraps); w++) {
        if (!pattern_match(patterns->beginnings[w], first))
            continue;
        char *text = memory_string(first);
        size_t last = *index;
        for (int i = 1; i < wraps[w].max_lines && !pattern_match(patterns->endings[w], text) &&
                        report_builder_next_line(builder, last) < builder->lines.count;
             i++) {
            last = report_builder_next_line(builder, last);
            char *longer = memory_printf("%s %s", text,
                                         builder->lines.items[last].text +
                                             strspn(builder->lines.items[last].text, " "));
            free(text);
            text = longer;
        }
        if (pattern_match(patterns->endings[w], text)) {
            *index = last;
            return text;
        }
        free(text);
    }
    return memory_string(first);
}
