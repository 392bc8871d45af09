/* The converter makes an entry of each marker, sorts them, and keeps the first of each row of
 * neighbours with one tid. Old converters kept them all, or sorted ties in any order.
 *
 * So there are two questions. Is the file exactly what a converter writes today, or wrote before it
 * collapsed? If not, could some order of the ties have given it? That holds if every entry equals a
 * marker, and every thread seen at a timestamp has an entry there or was the last to have one. Only
 * a file that fails both is in error, and the second question is the one that finds the entry. */
#include "entry_checks.h"

#include "weft/model/thread_text.h"
#include <inttypes.h>

struct lists {
    const struct schedule_file *schedule_file;
    const struct snapshot *snapshot;
    const struct map *excused;
    struct table *markers; /* as entries, each with its row in the snapshot for a number */
    struct table *entries;
    bool collapsed;
};

/* The earliest of some entries or markers, and how many there are. */
struct earliest {
    uint64_t count;
    struct schedule_entry entry;
    uint64_t number; /* that it has in the file, or should have */
};

struct verdict {
    struct earliest unfounded; /* entries with no marker */
    struct earliest missing;   /* markers that need an entry */
    struct earliest misplaced; /* entries that stand after a later one */
    struct earliest repeated;  /* entries that collapsing would have dropped */
    struct earliest reordered; /* entries that are not today's choice */
};

static void note(struct earliest *earliest, const struct schedule_entry *entry, uint64_t number)
{
    if (earliest->count++ == 0 || entry->timestamp < earliest->entry.timestamp) {
        earliest->entry = *entry;
        earliest->number = number;
    }
}

static int by_tick(const struct schedule_entry *a, const struct schedule_entry *b)
{
    ORDER_BY(a->list, b->list);
    ORDER_BY(a->timestamp, b->timestamp);
    return 0;
}

static int by_fields(const struct schedule_entry *a, const struct schedule_entry *b)
{
    ORDER_BY(by_tick(a, b), 0);
    ORDER_BY(a->tid, b->tid);
    ORDER_BY(a->cpu, b->cpu);
    ORDER_BY(a->start, b->start);
    return 0;
}

static int in_file_order(const void *left, const void *right)
{
    const struct schedule_entry *a = left;
    const struct schedule_entry *b = right;
    ORDER_BY(a->list, b->list);
    ORDER_BY(a->number, b->number);
    return 0;
}

static int by_thread(const void *left, const void *right)
{
    ORDER_BY(by_fields(left, right), 0);
    return in_file_order(left, right);
}

static int as_converter(const void *left, const void *right)
{
    const struct schedule_entry *a = left;
    const struct schedule_entry *b = right;
    ORDER_BY(by_tick(a, b), 0);
    ORDER_BY((uint64_t)a->cpu, (uint64_t)b->cpu);
    return by_thread(a, b);
}

static bool is_excused(const struct lists *lists, int64_t tid)
{
    return map_find(lists->excused, (uint64_t)tid) != NULL;
}

static void fill_lists(struct lists *lists)
{
    const struct snapshot *snapshot = lists->snapshot;
    for (uint64_t row = 0; row < table_count(snapshot->entries); row++) {
        struct index_entry index_entry = index_entry_at(snapshot->entries, row);
        struct schedule_entry marker = {
            .tid = index_entry.tid,
            .cpu = index_entry.cpu,
            .timestamp = clock_timestamp(&snapshot->trace->clock, index_entry.time),
            .start = index_entry.start,
            .list = lists->schedule_file->kind == SCHEDULE_FILE_BY_CPU ? index_entry.cpu : NO_ID,
            .number = row,
        };
        if (index_entry.flags & INDEX_ENTRY_MARKER && !is_excused(lists, index_entry.tid))
            table_append(lists->markers, &marker);
    }
    table_append_range(lists->entries, lists->schedule_file->entries, 0,
                       table_count(lists->schedule_file->entries));
}

static bool continues(const struct schedule_entry *before, const struct schedule_entry *entry)
{
    return entry->list == before->list && entry->tid == before->tid;
}

/* Reads the file in its own order, and decides which kind of converter is likely to have written
 * it. */
