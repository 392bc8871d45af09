#include <string.h>

#include "weft/comparison.h"
#include "weft/sheet.h"

static struct side_source own_account(const struct trace *trace)
{
    if (trace->sharding == BY_LIST)
        return (struct side_source){ ACCOUNT_CLAIM, trace,
                                     trace->claim_paths[CLAIM_BY_CPU] ? CLAIM_BY_CPU
                                                                      : CLAIM_SERIAL };
    return (struct side_source){ .account = trace->sharding == BY_THREAD || trace_is_capture(trace)
                                                ? ACCOUNT_MARKERS
                                                : ACCOUNT_REPLAY,
                                 .trace = trace };
}

bool find_recording(const struct trace *derived, const char *path, struct trace **recording,
                    struct error *error)
{
    const char *candidate = path ? path : derived->source_path;
    *recording = candidate ? trace_open(candidate, error) : NULL;
    if (*recording && (*recording)->sharding != BY_THREAD) {
        error_set(error, "%s: --trace needs a recorded trace, and this is a %s", candidate,
                  (*recording)->format_name);
        trace_close(*recording);
        *recording = NULL;
    }
    return *recording || !path;
}

bool pairing_within(struct pairing *pairing, const struct trace *trace, struct error *error)
{
    pairing->recording = trace;
    pairing->sides[SIDE_A] = (struct side_source){ .account = ACCOUNT_MARKERS, .trace = trace };
    pairing->sides[SIDE_B] = own_account(trace);
    if (trace->sharding == BY_CORE)
        return true;
    if (trace_is_capture(trace))
        return error_set(error,
                         "%s: a kernel capture has only one schedule; name a second capture too",
                         trace->path);
    if (trace_is_listing(trace))
        return error_set(error, "%s: a %s is compared with its trace; name that with --trace",
                         trace->path,
                         trace->sharding == BY_LIST ? "schedule file" : "simulator's journal");
    pairing->sides[SIDE_B] = (struct side_source){ ACCOUNT_CLAIM, trace, CLAIM_BY_CPU };
    if (trace->claim_paths[CLAIM_BY_CPU])
        return true;
    return error_set(
        error, "%s: %s, so there is nothing to compare its markers with; name a replay too",
        trace->path, trace->whole ? "there is no cpu_schedule" : "one shard has no cpu_schedule");
}

static const struct trace *first_with(const struct pairing *pairing, enum sharding sharding)
{
    for (size_t i = 0; i < LENGTH(pairing->owned); i++) {
        if (pairing->owned[i] && pairing->owned[i]->sharding == sharding)
            return pairing->owned[i];
    }
    return NULL;
}

static bool choose_captures(struct pairing *pairing, struct error *error)
{
    const struct trace *a = pairing->owned[SIDE_A];
    const struct trace *b = pairing->owned[SIDE_B];
    if (!b)
        return pairing_within(pairing, a, error);
    pairing->recording = a;
    pairing->sides[SIDE_A] = own_account(a);
    pairing->sides[SIDE_B] = own_account(b);
    return a->sharding == b->sharding ||
           error_set(error,
                     "%s is a %s and %s a %s; a kernel capture is compared only with another",
                     a->path, a->format_name, b->path, b->format_name);
}

static bool choose_flat(struct pairing *pairing, struct error *error)
{
    const struct trace *a = pairing->owned[SIDE_A];
    const struct trace *b = pairing->owned[SIDE_B] ? pairing->owned[SIDE_B] : a;
    pairing->recording = a;
    pairing->sides[SIDE_A] = own_account(a);
    pairing->sides[SIDE_B] = own_account(b);
    if (a == b && !(trace_is_report(a) && a->sheet->measurements.count > 1))
        return error_set(error, "%s: a %s is compared with a second one; name that too", a->path,
                         a->format_name);
    if (a->sharding != b->sharding || a->lists_instructions != b->lists_instructions)
        return error_set(
            error,
            "%s is a %s and %s a %s, which cannot be lined up; weft explain compares their counts",
            a->path, a->format_name, b->path, b->format_name);
    return true;
}

static bool choose_sides(struct pairing *pairing, const char *trace_path, struct error *error)
{
    struct trace *a = pairing->owned[SIDE_A];
    struct trace *b = pairing->owned[SIDE_B];
    struct trace **behind = &pairing->owned[SIDE_COUNT];
    if (trace_is_flat(a) || (b && trace_is_flat(b)))
        return choose_flat(pairing, error);
    if (first_with(pairing, BY_KERNEL))
        return choose_captures(pairing, error);
    if (!first_with(pairing, BY_THREAD) && !find_recording(a, trace_path, behind, error))
        return false;
    if (!first_with(pairing, BY_THREAD) && b)
        find_recording(b, NULL, behind, error);

    const struct trace *recording = first_with(pairing, BY_THREAD);
    recording = recording ? recording : first_with(pairing, BY_CORE);
    if (!recording && b && a->sharding == BY_OUTPUT && b->sharding == BY_OUTPUT)
        recording = a;
    if (!recording || (!b && recording == a))
        return pairing_within(pairing, a, error);
    if (!recording->whole && recording->sharding == BY_THREAD && b && (a->whole || b->whole))
        return error_set(error,
                         "%s: one shard lacks the other threads of a schedule; name its directory",
                         recording->path);
    pairing->recording = recording;
    pairing->sides[SIDE_A] = own_account(b ? a : recording);
    pairing->sides[SIDE_B] = own_account(b ? b : a);
    return true;
}

bool pairing_open(struct pairing *pairing, const char *a, const char *b, struct pairing_hints hints,
                  struct error *error)
{
    *pairing = (struct pairing){ 0 };
    pairing->owned[SIDE_A] = trace_open_with_pattern(a, hints.pattern, error);
    if (pairing->owned[SIDE_A] && b)
        pairing->owned[SIDE_B] = trace_open_with_pattern(b, hints.pattern, error);
    if (pairing->owned[SIDE_A] && (!b || pairing->owned[SIDE_B]) &&
        choose_sides(pairing, hints.trace_path, error))
        return true;
    pairing_close(pairing);
    return false;
}

struct pairing pairing_over(const struct trace *recording, struct trace *derived)
{
    return (
        struct pairing){ recording, { own_account(recording), own_account(derived) }, { derived } };
}

void pairing_close(struct pairing *pairing)
{
    for (size_t i = 0; i < LENGTH(pairing->owned); i++)
        trace_close(pairing->owned[i]);
    memset(pairing, 0, sizeof *pairing);
}

const char *pairing_side_path(const struct pairing *pairing, enum side side)
{
    const struct side_source *source = &pairing->sides[side];
    return source->account == ACCOUNT_CLAIM ? source->trace->claim_paths[source->claim]
                                            : source->trace->path;
}
