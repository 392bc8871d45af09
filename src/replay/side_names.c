/* Names the two sides of a diff: by their kinds, or else by what tells their paths apart. */
#include <ctype.h>

#include "weft/formats/dynamorio/schedules.h"
#include "weft/replay/comparison.h"

enum {
    MIN_NAME_BYTES = 3, /* a shorter name would look like a thread's label */
    MAX_NAME_BYTES = 16,
};

#define SEPARATORS "-_. " /* of the words in a name */

/* The same part of both paths, from `start` up to `end`. */
struct path_parts {
    const char *start[SIDE_COUNT];
    const char *end[SIDE_COUNT];
};

static const char *kind_of(const struct diff_inputs *inputs, enum side side)
{
    const struct side_source *source = &inputs->sides[side];
    const struct side_source *other = &inputs->sides[!side];
    if (source->source == SCHEDULE_FROM_FILE)
        return schedule_file_name(source->schedule_file);
    if (trace_has(source->trace, CAP_EXACT_RUNS))
        return "capture";
    if (trace_has(source->trace, CAP_COUNTERS))
        return "report";
    if (trace_has(source->trace, CAP_RUN_RECORDS))
        return dynamorio_of(source->trace)->ranks_threads ? "record_file" : "log";
    if (source->source == SCHEDULE_FROM_REPLAY && trace_has(source->trace, CAP_TIMES))
        return "replay";
    bool is_within_trace = other->trace == source->trace && other->source != source->source;
    return is_within_trace || other->source == SCHEDULE_FROM_FILE ? "markers" : "trace";
}

static size_t part_length(const struct path_parts *parts, enum side side)
{
    return (size_t)(parts->end[side] - parts->start[side]);
}

static bool are_equal(const struct path_parts *parts)
{
    return part_length(parts, SIDE_A) == part_length(parts, SIDE_B) &&
           memcmp(parts->start[SIDE_A], parts->start[SIDE_B], part_length(parts, SIDE_A)) == 0;
}

/* Returns the last components in which two paths differ. They are empty if there are none. */
static struct path_parts last_different_components(const char *const *paths)
{
    struct path_parts parts;
    for (enum side side = SIDE_A; side < SIDE_COUNT; side++)
        parts.start[side] = paths[side] + strlen(paths[side]);
    do {
        for (enum side side = SIDE_A; side < SIDE_COUNT; side++) {
            const char *at = parts.start[side];
            while (at > paths[side] && at[-1] == '/')
                at--;
            parts.end[side] = at;
            while (at > paths[side] && at[-1] != '/')
                at--;
            parts.start[side] = at;
        }
    } while (are_equal(&parts) && part_length(&parts, SIDE_A) > 0);
    return parts;
}

/* Removes the words with which both parts start, and those with which both end. */
static struct path_parts without_shared_words(struct path_parts parts, const char *separators,
                                              bool also_at_start)
{
    const struct path_parts whole = parts;
    size_t room = min_u64(part_length(&whole, SIDE_A), part_length(&whole, SIDE_B));
    for (size_t i = 0; also_at_start && i < room && whole.start[0][i] == whole.start[1][i]; i++) {
        for (enum side side = SIDE_A; side < SIDE_COUNT && strchr(separators, whole.start[0][i]);
             side++)
            parts.start[side] = whole.start[side] + i + 1;
    }
    room -= (size_t)(parts.start[SIDE_A] - whole.start[SIDE_A]);
    for (size_t i = 1; i <= room && *(whole.end[0] - i) == *(whole.end[1] - i); i++) {
        for (enum side side = SIDE_A; side < SIDE_COUNT && strchr(separators, *(whole.end[0] - i));
             side++)
            parts.end[side] = whole.end[side] - i;
    }
    return parts;
}

/* For `chain/perf.data` and `coarse.perf.data`, returns `chain` and `coarse`: one file has only the
 * usual name, so its directory tells what it is. The parts are empty for other paths. */
static struct path_parts directory_and_prefix(const char *const *paths, struct path_parts parts)
{
    const struct path_parts none = { { paths[SIDE_A], paths[SIDE_B] },
                                     { paths[SIDE_A], paths[SIDE_B] } };
    enum side plain = part_length(&parts, SIDE_A) < part_length(&parts, SIDE_B) ? SIDE_A : SIDE_B;
    size_t length = part_length(&parts, plain);
    size_t directory = (size_t)(parts.start[plain] - paths[plain]);
    const char *suffix = parts.end[!plain] - length;
    bool shares_directory = parts.start[!plain] == paths[!plain] + directory &&
                            memcmp(paths[SIDE_A], paths[SIDE_B], directory) == 0;
    if (directory == 0 || shares_directory || suffix == parts.start[!plain] ||
        !strchr(SEPARATORS, suffix[-1]) || memcmp(suffix, parts.start[plain], length) != 0)
        return none;
    parts.end[!plain] = suffix - 1;
    parts.end[plain] = --parts.start[plain];
    while (parts.start[plain] > paths[plain] && parts.start[plain][-1] != '/')
        parts.start[plain]--;
    return are_equal(&parts) ? none : parts;
}

static bool is_good_name(const char *name)
{
    bool has_letter = false;
    for (const unsigned char *at = (const unsigned char *)name; *at; at++)
        has_letter |= isalpha(*at) || *at > 0x7f;
    return has_letter && strlen(name) >= MIN_NAME_BYTES && strlen(name) <= MAX_NAME_BYTES;
}

/* Makes names of the parts, each after a prefix. Returns false if either would be a poor one. */
static bool name_by_parts(struct side_names *names, const char *prefix, struct path_parts parts)
{
    for (enum side side = SIDE_A; side < SIDE_COUNT; side++) {
        int length = (int)part_length(&parts, side);
        names->of[side] = str64_printf("%s%.*s", prefix, length, parts.start[side]);
        if (length == 0 || !is_good_name(names->of[side].text))
            return false;
    }
    return true;
}

struct side_names diff_inputs_side_names(const struct diff_inputs *inputs)
{
    struct side_names names;
    const char *paths[SIDE_COUNT];
    for (enum side side = SIDE_A; side < SIDE_COUNT; side++) {
        names.of[side] = str64_printf("%s", kind_of(inputs, side));
        paths[side] = diff_inputs_side_path(inputs, side);
    }
    if (strcmp(names.of[SIDE_A].text, names.of[SIDE_B].text) != 0)
        return names;
    struct str64 kind = str64_printf("%s ", names.of[SIDE_A].text);
    struct path_parts components = last_different_components(paths);
    struct path_parts words = without_shared_words(components, SEPARATORS, true);
    if (name_by_parts(&names, "", directory_and_prefix(paths, components)) ||
        name_by_parts(&names, "", words) ||
        name_by_parts(&names, "", without_shared_words(components, ".", false)) ||
        name_by_parts(&names, kind.text, words))
        return names;
    return (struct side_names){ { { "first" }, { "second" } } };
}