static void check_sequence(struct lists *lists, struct verdict *verdict, bool takes_unlikely)
{
    for (uint64_t i = 1; i < table_count(lists->entries); i++) {
        struct schedule_entry before = schedule_entry_at(lists->entries, i - 1);
        struct schedule_entry entry = schedule_entry_at(lists->entries, i);
        if (entry.list == before.list && entry.timestamp < before.timestamp)
            note(&verdict->misplaced, &entry, entry.number);
        if (continues(&before, &entry))
            note(&verdict->repeated, &entry, entry.number);
    }
    uint64_t collapsible = 0;
    for (uint64_t i = 1; i < table_count(lists->markers); i++) {
        struct schedule_entry before = schedule_entry_at(lists->markers, i - 1);
        struct schedule_entry marker = schedule_entry_at(lists->markers, i);
        collapsible += continues(&before, &marker) && by_fields(&before, &marker) != 0;
    }
    lists->collapsed = (verdict->repeated.count * 2 <= collapsible) != takes_unlikely;
    if (!lists->collapsed)
        verdict->repeated.count = 0;
}

/* True if the file is just what the converter writes. */
static bool compare_with_converter(const struct lists *lists, struct verdict *verdict)
{
    uint64_t next = 0;
    uint64_t matched = 0;
    struct schedule_entry before = { 0 };
    int64_t astray_list = 0;
    for (uint64_t i = 0; i < table_count(lists->markers); i++) {
        struct schedule_entry marker = schedule_entry_at(lists->markers, i);
        bool dropped = i > 0 && (lists->collapsed ? continues(&before, &marker)
                                                  : by_fields(&before, &marker) == 0);
        before = marker;
        if (dropped || (verdict->reordered.count > 0 && marker.list == astray_list))
            continue;
        struct schedule_entry entry = { .list = INT64_MAX };
        while (next < table_count(lists->entries) &&
               (entry = schedule_entry_at(lists->entries, next++)).list < marker.list)
            continue;
        matched += by_fields(&entry, &marker) == 0;
        if (by_fields(&entry, &marker) != 0) {
            note(&verdict->reordered, &marker, entry.list == marker.list ? entry.number : 0);
            astray_list = marker.list;
            next -= entry.list > marker.list && entry.list != INT64_MAX;
        }
    }
    return verdict->reordered.count == 0 && matched == table_count(lists->entries);
}

/* Steps through one of the two lists. Past its end, `at` is after every entry. */
struct walker {
    const struct table *table;
    uint64_t next;
    struct schedule_entry at;
    bool ended;
};

static void step(struct walker *walker)
{
    walker->ended = walker->next == table_count(walker->table);
    if (!walker->ended)
        walker->at = schedule_entry_at(walker->table, walker->next++);
}

static bool is_at(const struct walker *walker, const struct schedule_entry *group)
{
    return !walker->ended && by_tick(&walker->at, group) == 0 && walker->at.tid == group->tid;
}

struct merge {
    struct walker markers, entries;
    struct schedule_entry
        last; /* the last sound entry of earlier timestamps, in the file's order */
    struct schedule_entry last_here; /* and of this one */
};

static void accept_entry(struct merge *merge, const struct schedule_entry *entry)
{
    if (entry->list != merge->last_here.list || entry->number >= merge->last_here.number)
        merge->last_here = *entry;
}

/* Matches one thread's markers and entries of one timestamp. */
static void match_group(const struct lists *lists, struct merge *merge,
                        const struct schedule_entry *group, struct verdict *verdict)
{
    struct schedule_entry unlisted = { .number = UNKNOWN };
    struct schedule_entry matched = { .number = UNKNOWN };
    while (is_at(&merge->markers, group) || is_at(&merge->entries, group)) {
        struct schedule_entry entry = merge->entries.at;
        int order = is_at(&merge->markers, group) ? -1 : 1;
        if (order < 0 && is_at(&merge->entries, group))
            order = by_fields(&merge->markers.at, &entry);
        if (order < 0) {
            bool listed = matched.number != UNKNOWN && by_fields(&merge->markers.at, &matched) == 0;
            if (!listed && unlisted.number == UNKNOWN)
                unlisted = merge->markers.at;
            step(&merge->markers);
            continue;
        }
        if (order == 0)
            matched = entry;
        if (order == 0 || is_excused(lists, entry.tid))
            accept_entry(merge, &entry);
        else
            note(&verdict->unfounded, &entry, entry.number);
        step(&merge->entries);
    }
    bool covered =
        lists->collapsed && (matched.number != UNKNOWN || continues(&merge->last, group));
    if (unlisted.number == UNKNOWN || covered)
        return;
    struct schedule_entry stand_in = unlisted;
    stand_in.number = merge->last_here.list == group->list ? merge->last_here.number : 0;
    note(&verdict->missing, &unlisted, stand_in.number + 1);
    accept_entry(merge,
                 &stand_in); /* so that one missing entry is not reported at each later marker */
}

