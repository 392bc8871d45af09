/* Turns the timestamps of a trace.dat's pages into the times that `trace-cmd report` shows. */
#pragma once

#include "dat_file.h"

/* One measurement of a guest's clock against its host's. */
struct dat_correction {
    uint64_t time;
    int64_t offset;
    uint64_t scale;
    unsigned scale_shift;
};

/* The conversions of timestamps that a file asks for. Zeroed, it changes nothing. */
struct dat_clock {
    uint64_t offset_ns;                 /* of --date and --ts-offset; it wraps if negative */
    uint32_t tsc_multiplier, tsc_shift; /* of --tsc2nsec; the multiplier is 0 without it */
    bool interpolates;
    VECTOR(struct dat_correction) corrections; /* by cpu, then by time */
    VECTOR(size_t) correction_ends;            /* for each cpu */
};

/* Reads the option TIME_SHIFT, which a guest's file has. */
void dat_clock_read_corrections(struct dat_clock *clock, struct dat_cursor *option);
void dat_clock_clear(struct dat_clock *clock);

uint64_t dat_clock_time(const struct dat_clock *clock, int32_t cpu, uint64_t timestamp);

/* Returns the name in brackets in the text of tracefs' trace_clock; "local" if there is none. */
struct str64 dat_clock_selected(const char *choices);

/* Returns false for a trace clock that is a counter, such as x86-tsc. */
bool dat_clock_is_in_ns(const char *name);

/* Returns true if the times of two trace clocks can be compared. */
bool dat_clocks_agree(const char *a, const char *b);
