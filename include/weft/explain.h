/* Why accounts of one program disagree.
 *
 * The measurements of all files are *witnesses*. Where they disagree, or one lacks something, that
 * is a *question*. Each known cause of such a thing is a rule, which gives a conclusion. */
#ifndef WEFT_EXPLAIN_H
#define WEFT_EXPLAIN_H

#include "weft/sheet.h"
#include "weft/survey.h"

struct witness {
    struct sentence name; /* of its file, and its line there if the file has several */
    const char *path;
    const struct measurement *measurement;
};

enum ruling {
    RULING_CONFIRMED,
    RULING_CANNOT_TELL,
    RULING_EXCLUDED,
    RULING_COUNT,
};

struct conclusion {
    const char *cause;
    enum ruling ruling;
    struct sentence evidence;
    char *next_step; /* a command that would settle it */
};

struct question {
    const char *topic;
    struct sentence text;
    int64_t tid;
    VECTOR(struct conclusion) conclusions;
};

/* Zeroed, it is empty. */
struct explanation {
    VECTOR(struct witness) witnesses;
    VECTOR(struct question) questions;
    VECTOR(struct sentence) caveats;
    uint64_t unasked;           /* questions past the most that anybody reads */
    struct sheet traces;        /* has the measurements that were made of surveys */
    VECTOR(char *) name_blocks; /* of their threads, one for each survey */
    struct pager *pager;        /* of those surveys, with whose budget their threads are counted */
    uint64_t reserved_bytes;
};

/* The sheet and the path must outlive the explanation. A survey need not, but its pager must. */
void explanation_add_sheet(struct explanation *explanation, const char *path,
                           const struct sheet *sheet);
void explanation_add_survey(struct explanation *explanation, const char *path,
                            const struct survey *survey);

/* Once all witnesses are added. */
void explanation_conclude(struct explanation *explanation);
void explanation_clear(struct explanation *explanation);

/* The instructions, the threads and the counter groups of all witnesses, side by side. */
void explanation_print_accounts(const struct explanation *explanation, struct printout *printout);

const char *ruling_name(enum ruling ruling);

struct absentees {
    const struct thread_figures **items; /* by tid */
    size_t count, capacity;
};

/* The threads of the same program and run that a roster has and a report lacks. The caller frees
 * `items`. */
struct absentees absentees_of(const struct measurement *report, const struct measurement *roster);

#endif
