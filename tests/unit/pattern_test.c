/* A match that fails is told apart from a subject that does not match. */
#include "support.h"
#include "weft/base/pattern.h"

TEST(a_match_that_is_given_up_is_counted_with_its_subject)
{
    struct pattern *pattern = pattern_new_builtin("^\\s*(\\w+\\s?)*:", 0);
    uint64_t before = pattern_limit_hits().count;
    assert_false(pattern_match(pattern, "ab!:"));
    assert_false(pattern_hit_limit(pattern));
    assert_int_equal(pattern_limit_hits().count, before);

    assert_false(pattern_match(pattern, "  baaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa!:"));
    assert_true(pattern_hit_limit(pattern));
    struct limit_hits limit_hits = pattern_limit_hits();
    assert_int_equal(limit_hits.count, before + 1);
    assert_memory_equal(limit_hits.latest.text, "baaa", 4);
    pattern_free(pattern);
}
