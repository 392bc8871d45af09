/* Keeps the sites that are known, and finds those that are wanted. */
#include "weft/analysis/sites.h"

#include <stdlib.h>

struct known_site {
    struct site_key key; /* first, so that by_key orders both kinds of rows */
    struct site site;
};

TABLE_OF(known_site)
TABLE_OF(site_key)

/* Orders the keys of each kind as their records lie in the files. */
static int by_key(const void *left, const void *right)
{
    const struct site_key *a = left;
    const struct site_key *b = right;
    ORDER_BY(a->kind, b->kind);
    ORDER_BY(a->location.stream, b->location.stream);
    ORDER_BY(a->location.instruction, b->location.instruction);
    ORDER_BY(a->location.record, b->location.record);
    ORDER_BY(a->address, b->address);
    return 0;
}

static bool is_before(const void *row, const void *key)
{
    return by_key(row, key) < 0;
}

struct site_key site_key_of_instruction(const struct location *location)
{
    bool has_instruction = location->stream != NO_STREAM && location->instruction != UNKNOWN;
    return (struct site_key){ has_instruction ? SITE_OF_INSTRUCTION : SITE_NONE, *location, 0 };
}

struct site_key site_key_of_finding(const struct finding *finding)
{
    bool has_site = finding->severity != SEVERITY_NOTE && finding->check != CHECK_MEMBER_CRC;
    return has_site ? site_key_of_instruction(&finding->location)
                    : (struct site_key){ .kind = SITE_NONE };
}

struct site_key site_key_of_gap(const struct gap *gap)
{
    const struct wait *wait = &gap->wait;
    if (!gap_is_delay(gap))
        return (struct site_key){ SITE_OF_STACK, gap->location, 0 };
    /* Where a delay is in doubt, the thread may have run since that switch-out. */
    bool has_switch_out =
        wait->start_record != 0 &&
        !(wait->doubts & (gap->is_whole_wait ? 0 : DELAY_DOUBTS | DOUBT_SLEEP_LOSS));
    struct location location = { 0, wait->tid, NO_ID, wait->start_record, UNKNOWN, UNKNOWN };
    return (struct site_key){ has_switch_out ? SITE_OF_STACK : SITE_NONE, location, 0 };
}

bool trace_has_sites(const struct trace *trace)
{
    return trace_has(trace, CAP_FUNCTION_NAMES) &&
           (trace_has(trace, CAP_INSTRUCTIONS) || trace_has(trace, CAP_CALL_STACKS));
}

struct sites *sites_new(const struct snapshot *snapshot)
{
    struct pager *pager = table_pager(snapshot->entries);
    struct sites *sites = memory_zeroed(1, sizeof *sites);
    sites->known = table_new(pager, sizeof(struct known_site));
    sites->wanted = table_new(pager, sizeof(struct site_key));
    return sites;
}

void sites_free(struct sites *sites)
{
    if (!sites)
        return;
    table_free(sites->known);
    table_free(sites->wanted);
    free(sites);
}

/* Returns true if a row of the known sites has a key, and then copies its site. */
static bool is_known_at(const struct sites *sites, uint64_t row, const struct site_key *key,
                        struct site *site)
{
    if (row == table_count(sites->known))
        return false;
    struct known_site known = known_site_at(sites->known, row);
    if (by_key(&known.key, key) != 0)
        return false;
    *site = known.site;
    return true;
}

struct site sites_get(struct sites *sites, struct site_key key)
{
    struct site site = site_unknown();
    if (!sites || key.kind == SITE_NONE)
        return site;
    uint64_t row = table_search(sites->known, 0, table_count(sites->known), is_before, &key);
    if (!is_known_at(sites, row, &key, &site))
        table_append(sites->wanted, &key);
    return site;
}

