/* Reports parts and shards that do not end as they should. */
#include "checker_state.h"

static struct str512 locate_corruption(const struct checker *checker, struct location *location)
{
    uint64_t good = checker->records_before_part;
    struct str512 text =
        str512_printf("its records up to %s are suspect", text_count(location->record).text);
    if (location->record == 0)
        text = str512_printf("none of its records can be read");
    else if (location->record == good)
        text = str512_printf("the good data ends at record %s", text_count(good).text);
    else if (good > 0)
        text = str512_printf("the good data ends at record %s, and those up to %s are suspect",
                             text_count(good).text, text_count(location->record).text);
    if (checker->faults_in_part > 0) {
        *location = checker->first_fault_in_part;
        str512_append(&text, "; the first that is plainly wrong is %s",
                      text_count(location->record).text);
    } else if (checker->shard->container.is_zip && location->record > good) {
        location->record = good + 1;
        location->instruction = UNKNOWN;
    }
    return text;
}

static void report(struct checker *checker, const struct decoder *decoder, uint32_t part,
                   const struct ending *ending)
{
    struct finding finding = finding_at(
        ending->check, indexer_location(checker->indexer, decoder->record, decoder->instruction));
    struct str512 extent =
        str512_printf("the good data ends at record %s", text_count(decoder->record).text);
    if (ending->check == CHECK_MEMBER_CRC || ending->check == CHECK_BAD_RECORD) {
        extent = locate_corruption(checker, &finding.location);
        /* Findings in data that failed its checksum say nothing about the trace. */
        finding.consequences = faults_withdraw_part(checker);
        checker->header_is_lost |= part == 0;
    }
    if (!shard_has(checker->shard, FILE_CORE_SHARDED) && !indexer_is_mixed(checker->indexer))
        finding.location.tid = checker->shard->tid;
    findings_fold(&checker->findings, 0, finding, "%s: %s; %s",
                  shard_part_name(checker->shard, part).text, ending->cause.text, extent.text);
    checker->damaged = checker->doubtful = true;
}

/* Returns why a part that decompressed well is incomplete all the same, or an empty string. */
static struct str512 why_incomplete(const struct checker *checker)
{
    const struct container *container = &checker->shard->container;
    bool is_last = checker->part + 1 == container->members.count;
    bool ends_chunk = entry_is_marker(checker->last_entry, MARKER_CHUNK_FOOTER);
    if (is_last && container->recovered)
        return container_damage(container);
    if (is_last && ends_chunk)
        return str512_printf("the chunk that should follow it is missing");
    if (!is_last && !ends_chunk && checker->last_entry.type != TYPE_FOOTER)
        return str512_printf("it ends without a chunk footer");
    return (struct str512){ "" };
}

void damage_end_part(struct checker *checker, const struct decoder *decoder,
                     const struct ending *ending)
{
    struct ending cut = { CHECK_CUT_FILE, why_incomplete(checker) };
    if (ending_is_whole(ending) && *cut.cause.text)
        ending = &cut;
    checker->end_is_lost = !ending_is_whole(ending);
    if (checker->end_is_lost)
        report(checker, decoder, checker->part, ending);
}

void damage_end_shard(struct checker *checker, const struct decoder *decoder)
{
    bool lacks_exit = structure_check_exits(checker);
    if (checker->last_entry.type == TYPE_FOOTER)
        return;
    struct ending cut = { CHECK_CUT_FILE, str512_printf("it ends without a footer") };
    if (!lacks_exit)
        report(checker, decoder, checker->part - 1, &cut);
    checker->damaged = checker->doubtful = true;
}
