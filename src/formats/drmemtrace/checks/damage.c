/* Parts and shards that do not end as they should. */
#include "inspection.h"

static struct sentence locate_corruption(const struct inspector *inspector, struct place *place)
{
    uint64_t good = inspector->records_before_part;
    struct sentence text =
        text_sentence("its records up to %s are suspect", text_count(place->record).text);
    if (place->record == 0)
        text = text_sentence("none of its records can be read");
    else if (place->record == good)
        text = text_sentence("the good data ends at record %s", text_count(good).text);
    else if (good > 0)
        text = text_sentence("the good data ends at record %s, and those up to %s are suspect",
                             text_count(good).text, text_count(place->record).text);
    if (inspector->faults_in_part > 0) {
        *place = inspector->first_fault_in_part;
        text_append(&text, "; the first that is plainly wrong is %s",
                    text_count(place->record).text);
    } else if (inspector->shard->container.is_zip && place->record > good) {
        place->record = good + 1;
        place->instruction = UNKNOWN;
    }
    return text;
}

static void report(struct inspector *inspector, const struct decoder *decoder, uint32_t part,
                   const struct ending *ending)
{
    struct finding finding = finding_at(
        ending->fault, slicer_place(inspector->slicer, decoder->record, decoder->instruction));
    struct sentence extent =
        text_sentence("the good data ends at record %s", text_count(decoder->record).text);
    if (ending->fault == CHECK_MEMBER_CRC || ending->fault == CHECK_BAD_RECORD) {
        extent = locate_corruption(inspector, &finding.place);
        /* What was found in data that failed its checksum says nothing about the trace. */
        finding.consequences = faults_withdraw_part(inspector);
        inspector->header_is_lost |= part == 0;
    }
    if (!shard_has(inspector->shard, FILE_CORE_SHARDED) && !slicer_is_mixed(inspector->slicer))
        finding.place.tid = inspector->shard->tid;
    findings_fold(&inspector->findings, 0, finding, "%s: %s; %s",
                  shard_part_name(inspector->shard, part).text, ending->cause.text, extent.text);
    inspector->damaged = inspector->doubtful = true;
}

/* Why a part that unpacked well is cut all the same; or empty. */
static struct sentence why_incomplete(const struct inspector *inspector)
{
    const struct container *container = &inspector->shard->container;
    bool is_last = inspector->part + 1 == container->members.count;
    bool ends_chunk = raw_is_marker(inspector->last_entry, MARKER_CHUNK_FOOTER);

    if (is_last && container->recovered)
        return container_loss(container);
    if (is_last && ends_chunk)
        return text_sentence("the chunk that should follow it is missing");
    if (!is_last && !ends_chunk && inspector->last_entry.type != TYPE_FOOTER)
        return text_sentence("it ends without a chunk footer");
    return text_sentence("%s", "");
}

void damage_end_part(struct inspector *inspector, const struct decoder *decoder,
                     const struct ending *ending)
{
    struct ending cut = { CHECK_CUT_FILE, why_incomplete(inspector) };
    if (ending_is_whole(ending) && *cut.cause.text)
        ending = &cut;
    inspector->end_is_lost = !ending_is_whole(ending);
    if (inspector->end_is_lost)
        report(inspector, decoder, inspector->part, ending);
}

void damage_end_shard(struct inspector *inspector, const struct decoder *decoder)
{
    bool lacks_exit = structure_check_exits(inspector);
    if (inspector->last_entry.type == TYPE_FOOTER)
        return;
    struct ending cut = { CHECK_CUT_FILE, text_sentence("it ends without a footer") };
    if (!lacks_exit)
        report(inspector, decoder, inspector->part - 1, &cut);
    inspector->damaged = inspector->doubtful = true;
}