/* Tells an address from other hexadecimal numbers, such as a file type, by the word before it. */
static bool is_address(const char *text, const char *number)
{
    static const char *const words[] = { " at ", " to ", " for ", " @ ", " PC " };
    for (size_t i = 0; i < LENGTH(words); i++) {
        size_t length = strlen(words[i]);
        if ((size_t)(number - text) >= length && text_starts_with(number - length, words[i]))
            return true;
    }
    return false;
}

char *sites_name_addresses(struct sites *sites, const char *text)
{
    char *named = memory_string(text);
    for (char *number, *rest = named; sites && (number = strstr(rest, "0x"));) {
        struct site_key key = { SITE_OF_ADDRESS, location_nowhere(), strtoull(number, &rest, 16) };
        if (!is_address(named, number) || text_starts_with(rest, " <"))
            continue;
        struct frame frame = sites_get(sites, key).code;
        if (!frame.module)
            continue;
        char *longer =
            memory_printf("%.*s <%s>%s", (int)(rest - named), named, frame_text(&frame).text, rest);
        rest = longer + strlen(longer) - strlen(rest);
        free(named);
        named = longer;
    }
    return named;
}

char *finding_named_text(struct sites *sites, const struct finding *finding, const char *text)
{
    return sites_name_addresses(finding->severity == SEVERITY_NOTE ? NULL : sites, text);
}

/* Sets a frame to the code of the latest record up to a location that has some. Returns false if
 * cancelled. */
static bool find_instruction(const struct stack_query *query, const struct location *location,
                             struct frame *frame)
{
    struct reader *reader = readers_get_or_add(query->readers, location->stream);
    struct seek_target target = { SEEK_INSTRUCTION, location->instruction };
    if (!reader_seek(reader, target, query->progress))
        return false;
    for (struct record record; reader_next(reader, &record) && record.number <= location->record &&
                               record.instruction <= location->instruction;) {
        /* On a core, the latest instruction may be another thread's. */
        if (record.pc != UNKNOWN && record.tid == location->tid)
            *frame = reader_frame(reader, &record);
        if (location->record == UNKNOWN || record.number == location->record)
            break;
    }
    return true;
}

static bool find_site(struct stacks *stacks, const struct stack_query *query,
                      struct known_site *known)
{
    const struct site_key *key = &known->key;
    struct frame *code = &known->site.code;
    if (key->kind == SITE_OF_ADDRESS) {
        *code = trace_frame_at(query->snapshot->trace, key->address);
        frame_add_function(code);
        return true;
    }
    if (key->kind == SITE_OF_INSTRUCTION) {
        bool is_found = find_instruction(query, &key->location, code);
        known->site = site_of_frame(*code);
        return is_found;
    }
    struct call_stack stack = { 0 };
    bool is_found = !stacks || stacks_at(stacks, query, &key->location, &stack);
    if (!stack.is_stale)
        known->site = site_of_stack(&stack);
    call_stack_clear(&stack);
    return is_found;
}

struct table *sites_find(const struct sites *sites, struct stacks *stacks,
                         const struct stack_query *query)
{
    const struct table *known = sites->known;
    struct table *merged = table_new(table_pager(known), sizeof(struct known_site));
    uint64_t copied = 0;
    struct site_key previous = { .kind = SITE_NONE };
    table_sort(sites->wanted, by_key);
    for (uint64_t i = 0, count = table_count(sites->wanted); i < count; i++) {
        struct known_site found = { site_key_at(sites->wanted, i), site_unknown() };
        if (by_key(&found.key, &previous) == 0)
            continue;
        previous = found.key;
        uint64_t row = table_search(known, copied, table_count(known), is_before, &found.key);
        table_append_range(merged, known, copied, row - copied);
        copied = row;
        if (is_known_at(sites, row, &found.key, &found.site))
            continue;
        if (!progress_report(query->progress, i, count) || !find_site(stacks, query, &found)) {
            table_free(merged);
            return NULL;
        }
        table_append(merged, &found);
    }
    table_append_range(merged, known, copied, table_count(known) - copied);
    return merged;
}
