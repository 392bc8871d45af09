/* An entry is named by the hash of its key, and holds, in this machine's byte order:
 *
 *     | key | summary | counts | context | findings | annex | slices | census | CRC-64 of all that
 * |
 *
 * Only a kernel capture has a census.
 * A list is its count and then its items. A table's items are batches of packed rows.
 *
 * The key has the build's identity, because a scan's findings change with every check that is
 * mended and with the libraries that decode instructions. So no layout here has to last. */
#include "weft/cache.h"

#include <isa-l/crc64.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "cache_shelf.h"
#include "weft/build.h"
#include "weft/columns.h"
#include "weft/format.h"
#include "weft/path.h"

enum {
    CACHE_VERSION = 1,
    MOST_MESSAGE_BYTES = 65536,
};

/* It has no directory and no device, so that a trace may be moved, or mounted on many machines. */
struct key {
    uint64_t version;
    uint64_t build;
    uint64_t file_name; /* which messages quote */
    uint64_t declined;
    struct file_stamp stamp;
};

static uint64_t hash_of(uint64_t before, const void *bytes, size_t size)
{
    return crc64_ecma_refl(before, bytes, size);
}

static struct key key_of(const struct trace *trace, uint32_t stream)
{
    const struct container *container = trace->format->container_of(trace, stream);
    const char *name = path_name(container->path);
    struct key key = { CACHE_VERSION, build_identity(), hash_of(0, name, strlen(name)), 0,
                       container->stamp };
    for (enum check check = 0; check < CHECK_COUNT; check++) {
        if (trace->declined[check])
            key.declined = hash_of(key.declined, &check, sizeof check);
    }
    return key;
}

bool cache_takes(const struct cache *cache, const struct trace *trace)
{
    return cache->directory && trace->format->restore && trace->copy < 0;
}

/* An entry's file. Failure latches. */
struct ledger {
    FILE *file;
    uint64_t checksum;
    bool failed;
    unsigned char rows[PAGE_BYTES];
    unsigned char packed[COLUMNS_ROOM(PAGE_BYTES)];
};

static void put(struct ledger *ledger, const void *bytes, size_t size)
{
    fwrite(bytes, 1, size, ledger->file);
    ledger->checksum = hash_of(ledger->checksum, bytes, size);
}

static void put_number(struct ledger *ledger, uint64_t number)
{
    put(ledger, &number, sizeof number);
}

static bool get(struct ledger *ledger, void *bytes, size_t size)
{
    ledger->failed = ledger->failed || fread(bytes, 1, size, ledger->file) != size;
    if (!ledger->failed)
        ledger->checksum = hash_of(ledger->checksum, bytes, size);
    return !ledger->failed;
}

/* 0 on failure, which a number above `most` is too. */
static uint64_t get_number(struct ledger *ledger, uint64_t most)
{
    uint64_t number = 0;
    ledger->failed = !get(ledger, &number, sizeof number) || number > most;
    return ledger->failed ? 0 : number;
}

static void put_table(struct ledger *ledger, const struct table *table)
{
    size_t row_size = table_row_size(table);
    put_number(ledger, table_count(table));
    for (uint64_t first = 0; first < table_count(table); first += PAGE_BYTES / row_size) {
        size_t count = (size_t)lesser(PAGE_BYTES / row_size, table_count(table) - first);
        table_read(table, first, count, ledger->rows);
        size_t size = columns_pack(ledger->rows, count, row_size, ledger->packed);
        put_number(ledger, size);
        put(ledger, ledger->packed, size);
    }
}

/* `stream` is for the rows of a table of slices, and NO_STREAM for any other. */
static void get_table(struct ledger *ledger, struct table *table, uint32_t stream)
{
    size_t row_size = table_row_size(table);
    for (uint64_t left = get_number(ledger, UNKNOWN); left > 0;) {
        size_t count = (size_t)lesser(PAGE_BYTES / row_size, left);
        size_t size = (size_t)get_number(ledger, sizeof ledger->packed - sizeof(uint64_t));
        ledger->failed = !get(ledger, ledger->packed, size) ||
                         !columns_unpack(ledger->packed, size, count, row_size, ledger->rows);
        if (ledger->failed)
            return;
        /* A stream's number depends on which others are open. */
        for (size_t i = 0; i < count && stream != NO_STREAM; i++)
            memcpy(ledger->rows + i * row_size + offsetof(struct slice, stream), &stream,
                   sizeof stream);
        table_write(table, table_count(table), count, ledger->rows);
        left -= count;
    }
}

