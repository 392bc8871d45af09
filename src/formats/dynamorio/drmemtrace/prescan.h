/* The first step of the scan, which sees every entry.
 *
 * Nearly every entry is an instruction that follows from the one before it, or data that its
 * instruction calls for. A prescan verifies and counts those, and lists all the rest as events:
 * markers, the records right after them, and whatever looks wrong. It reports no findings. So it
 * can start at any chunk, on any worker, and leave all that depends on earlier state to the chunk
 * merger.
 *
 * The invariant: if the checker saw the records that the prescan leaves out, it would find nothing,
 * and would end up in the state that the span describes. */
#pragma once

#include "../../pc_set.h"
#include "block_cache.h"
#include "blocks.h"
#include "decode_cache.h"
#include "seen_code.h"
#include "weft/base/table.h"

/* An entry and, for an instruction, what the entries before it said about it. */
struct annotated {
    struct trace_entry entry;
    struct instr_info info;
    uint64_t target; /* by its BRANCH_TARGET marker, or 0 */
};

/* Counts of the plain records between two events. */
struct plain_span {
    uint16_t fetched;
    uint16_t non_fetched;
    uint16_t loads;
    uint16_t stores;
    uint16_t prefetches;
    uint16_t encodings;
    uint16_t returns;                  /* returns from calls made before the span */
    uint16_t late_reads, late_writes;  /* after its last instruction */
    struct annotated last_instruction; /* if the span has instructions */
};

struct event {
    struct plain_span before;
    enum event_kind {
        EVENT_NONE, /* where a block ends */
        EVENT_ENTRY,
        EVENT_OPEN_CALL, /* a call in the span has not returned; the value is its return address */
    } kind;
    uint32_t repeats; /* more than 1 only for a core that idles */
    struct annotated annotated;
};

TABLE_OF(event)

/* What the loop expects of the next records. */
struct expectation {
    uint64_t pc;
    int32_t accesses[2]; /* reads and writes still to come; huge if unknown */
    unsigned watched_instructions;
    bool watches_next_record;
    bool knows_instruction;
};

struct prescan {
    const struct shard *shard;
    VECTOR(struct event) events; /* of the latest block */
    struct pc_set pcs;
    struct seen_code seen_code;
    bool keeps_seen_code; /* false unless the caller sets it */

    bool uses_block_cache;
    struct isa_decoder *decoder;
    struct decode_cache decode_cache;
    struct block_cache block_cache;
    struct plain_span span;
    struct expectation expected;
    struct annotated previous;
    uint64_t *open_calls; /* the return addresses of the span's calls */
    size_t open_call_count;
    uint64_t branch_target;
    uint64_t rseq_start, rseq_end;
    bool in_rseq;
    struct encoding encoding;              /* of the next instruction */
    VECTOR(struct encoding) new_encodings; /* since the last seek point; not in a zip */
};

void prescan_start(struct prescan *prescan, const struct shard *shard, uint64_t cached_block_bytes);

/* Replaces `events` with those of the current block. */
void prescan_block(struct prescan *prescan, struct blocks *blocks);

void prescan_clear(struct prescan *prescan);
uint64_t prescan_bytes(const struct prescan *prescan);
