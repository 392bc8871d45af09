/* Until it leaves the sorter, a record's `chain` is the number of its row in `pairs`. */
#include "trailing_chains.h"

#include <stdlib.h>

#include "weft/base/map.h"
#include "weft/base/table.h"
#include "weft/model/limits.h"

enum {
    MAX_NESTED_RECORDS = 4,
    MAX_TRAILING_NS = 10000000, /* from a record to its chain; a virtual cpu may be held up */
};

/* The chains that have followed one record. */
struct chain_pair {
    uint32_t by_mode[2]; /* MODE_KERNEL and MODE_USER */
};

TABLE_OF(chain_pair)

/* A cpu's latest records, oldest first, since an interrupt can come between a record and its chain.
 */
struct latest_records {
    struct latest_record {
        uint64_t time;
        uint32_t row; /* in `pairs`, from 1 */
        int32_t tid;
        enum event_context context;
        bool has_chain[2]; /* by MODE_KERNEL and MODE_USER */
    } items[MAX_NESTED_RECORDS];
    size_t count;
};

struct trailing_chains {
    struct chains *chains;
    struct table *pairs;
    struct map latest_by_cpu;
};

struct trailing_chains *trailing_chains_new(struct pager *pager, struct chains *chains)
{
    struct trailing_chains *trailing = memory_zeroed(1, sizeof *trailing);
    trailing->chains = chains;
    trailing->pairs = table_new(pager, sizeof(struct chain_pair));
    trailing->latest_by_cpu.value_size = sizeof(struct latest_records);
    return trailing;
}

void trailing_chains_free(struct trailing_chains *trailing)
{
    if (!trailing)
        return;
    table_free(trailing->pairs);
    map_clear(&trailing->latest_by_cpu);
    free(trailing);
}

/* Returns the record that a chain follows, or NULL. Records after that were an interrupt's, which
 * shows in their context or, where that is unknown, in their having a chain already. */
static struct latest_record *find_owner(struct latest_records *records,
                                        const struct kernel_event *event, enum cpu_mode mode)
{
    for (; records->count > 0; records->count--) {
        struct latest_record *record = &records->items[records->count - 1];
        if (record->context > event->context ||
            (event->context == CONTEXT_UNKNOWN && record->has_chain[mode]))
            continue;
        bool is_owner = record->context == event->context && record->tid == event->tid &&
                        !record->has_chain[mode] &&
                        sat_sub(event->time, record->time) <= MAX_TRAILING_NS;
        return is_owner ? record : NULL;
    }
    return NULL;
}

static struct latest_record *add_record(struct trailing_chains *trailing,
                                        struct latest_records *records,
                                        const struct kernel_event *event)
{
    /* A record ends those of its own and of inner contexts. */
    for (; records->count > 0; records->count--) {
        const struct latest_record *last = &records->items[records->count - 1];
        if (event->context == CONTEXT_UNKNOWN ? !last->has_chain[MODE_KERNEL]
                                              : last->context < event->context)
            break;
    }
    if (records->count == MAX_NESTED_RECORDS)
        memmove(records->items, records->items + 1, --records->count * sizeof *records->items);
    table_append(trailing->pairs, &(struct chain_pair){ { NO_CHAIN, NO_CHAIN } });
    records->items[records->count] =
        (struct latest_record){ .time = event->time,
                                .row = (uint32_t)table_count(trailing->pairs),
                                .tid = event->tid,
                                .context = event->context };
    return &records->items[records->count++];
}

void trailing_chains_link(struct trailing_chains *trailing, struct kernel_event *event)
{
    if (event->cpu < NO_ID || event->cpu >= MAX_CPUS)
        return;
    struct latest_records *records =
        map_get_or_add(&trailing->latest_by_cpu, (uint64_t)event->cpu, NULL);
    struct latest_record *record = NULL;
    if (event->kind == EVENT_LOST || table_count(trailing->pairs) == UINT32_MAX) {
        records->count = 0;
    } else if (!(event->flags & EVENT_TRAILING_CHAIN)) {
        record = event_is_record(event) && event->chain == NO_CHAIN
                     ? add_record(trailing, records, event)
                     : NULL;
    } else if (event->chain != NO_CHAIN) {
        enum cpu_mode mode =
            chains_starts_in_kernel(trailing->chains, event->chain) ? MODE_KERNEL : MODE_USER;
        if ((record = find_owner(records, event, mode))) {
            record->has_chain[mode] = true;
            struct chain_pair pair = chain_pair_at(trailing->pairs, record->row - 1);
            pair.by_mode[mode] = event->chain;
            table_write(trailing->pairs, record->row - 1, 1, &pair);
        }
    }
    if (record) {
        event->chain = record->row;
        event->flags |= EVENT_AWAITS_CHAIN;
    }
}

void trailing_chains_collect(struct trailing_chains *trailing, struct kernel_event *event)
{
    if (!(event->flags & EVENT_AWAITS_CHAIN))
        return;
    struct chain_pair pair = chain_pair_at(trailing->pairs, event->chain - 1);
    event->flags &= (uint8_t)~EVENT_AWAITS_CHAIN;
    event->chain =
        chains_join(trailing->chains, pair.by_mode[MODE_KERNEL], pair.by_mode[MODE_USER]);
}