static void put_summary(struct ledger *ledger, const struct summary *summary)
{
    const uint64_t fields[] = { summary->records, summary->instructions, summary->damaged,
                                summary->doubtful, summary->mixed };
    put(ledger, fields, sizeof fields);
    put(ledger, summary->counts, MAX_COUNTERS * sizeof *summary->counts);
}

static struct summary get_summary(struct ledger *ledger, uint64_t *counts)
{
    struct summary summary = { .done = true, .counts = counts };
    summary.records = get_number(ledger, UNKNOWN - 1);
    summary.instructions = get_number(ledger, UNKNOWN);
    summary.damaged = get_number(ledger, true);
    summary.doubtful = get_number(ledger, true);
    summary.mixed = get_number(ledger, true);
    get(ledger, counts, MAX_COUNTERS * sizeof *counts);
    return summary;
}

static void put_findings(struct ledger *ledger, const struct findings *findings)
{
    put_number(ledger, findings->count);
    for (size_t i = 0; i < findings->count; i++) {
        struct finding finding = findings->items[i];
        const char *message = finding.message;
        finding.message = NULL;
        put(ledger, &finding, sizeof finding);
        put_number(ledger, strlen(message));
        put(ledger, message, strlen(message));
    }
}

static void get_findings(struct ledger *ledger, struct findings *findings, uint32_t stream)
{
    char *message = memory_resize(NULL, MOST_MESSAGE_BYTES, 1);
    struct finding finding;
    for (uint64_t left = get_number(ledger, UNKNOWN);
         left > 0 && get(ledger, &finding, sizeof finding); left--) {
        size_t size = (size_t)get_number(ledger, MOST_MESSAGE_BYTES);
        ledger->failed = !get(ledger, message, size) || (unsigned)finding.check >= CHECK_COUNT ||
                         (unsigned)finding.severity >= SEVERITY_COUNT;
        finding.place.stream = finding.place.stream == NO_STREAM ? NO_STREAM : stream;
        finding.other.stream = finding.other.stream == NO_STREAM ? NO_STREAM : stream;
        finding.contradicts[sizeof finding.contradicts - 1] = '\0';
        if (!ledger->failed)
            findings_add(findings, finding, "%.*s", (int)size, message);
    }
    free(message);
}

static void put_census(struct ledger *ledger, struct index *index)
{
    struct census census = index_read_census(index);
    put_number(ledger, census.tasks != NULL);
    if (census.tasks) {
        put(ledger, &census.totals, sizeof census.totals);
        put_number(ledger, census.cpus.count);
        for (size_t i = 0; i < census.cpus.count; i++)
            put(ledger, &census.cpus.items[i], sizeof census.cpus.items[i]);
        put_number(ledger, census.interrupts.count);
        for (size_t i = 0; i < census.interrupts.count; i++)
            put(ledger, &census.interrupts.items[i], sizeof census.interrupts.items[i]);
        put_table(ledger, census.tasks);
        put_table(ledger, census.log.delays);
        put_table(ledger, census.log.stays);
    }
    census_clear(&census);
}

/* The delays go straight into the index's tables. */
static struct census get_census(struct ledger *ledger, struct index *index)
{
    struct census census = census_empty();
    struct cpu_totals cpu;
    struct word name;
    if (!get_number(ledger, true))
        return census;
    get(ledger, &census.totals, sizeof census.totals);
    for (uint64_t left = get_number(ledger, UNKNOWN); left > 0 && get(ledger, &cpu, sizeof cpu);
         left--)
        VECTOR_PUSH(&census.cpus, cpu);
    for (uint64_t left = get_number(ledger, UNKNOWN); left > 0 && get(ledger, &name, sizeof name);
         left--) {
        name.text[sizeof name.text - 1] = '\0';
        VECTOR_PUSH(&census.interrupts, name);
    }
    census.tasks = table_new(index_pager(index), sizeof(struct task));
    census.log = index_delay_log(index);
    get_table(ledger, census.tasks, NO_STREAM);
    get_table(ledger, census.log.delays, NO_STREAM);
    get_table(ledger, census.log.stays, NO_STREAM);
    ledger->failed |= census.totals.delays != table_count(census.log.delays);
    return census;
}

