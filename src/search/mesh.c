#include <stdlib.h>
#include <string.h>

#include "literals.h"
#include "weft/format.h"
#include "weft/sieve.h"

enum {
    LEAST_CLUE_DIGITS = 3
};

struct mesh {
    struct sieve sieve;
    const struct trace *trace;
    struct pattern *patterns[2]; /* or NULL */
    void *memo;
    bool has_run_away;
};

struct mesh *mesh_new(const struct sieve *sieve, const struct trace *trace)
{
    struct mesh *mesh = memory_zeroed(1, sizeof *mesh);
    struct error ignored;
    mesh->sieve = *sieve;
    mesh->trace = trace;
    for (size_t i = 0; i < LENGTH(mesh->patterns); i++)
        mesh->patterns[i] = *sieve->expressions[i].text
                                ? sieve_pattern(sieve->expressions[i].text, &ignored)
                                : NULL;
    return mesh;
}

void mesh_free(struct mesh *mesh)
{
    if (!mesh)
        return;
    for (size_t i = 0; i < LENGTH(mesh->patterns); i++)
        pattern_free(mesh->patterns[i]);
    free(mesh->memo);
    free(mesh);
}

void *mesh_memo(struct mesh *mesh, size_t size)
{
    if (!mesh->memo)
        mesh->memo = memory_zeroed(1, size);
    return mesh->memo;
}

static bool holds_known(struct interval interval, uint64_t value)
{
    return interval_is_any(interval) || (value != UNKNOWN && interval_holds(interval, value));
}

static bool is_in_place(const struct mesh *mesh, const struct record *record)
{
    const struct sieve *sieve = &mesh->sieve;
    bool has_cpu = trace_is_capture(mesh->trace) || trace_is_listing(mesh->trace);
    return (sieve->tid == NO_ID || record_concerns(mesh->trace, record, sieve->tid)) &&
           (sieve->cpu == NO_ID || (has_cpu && record->cpu == sieve->cpu)) &&
           holds_known(sieve->times, clock_time(&mesh->trace->clock, record->timestamp, UNKNOWN));
}

bool mesh_passes_record(const struct mesh *mesh, const struct record *record)
{
    const struct sieve *sieve = &mesh->sieve;
    bool is_data = record->class == RECORD_DATA && !trace_is_capture(mesh->trace);
    return (trace_has_instructions(mesh->trace) || is_in_place(mesh, record)) &&
           holds_known(sieve->pcs, is_data ? record->value : record->address) &&
           holds_known(sieve->addresses, is_data ? record->address : UNKNOWN) &&
           (!*sieve->type.text ||
            strcmp(sieve->type.text, mesh->trace->format->record_type(record)) == 0);
}

bool mesh_passes_text(struct mesh *mesh, const char *text)
{
    for (size_t i = 0; i < LENGTH(mesh->patterns); i++) {
        if (mesh->patterns[i] && !pattern_match(mesh->patterns[i], text)) {
            mesh->has_run_away |= pattern_ran_away(mesh->patterns[i]);
            return false;
        }
    }
    return true;
}

bool mesh_has_run_away(const struct mesh *mesh)
{
    return mesh->has_run_away;
}

/* False if a piece can be no part of a data record's text. Else `clue` gets the longest number. */
static bool find_clue(char *pieces, const char *words, struct hex_clue *clue)
{
    char *rest;
    *clue = (struct hex_clue){ 0 };
    for (const char *piece = strtok_r(pieces, " ", &rest); piece;
         piece = strtok_r(NULL, " ", &rest)) {
        const char *digits = piece + (strncmp(piece, "0x", 2) == 0 ? 2 : *piece == 'x');
        size_t count = strlen(digits);
        if (strstr(words, piece))
            continue;
        if (strspn(digits, "0123456789abcdef") < count)
            return false;
        if (count >= LEAST_CLUE_DIGITS && count <= 16 && 4 * count > clue->bits)
            *clue = (struct hex_clue){ strtoull(digits, NULL, 16), 4 * (unsigned)count,
                                       digits > piece };
    }
    return true;
}

struct data_screen mesh_data_screen(const struct mesh *mesh, const char *words)
{
    const struct sieve *sieve = &mesh->sieve;
    struct data_screen screen = { .passes_none = true,
                                  .pcs = sieve->pcs,
                                  .addresses = sieve->addresses };
    bool has_clueless = false;
    for (const char *rest = sieve->expressions[*sieve->expressions[1].text != '\0'].text; rest;) {
        struct sentence pieces;
        struct hex_clue clue;
        rest = literals_of(rest, &pieces);
        if (!find_clue(pieces.text, words, &clue))
            continue;
        screen.passes_none = false;
        has_clueless |= clue.bits == 0 || screen.clue_count == LENGTH(screen.clues);
        if (!has_clueless)
            screen.clues[screen.clue_count++] = clue;
    }
    screen.clue_count = has_clueless ? 0 : screen.clue_count;
    screen.passes_none |= *sieve->type.text && !strstr(words, sieve->type.text);
    return screen;
}
