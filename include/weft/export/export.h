/* Writes a trace's schedule in the formats of other tools. */
#pragma once

#include "weft/model/position.h"
#include "weft/model/scope.h"

struct export
{
    const struct snapshot *snapshot; /* must be complete, and have its runs */
    const struct table *logged_runs; /* a scheduler log's runs, to write instead; or NULL */
    const struct findings *findings;
    const struct scope *scope;
    FILE *file;
};

/* Writes Chrome's trace event format, which Perfetto opens. */
void export_perfetto(const struct export *export);