static void drop_census(struct census *census)
{
    if (census->tasks) {
        table_truncate(census->log.delays, 0);
        table_truncate(census->log.stays, 0);
    }
    census_clear(census);
}

static struct ledger *ledger_new(FILE *file)
{
    /* Not zeroed: most entries are short, and there may be 100,000. */
    struct ledger *ledger = memory_resize(NULL, 1, sizeof *ledger);
    memset(ledger, 0, offsetof(struct ledger, rows));
    ledger->file = file;
    return ledger;
}

bool cache_load(const struct cache *cache, const struct trace *trace, uint32_t stream,
                struct index *index)
{
    struct key key = key_of(trace, stream);
    FILE *file = shelf_open(cache, hash_of(0, &key, sizeof key));
    if (!file)
        return false;
    struct ledger *ledger = ledger_new(file);
    struct key stored;
    uint64_t counts[MAX_COUNTERS];
    struct findings findings = { 0 };
    ledger->failed = !get(ledger, &stored, sizeof stored) || memcmp(&stored, &key, sizeof key) != 0;
    struct summary summary = get_summary(ledger, counts);
    uint64_t context = get_number(ledger, UNKNOWN);
    get_findings(ledger, &findings, stream);
    get_table(ledger, index_annex(index, stream), NO_STREAM);
    get_table(ledger, index_slices(index, stream), stream);
    struct census census = get_census(ledger, index);
    uint64_t checksum = ledger->checksum;
    bool is_sound = get_number(ledger, UNKNOWN) == checksum && !ledger->failed &&
                    context == trace->format->context_of(trace, stream, &summary) &&
                    trace->format->restore(trace, stream, index_annex(index, stream));
    if (is_sound && census.tasks)
        index_publish_census(index, census);
    else
        drop_census(&census);
    if (is_sound)
        index_publish(index, stream, &summary, &findings);
    else
        table_truncate(index_slices(index, stream), 0);
    table_truncate(index_annex(index, stream), 0);
    findings_clear(&findings);
    fclose(file);
    free(ledger);
    return is_sound;
}

/* A file that changes twice within one tick of its file system's clock keeps its stamp. */
bool cache_await_settled(const struct trace *trace, uint32_t stream, struct error *error)
{
    const uint64_t second_ns = 1000000000;
    const struct container *container = trace->format->container_of(trace, stream);
    bool is_coarse = container->stamp.changed_ns % second_ns == 0;
    uint64_t tick_ns = is_coarse ? 2 * second_ns : second_ns / 50;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    uint64_t age_ns = path_time_ns(now) - container->stamp.changed_ns;
    if (age_ns >= tick_ns)
        return true;
    if (is_coarse)
        return error_set(error, "%s: it was changed a moment ago; try again", container->path);
    return nanosleep(&(struct timespec){ .tv_nsec = (long)(tick_ns - age_ns) }, NULL) == 0 ||
           error_system(error, container->path);
}

/* Whether the file itself gave these results, and would give them again. */
static bool is_repeatable(const struct container *container, const struct findings *findings,
                          struct error *error)
{
    for (size_t i = 0; i < findings->count; i++) {
        if (findings->items[i].check == CHECK_UNREADABLE_FILE)
            return error_set(error, "%s", findings->items[i].message);
    }
    return path_has_stamp(container->path, &container->stamp) ||
           error_set(error, "%s: it changed while it was read", container->path);
}

bool cache_save(const struct cache *cache, const struct trace *trace, uint32_t stream,
                struct index *index, struct error *error)
{
    struct key key = key_of(trace, stream);
    uint64_t name = hash_of(0, &key, sizeof key);
    struct summary summary;
    struct findings findings = { 0 };
    const struct table *slices = index_read(index, stream, &summary, &findings);
    struct draft draft;
    bool is_kept = is_repeatable(trace->format->container_of(trace, stream), &findings, error) &&
                   shelf_begin(cache, name, &draft, error);
    if (is_kept) {
        struct ledger *ledger = ledger_new(draft.file);
        put(ledger, &key, sizeof key);
        put_summary(ledger, &summary);
        put_number(ledger, trace->format->context_of(trace, stream, &summary));
        put_findings(ledger, &findings);
        put_table(ledger, index_annex(index, stream));
        put_table(ledger, slices);
        put_census(ledger, index);
        put_number(ledger, ledger->checksum);
        free(ledger);
        is_kept = shelf_finish(cache, name, &draft, error);
    }
    findings_clear(&findings);
    return is_kept;
}