static void compare_in_any_tie_order(const struct lists *lists, struct verdict *verdict)
{
    table_sort(lists->markers, by_thread);
    table_sort(lists->entries, by_thread);
    struct merge merge = {
        .markers.table = lists->markers,
        .entries.table = lists->entries,
        .last_here = { .tid = NO_ID, .list = NO_ID },
    };
    step(&merge.markers);
    step(&merge.entries);
    struct schedule_entry group = { .timestamp = UNKNOWN };
    while (!merge.markers.ended || !merge.entries.ended) {
        bool marker_first =
            merge.entries.ended ||
            (!merge.markers.ended && by_fields(&merge.markers.at, &merge.entries.at) < 0);
        struct schedule_entry next = marker_first ? merge.markers.at : merge.entries.at;
        if (by_tick(&next, &group) != 0)
            merge.last = merge.last_here;
        group = next;
        match_group(lists, &merge, &group, verdict);
    }
}

static struct location marker_location(const struct lists *lists,
                                       const struct schedule_entry *marker)
{
    struct index_entry index_entry = index_entry_at(lists->snapshot->entries, marker->number);
    return index_entry_location(&index_entry);
}

/* The nearest that the trace comes to an entry. */
static struct location entry_location(const struct lists *lists, const struct schedule_entry *entry)
{
    const struct snapshot *snapshot = lists->snapshot;
    const struct thread_ref *thread = snapshot_thread(snapshot, entry->tid);
    uint64_t time = clock_time(&snapshot->trace->clock, entry->timestamp, UNKNOWN);
    uint64_t row = thread ? snapshot_find_time(snapshot, thread, time) : UNKNOWN;
    if (row == UNKNOWN)
        return (struct location){ NO_STREAM, entry->tid, entry->cpu, UNKNOWN, entry->start, time };
    struct index_entry index_entry = index_entry_at(snapshot->entries, row);
    return index_entry_location(&index_entry);
}

static struct str64 entry_name(const struct lists *lists, const struct earliest *which)
{
    if (lists->schedule_file->kind == SCHEDULE_FILE_SERIAL)
        return str64_printf("entry %s", text_count(which->number).text);
    return str64_printf("entry %s of cpu %s", text_count(which->number).text,
                        text_id(which->entry.list).text);
}

static struct str512 entry_text(const struct schedule_entry *entry)
{
    return str512_printf("%s on cpu %s after instruction %s, timestamp %" PRIu64,
                         text_thread(entry->tid).text, text_id(entry->cpu).text,
                         text_count(entry->start).text, entry->timestamp);
}

/* The one field in which an entry and a marker differ, in words. Empty if there are more. */
static struct str512 lone_difference(const struct schedule_entry *entry,
                                     const struct schedule_entry *marker)
{
    int differences = (entry->tid != marker->tid) + (entry->cpu != marker->cpu) +
                      (entry->start != marker->start) + (entry->timestamp != marker->timestamp);
    if (differences != 1 || entry->list != marker->list)
        return str512_printf("%s", "");
    if (entry->tid != marker->tid)
        return str512_printf("names %s, but that marker is %s's", text_thread(entry->tid).text,
                             text_thread(marker->tid).text);
    if (entry->cpu != marker->cpu)
        return str512_printf("puts %s on cpu %s, but its marker says cpu %s",
                             text_thread(entry->tid).text, text_id(entry->cpu).text,
                             text_id(marker->cpu).text);
    if (entry->start != marker->start)
        return str512_printf(
            "starts %s after instruction %s, but its marker comes after instruction %s",
            text_thread(entry->tid).text, text_count(entry->start).text,
            text_count(marker->start).text);
    return str512_printf("has timestamp %" PRIu64 " for %s, but its marker has %" PRIu64,
                         entry->timestamp, text_thread(entry->tid).text, marker->timestamp);
}

