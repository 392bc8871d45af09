/* A match that fails is told apart from a subject that does not match. */
#include "support.h"
#include "weft/base/pattern.h"

TEST(a_match_that_is_given_up_is_counted_with_its_subject)
{
    struct pattern *pattern = pattern_of_ours("^\\s*(\\w+\\s?)*:", 0);
    uint64_t before = pattern_runaways().count;
    assert_false(pattern_match(pattern, "ab!:"));
    assert_false(pattern_ran_away(pattern));
    assert_int_equal(pattern_runaways().count, before);

    assert_false(pattern_match(pattern, "  baaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa!:"));
    assert_true(pattern_ran_away(pattern));
    struct runaways runaways = pattern_runaways();
    assert_int_equal(runaways.count, before + 1);
    assert_memory_equal(runaways.latest.text, "baaa", 4);
    pattern_free(pattern);
}
