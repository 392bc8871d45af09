/* Searching a shard at about the speed of a scan. Making a record's text costs a hundred times more
 * than passing it, so an instruction or a marker that has failed once is remembered, and most data
 * is ruled out by its address. */
#include <isa-l/crc64.h>

#include "reader_state.h"
#include "record_text.h"
#include "weft/model/record_filter.h"

enum {
    REJECTION_BITS = 16,
    BATCH = 128, /* entries */
};

/* The code at an address may differ between threads, and change. So `keys`, which need no more than
 * an entry, are salted anew for each reader and change; `contents` hold for all. */
struct miss_cache {
    bool has_screen;
    struct address_prefilter screen;
    uint64_t salt; /* of the reader at hand */
    uint64_t keys[1 << REJECTION_BITS];
    uint64_t contents[1 << REJECTION_BITS];
};

/* A bijection of the value for each type and size. 0 stands for none. */
static inline uint64_t key_of(uint64_t value, uint32_t type_and_size)
{
    return value ^ (uint64_t)type_and_size * UINT64_C(0xc2b2ae3d27d4eb4f);
}

/* Neighbours in the code are neighbours in the table, which spares the cache. A branch's taken and
 * untaken types differ in their lowest bit. */
static inline uint64_t *slot_of(struct miss_cache *rejected, uint64_t value, uint32_t type)
{
    return &rejected->keys[(value + (value >> REJECTION_BITS) * 40503 + (type & 1)) &
                           ((1 << REJECTION_BITS) - 1)];
}

/* What tells it from others of its type and size. */
static uint64_t value_of(const struct record *record)
{
    return record_is_instruction(record) ? record->pc ^ record->value * UINT64_C(0xff51afd7ed558ccd)
                                         : record->value;
}

static struct miss_cache *miss_cache_for(struct shard_reader *reader, struct matcher *matcher)
{
    static _Atomic uint64_t salts;
    struct miss_cache *rejected = matcher_memo(matcher, sizeof *rejected);
    if (!rejected->has_screen)
        rejected->screen = matcher_address_prefilter(matcher, describe_data_words);
    rejected->has_screen = true;
    if (reader->salt == 0 || reader->salted_changes != reader->encodings.changes) {
        reader->salt = ++salts * UINT64_C(0xd6e8feb86659fd93);
        reader->salted_changes = reader->encodings.changes;
    }
    rejected->salt = reader->salt;
    return rejected;
}

struct stretch {
    const unsigned char *entries;
    unsigned entry_bytes;
    size_t count;
    size_t data_count;
    uint8_t data[BATCH]; /* where the data entries are */
    uint64_t pcs[BATCH]; /* of those */
};

static inline struct raw entry_of(const struct stretch *stretch, size_t i)
{
    return raw_load(stretch->entries + i * stretch->entry_bytes, stretch->entry_bytes);
}

/* Data and rejected instructions. Their mix is too irregular to predict, so no branch tells them
 * apart. */
static inline void find_stretch(struct miss_cache *rejected, size_t most, uint64_t pc,
                                unsigned entry_bytes, struct stretch *stretch)
{
    size_t count = 0;
    size_t data_count = 0;
    const uint64_t salt = rejected->salt;
    const unsigned char *entry = stretch->entries;
    for (; count < most; count++, entry += entry_bytes) {
        struct raw raw = raw_load(entry, entry_bytes);
        if (raw.type >= TYPE_COUNT)
            break;
        uint64_t is_data = TYPES_DATA >> raw.type & 1;
        stretch->data[data_count] = (uint8_t)count;
        stretch->pcs[data_count] = pc;
        data_count += is_data;
        pc ^= (pc ^ raw.value) & (is_data - 1);
        uint64_t key = key_of(raw.value ^ salt, raw.type | (uint32_t)raw.size << 16);
        uint64_t doubt = (*slot_of(rejected, pc, raw.type) ^ key) |
                         (~(TYPES_FETCHED & ~TYPES_INDIRECT) >> raw.type & 1);
        if (doubt & (is_data - 1))
            break;
    }
    stretch->count = count;
    stretch->data_count = data_count;
}

/* Ends the stretch before the first data that may pass. */
static void screen_stretch(const struct address_prefilter *screen, struct stretch *stretch)
{
    for (size_t i = 0; !screen->passes_none && i < stretch->data_count; i++) {
        struct raw raw = entry_of(stretch, stretch->data[i]);
        if (address_prefilter_passes(screen, raw.value, stretch->pcs[i], raw.size)) {
            stretch->count = stretch->data[i];
            stretch->data_count = i;
            return;
        }
    }
}

