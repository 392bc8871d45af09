#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "rules.h"
#include "weft/pager.h"
#include "weft/path.h"

enum {
    MOST_QUESTIONS = 200
};

void explanation_add_sheet(struct explanation *explanation, const char *path,
                           const struct sheet *sheet)
{
    for (size_t i = 0; i < sheet->measurements.count; i++) {
        struct witness witness = { text_sentence("%.200s", path_name(path)), path,
                                   sheet->measurements.items[i] };
        if (sheet->measurements.count > 1)
            text_append(&witness.name, ":%u", (unsigned)witness.measurement->line);
        VECTOR_PUSH(&explanation->witnesses, witness);
    }
}

/* Files of one name in different folders are told apart by their paths. */
static void tell_names_apart(struct explanation *explanation)
{
    struct witness *witnesses = explanation->witnesses.items;
    bool has_twins = false;
    for (size_t i = 0; i < explanation->witnesses.count && !has_twins; i++) {
        for (size_t k = 0; k < i; k++)
            has_twins |= witnesses[i].path != witnesses[k].path &&
                         strcmp(witnesses[i].name.text, witnesses[k].name.text) == 0;
    }
    for (size_t i = 0; i < explanation->witnesses.count && has_twins; i++) {
        int folder = (int)lesser((uint64_t)(path_name(witnesses[i].path) - witnesses[i].path), 200);
        witnesses[i].name =
            text_sentence("%.*s%.250s", folder, witnesses[i].path, witnesses[i].name.text);
    }
}

void explanation_conclude(struct explanation *explanation)
{
    tell_names_apart(explanation);
    ask_about_instructions(explanation);
    ask_about_threads(explanation);
    ask_about_counters(explanation);
}

void explanation_clear(struct explanation *explanation)
{
    for (size_t i = 0; i < explanation->questions.count; i++) {
        struct question *question = &explanation->questions.items[i];
        for (size_t k = 0; k < question->conclusions.count; k++)
            free(question->conclusions.items[k].next_step);
        free(question->conclusions.items);
    }
    free(explanation->questions.items);
    free(explanation->witnesses.items);
    free(explanation->caveats.items);
    sheet_clear(&explanation->traces);
    for (size_t i = 0; i < explanation->name_blocks.count; i++)
        free(explanation->name_blocks.items[i]);
    free((void *)explanation->name_blocks.items);
    if (explanation->pager)
        pager_release(explanation->pager, explanation->reserved_bytes);
    *explanation = (struct explanation){ 0 };
}

const char *ruling_name(enum ruling ruling)
{
    static const char *const names[RULING_COUNT] = { "confirmed", "cannot-tell", "excluded" };
    return names[ruling];
}

struct question *question_add(struct explanation *explanation, const char *topic, int64_t tid,
                              struct sentence text)
{
    size_t alike = 0;
    for (size_t i = 0; i < explanation->questions.count; i++)
        alike += explanation->questions.items[i].topic == topic;
    explanation->unasked += alike == MOST_QUESTIONS;
    if (alike == MOST_QUESTIONS)
        return NULL;
    VECTOR_PUSH(&explanation->questions,
                (struct question){ .topic = topic, .text = text, .tid = tid });
    return &explanation->questions.items[explanation->questions.count - 1];
}

/* Where Pin or drrun runs a tool with -t, the program is what follows " -- ". */
static const char *command_of(const struct measurement *measurement)
{
    if (!measurement || measurement->reach != REACH_COMMAND)
        return NULL;
    const char *end_of_options = strstr(measurement->title, " -- ");
    return end_of_options && strstr(measurement->title, " -t ") ? end_of_options + 4
                                                                : measurement->title;
}

/* perf's title has lost the command's quotes, so each word of it is made safe by itself. */
static char *quoted_words(const char *command)
{
    char *line = memory_string("");
    for (const char *at = command + strspn(command, " "); *at && strlen(line) < 4096;
         at += strspn(at, " ")) {
        char *word = memory_printf("%.*s", (int)strcspn(at, " "), at);
        char *quoted = text_shell_word(word);
        char *longer = memory_printf("%s%s%s", line, *line ? " " : "", quoted);
        at += strlen(word);
        free(word);
        free(quoted);
        free(line);
        line = longer;
    }
    return line;
}

void question_conclude(const struct explanation *explanation, struct question *question,
                       const char *cause, struct judgement judgement, const char *step,
                       const struct measurement *about)
{
    static const char placeholder[] = "-- PROGRAM";
    const char *command = command_of(about);
    for (size_t i = 0; i < explanation->witnesses.count && !command && !(about && *about->title);
         i++)
        command = command_of(explanation->witnesses.items[i].measurement);
    const char *hole = command ? strstr(step, placeholder) : NULL;
    char *program = hole ? quoted_words(command) : NULL;
    char *next_step = hole ? memory_printf("%.*s-- %s%s", (int)(hole - step), step, program,
                                           hole + strlen(placeholder))
                           : memory_string(step);
    VECTOR_PUSH(&question->conclusions,
                (struct conclusion){ cause, judgement.ruling, judgement.evidence, next_step });
    free(program);
}

const struct witness *witness_by(const struct explanation *explanation, enum tool tool,
                                 const struct witness *after)
{
    const struct witness *witnesses = explanation->witnesses.items;
    for (size_t i = after ? (size_t)(after - witnesses) + 1 : 0; i < explanation->witnesses.count;
         i++) {
        if (witnesses[i].measurement->tool == tool)
            return &witnesses[i];
    }
    return NULL;
}

struct word percent_text(double share)
{
    double percent = fabs(share) * 100;
    if (percent > 0 && percent < 0.01)
        return text_word("under 0.01%%");
    return text_word("%.*f%%", percent < 1 && percent > 0 ? 2 : percent < 10 && percent > 0,
                     percent);
}
