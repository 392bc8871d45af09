/* Keeps marks in state files, by the content of their trace, so that they follow it when it moves.
 *
 *     marks/trace-FINGERPRINT    a line for each mark: "a T165:r123 the note"
 *     marks/HASH_OF_PATH         "trace FINGERPRINT" for each trace with marks that was at the path
 *
 * The second finds the marks of a trace that another has replaced. weft once kept the marks
 * themselves there; those after its last "trace" line go to the next trace that is opened. */
#pragma once

#include "weft/model/fingerprint.h"

struct mark {
    char letter;
    struct str64 position;
    struct str512 note;
    bool is_of_other_trace; /* one that was at this path before */
};

struct mark_list {
    struct mark *items;
    size_t count, capacity;
};

struct mark_files {
    struct fingerprint fingerprint;
    struct str64 path_file; /* empty if the trace has no lasting path */
};

bool mark_is_letter(char letter);

/* Returns the trace's own mark with a letter, or NULL. */
struct mark *mark_list_find(const struct mark_list *list, char letter);

/* Adds one of the trace's own marks in the order of the letters, or replaces that of its letter. */
void mark_list_put(struct mark_list *list, const struct mark *mark);

/* Identifies a trace, and brings its files up to date as far as they can be written. */
struct mark_files mark_files_open(const struct trace *trace);

/* Reads the trace's marks over those in the list. Other traces' follow them, the latest first. */
bool mark_files_read(const struct mark_files *files, struct mark_list *list, struct error *error);
bool mark_files_write(const struct mark_files *files, const struct mark *mark, struct error *error);

/* Returns false for a line that is no mark. */
bool mark_parse(const char *line, struct mark *mark);