/* Passes plain instructions and data for as long as they are sure to fail. */
static void pass_rejected(struct shard_reader *reader, struct miss_cache *rejected, uint64_t last)
{
    struct decoder *decoder = &reader->decoder;
    struct stretch stretch;
    stretch.entry_bytes = reader->blocks.entry_bytes;
    do {
        size_t left = (reader->blocks.size - reader->offset) / stretch.entry_bytes;
        stretch.entries = reader->blocks.bytes + reader->offset;
        size_t most = (size_t)min_u64(min_u64(last - decoder->record, BATCH), left);
        /* The usual width gets a loop of its own. */
        if (stretch.entry_bytes == WIDE_ENTRY_BYTES)
            find_stretch(rejected, most, decoder->pc, WIDE_ENTRY_BYTES, &stretch);
        else
            find_stretch(rejected, most, decoder->pc, stretch.entry_bytes, &stretch);
        screen_stretch(&rejected->screen, &stretch);
        size_t end = stretch.count;
        for (size_t i = stretch.data_count; i > 0 && stretch.data[i - 1] == end - 1; i--)
            end--;
        if (end > 0)
            decoder_note_instruction(decoder, entry_of(&stretch, end - 1));
        decoder->record += stretch.count;
        decoder->instruction += stretch.count - stretch.data_count;
        reader->offset += stretch.count * stretch.entry_bytes;
    } while (stretch.count == BATCH);
}

/* A hash of all that the text of an instruction is made from. */
static uint64_t content_of(const struct shard_reader *reader)
{
    const struct record *record = &reader->latest;
    const struct encoding *encoding = reader_latest_encoding(reader);
    const uint64_t fields[] = { record->pc,
                                record->value,
                                record->type,
                                record->size,
                                reader->shard->file_type,
                                encoding ? encoding->size : UNKNOWN };
    uint64_t hash = crc64_ecma_refl(0, (const unsigned char *)fields, sizeof fields);
    return encoding ? crc64_ecma_refl(hash, encoding->bytes, encoding->size) : hash;
}

static bool passes_in_full(struct shard_reader *reader, struct matcher *matcher,
                           struct miss_cache *rejected)
{
    if (!matcher_passes_record(matcher, &reader->latest))
        return false;
    uint64_t content = record_is_instruction(&reader->latest) ? content_of(reader) : 0;
    uint64_t *slot = &rejected->contents[content % LENGTH(rejected->contents)];
    if (content != 0 && *slot == content)
        return false;
    if (matcher_passes_text(matcher, reader_text(&reader->base, &reader->latest).text))
        return true;
    *slot = content;
    return false;
}

static bool passes(struct shard_reader *reader, struct matcher *matcher)
{
    struct miss_cache *rejected = miss_cache_for(reader, matcher);
    const struct record *record = &reader->latest;
    bool is_remembered = record_is_instruction(record) || record->type == TYPE_MARKER;
    uint64_t key =
        key_of(value_of(record) ^ rejected->salt, record->type | (uint32_t)record->size << 16);
    uint64_t *slot = slot_of(rejected, value_of(record), record->type);
    if (record_is_data(record) ? !address_prefilter_passes(&rejected->screen, record->data_address,
                                                           record->pc, record->size)
                               : is_remembered && key != 0 && *slot == key)
        return false;
    if (passes_in_full(reader, matcher, rejected))
        return true;
    if (is_remembered)
        *slot = key;
    return false;
}

bool shard_reader_find_next(struct reader *base, struct matcher *matcher, uint64_t last,
                            struct record *record)
{
    struct shard_reader *reader = (struct shard_reader *)base;
    bool is_found = reader->is_ahead && passes(reader, matcher);
    reader->is_ahead = false;
    while (!is_found && reader->decoder.record < last && !matcher_hit_match_limit(matcher)) {
        if (reader->pending.size == 0)
            pass_rejected(reader, miss_cache_for(reader, matcher), last);
        if (reader->decoder.record == last)
            break;
        if (reader_take_entry(reader))
            is_found = passes(reader, matcher);
        else if (!reader_take_block(reader))
            break;
    }
    *record = reader->latest;
    return is_found;
}