static void report(const struct lists *lists, const struct verdict *verdict,
                   struct findings *findings)
{
    bool serial = lists->schedule_file->kind == SCHEDULE_FILE_SERIAL;
    enum check wrong_count = serial ? CHECK_SERIAL_COUNT : CHECK_CPU_COUNT;
    enum check wrong_entry = serial ? CHECK_SERIAL_ENTRY : CHECK_CPU_ENTRY;
    const struct earliest *unfounded = &verdict->unfounded;
    const struct earliest *missing = &verdict->missing;
    struct str512 text = { "" };
    if (unfounded->count > 0 && missing->count > 0)
        text = lone_difference(&unfounded->entry, &missing->entry);

    /* An entry out of its place also seems to be missing from where it belongs. */
    bool misses_first = unfounded->count > 0 ? missing->entry.timestamp < unfounded->entry.timestamp
                                             : verdict->misplaced.count == 0;
    const struct earliest *culprit;
    struct finding finding;
    if (*text.text) {
        culprit = unfounded;
        finding = finding_at(wrong_entry, marker_location(lists, &missing->entry));
    } else if (missing->count > 0 && misses_first) {
        culprit = missing;
        finding = finding_at(wrong_count, marker_location(lists, &missing->entry));
        text = str512_printf("is missing: the markers have %s", entry_text(&missing->entry).text);
    } else if (unfounded->count > 0) {
        culprit = unfounded;
        finding = finding_at(missing->count == unfounded->count ? wrong_entry : wrong_count,
                             entry_location(lists, &unfounded->entry));
        text = str512_printf("has no marker in the trace: %s", entry_text(&unfounded->entry).text);
    } else if (verdict->misplaced.count > 0) {
        culprit = &verdict->misplaced;
        finding = finding_at(wrong_entry, entry_location(lists, &culprit->entry));
        text = str512_printf("is earlier than the entry before it: %s",
                             entry_text(&culprit->entry).text);
    } else if (verdict->repeated.count > 0) {
        culprit = &verdict->repeated;
        finding = finding_at(wrong_count, entry_location(lists, &culprit->entry));
        text = str512_printf("is one too many, as it continues the entry before it: %s",
                             entry_text(&culprit->entry).text);
    } else if (verdict->reordered.count > 0 && verdict->reordered.number > 0) {
        culprit = &verdict->reordered;
        finding = finding_at(CHECK_TIE_ORDER, marker_location(lists, &culprit->entry));
        text = str512_printf("is in another order than today's converter gives entries of equal "
                             "timestamp; it would put %s there",
                             entry_text(&culprit->entry).text);
    } else {
        return;
    }
    if (culprit != missing && culprit != &verdict->reordered)
        finding_contradicts(&finding, location_nowhere(), "%s %s: %s", lists->schedule_file->name,
                            entry_name(lists, culprit).text, entry_text(&culprit->entry).text);
    finding.count = max_u64(culprit->count, max_u64(unfounded->count, missing->count));
    findings_add(findings, finding, "%s: %s %s", lists->schedule_file->name,
                 entry_name(lists, culprit).text, text.text);
}

static struct verdict judge(struct lists *lists, bool takes_unlikely)
{
    struct verdict verdict = { 0 };
    table_sort(lists->markers, as_converter);
    table_sort(lists->entries, in_file_order);
    check_sequence(lists, &verdict, takes_unlikely);
    if (lists->excused->count > 0 || !compare_with_converter(lists, &verdict))
        compare_in_any_tie_order(lists, &verdict);
    return verdict;
}

static bool is_error(const struct verdict *verdict)
{
    return verdict->unfounded.count > 0 || verdict->missing.count > 0 ||
           verdict->misplaced.count > 0 || verdict->repeated.count > 0;
}

void check_entries(const struct schedule_file *schedule_file, const struct snapshot *snapshot,
                   const struct map *excused, struct findings *findings)
{
    struct pager *pager = table_pager(snapshot->entries);
    struct lists lists = {
        .schedule_file = schedule_file,
        .snapshot = snapshot,
        .excused = excused,
        .markers = table_new(pager, sizeof(struct schedule_entry)),
        .entries = table_new(pager, sizeof(struct schedule_entry)),
    };
    fill_lists(&lists);
    struct verdict verdict = judge(&lists, false);
    /* Ties in another order can make a short file that was not collapsed look as if it were. */
    if (verdict.repeated.count > 0) {
        struct verdict other = judge(&lists, true);
        verdict = is_error(&other) ? verdict : other;
    }
    report(&lists, &verdict, findings);
    table_free(lists.markers);
    table_free(lists.entries);
}
