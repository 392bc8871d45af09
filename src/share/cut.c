#include "weft/cut.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "weft/check.h"
#include "weft/shrinkage.h"

static const char *_Atomic unfinished_draft;

static bool is_ordinal(const struct position *position)
{
    return position->unit == AT_RECORD || position->unit == AT_INSTRUCTION;
}

/* The instructions of the slices that overlap a stretch of time. */
static struct clipping clip_by_time(const struct survey *survey, const struct thread *thread,
                                    uint64_t from, uint64_t to)
{
    struct clipping clipping = { thread, UNKNOWN, 0 };
    for (uint64_t row = thread->first; row < thread->end; row++) {
        struct slice slice = slice_at(survey->slices, row);
        bool reaches = slice.time >= from || (slice.end_time != UNKNOWN && slice.end_time > from);
        if (slice.length > 0 && reaches && (slice.time <= to || to == UNKNOWN)) {
            clipping.first = lesser(clipping.first, slice.start + 1);
            clipping.last = slice.start + slice.length;
        }
    }
    return clipping;
}

/* The thread's own instruction at an ordinal, or for any other record the one before it. */
static bool find_instruction(const struct survey *survey, const struct position *position,
                             uint64_t *own, struct error *error)
{
    const struct format *format = survey->trace->format;
    struct place place;
    if (position_resolve(position, survey, &place, error) != POSITION_FOUND)
        return false;
    struct reader *reader = format->reader_open(survey->trace, place.stream, 0);
    struct record record;
    bool is_read = format->reader_seek(reader, position_goal(&place), NO_ONLOOKER) &&
                   format->reader_next(reader, &record);
    format->reader_close(reader);
    uint64_t row = survey_find_place(survey, &place);
    if (!is_read || row == UNKNOWN)
        return error_set(error, "%s: %s is in a part that cannot be read", survey->trace->path,
                         position_text(survey->trace, &place).text);
    struct slice slice = slice_at(survey->slices, row);
    *own = greater(slice.start + record.instruction - slice.instruction, 1);
    return true;
}

bool cut_choose(struct cutting *cutting, const struct position *from, const struct position *to,
                struct error *error)
{
    const struct survey *survey = cutting->survey;
    const struct position *ends[] = { from, to };
    const struct position *named = from ? from : to;
    bool is_one_thread =
        named &&
        (named->scope == SCOPE_THREAD || (is_ordinal(named) && survey->threads.count == 1)) &&
        (!to || to->id == named->id) && (!to || to->scope == named->scope);
    uint64_t times[] = { 0, UNKNOWN };
    uint64_t ordinals[] = { 1, UNKNOWN };
    for (size_t i = 0; i < LENGTH(ends); i++) {
        if (ends[i] && !(is_one_thread && is_ordinal(ends[i])
                             ? find_instruction(survey, ends[i], &ordinals[i], error)
                             : position_time(ends[i], survey, &times[i], error)))
            return false;
    }
    if (times[0] > times[1] || ordinals[0] > ordinals[1])
        return error_set(error, "%s: --from is after --to", survey->trace->path);
    for (size_t i = 0; i < survey->threads.count; i++) {
        const struct thread *thread = &survey->threads.items[i];
        if (is_one_thread && named->scope == SCOPE_THREAD && thread->tid != named->id)
            continue;
        struct clipping clipping = clip_by_time(survey, thread, times[0], times[1]);
        clipping.first = greater(clipping.first, ordinals[0]);
        clipping.last = lesser(clipping.last, ordinals[1]);
        if (clipping.first > clipping.last)
            continue;
        if (thread->ambiguous)
            return error_set(error, "%s: two files hold %s; name one of them", survey->trace->path,
                             text_thread(thread->tid).text);
        VECTOR_PUSH(&cutting->clippings, clipping);
    }
    return cutting->clippings.count > 0 ||
           error_set(error, "%s: no instruction ran between those positions", survey->trace->path);
}

static char *without_last_slashes(const char *directory)
{
    char *path = memory_string(directory);
    for (size_t end = strlen(path); end > 1 && path[end - 1] == '/'; end--)
        path[end - 1] = '\0';
    return path;
}

static bool is_same_file(const char *a, const char *b)
{
    struct stat first;
    struct stat second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

static bool refuse_taken(const char *directory, struct error *error)
{
    return error_set(error,
                     "%s: it exists already, and weft cut never overwrites; name a new directory",
                     directory);
}

bool cut_may_write(const struct trace *trace, const char *directory, struct error *error)
{
    char *path = without_last_slashes(directory);
    char *parent = path_parent(path);
    struct names names = { 0 };
    bool is_taken = path_is_link(path) || (access(path, F_OK) == 0 &&
                                           (!path_list(path, &names, error) || names.count > 0));
    bool is_inside = is_same_file(parent, trace->path);
    bool is_current = is_same_file(path, ".");
    names_clear(&names);
    free(parent);
    free(path);
    if (is_taken)
        return refuse_taken(directory, error);
    if (is_current)
        return error_set(error, "%s: weft cut cannot replace the current directory; name a new one",
                         directory);
    return !is_inside ||
           error_set(error, "%s: that is inside the trace, which weft never changes", directory);
}

/* It allocates nothing, so that it also works when memory has run out. */
static void empty_out(const char *directory)
{
    int descriptor = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0)
        return;
    struct dirent64 entries[16];
    for (ssize_t size; (size = getdents64(descriptor, entries, sizeof entries)) > 0;) {
        for (ssize_t at = 0; at < size;) {
            const struct dirent64 *entry = (const void *)((const char *)entries + at);
            unlinkat(descriptor, entry->d_name, 0);
            at += entry->d_reclen;
        }
    }
    close(descriptor);
}

void cut_abandon(void)
{
    const char *draft = atomic_exchange(&unfinished_draft, NULL);
    if (draft) {
        empty_out(draft);
        rmdir(draft);
    }
}

static bool check_draft(const char *draft, const struct trace *source,
                        const struct workspace *workspace, struct report *report,
                        struct error *error)
{
    struct trace *trace = trace_open(draft, error);
    if (!trace)
        return false;
    struct workspace uncached = *workspace;
    uncached.means.cache = (struct cache){ 0 };
    uncached.on_progress = NULL;
    memcpy(trace->declined, source->declined, sizeof trace->declined);
    struct subject subject = subject_open(trace, &uncached);
    subject_complete(&subject, &uncached);
    check_survey(subject.survey, report);
    subject_close(&subject);
    trace_close(trace);
    return true;
}

static bool is_inherited(const struct finding *finding, const struct findings *source)
{
    for (size_t i = 0; i < source->count; i++) {
        const struct finding *old = &source->items[i];
        if (old->check == finding->check && old->severity == finding->severity &&
            old->place.tid == finding->place.tid)
            return true;
    }
    return false;
}

/* An error at the very end is the end's fault. Any other may be the start's, however late it shows.
 */
static bool widen(struct clipping *clipping, const struct finding *finding, uint64_t step)
{
    struct clipping before = *clipping;
    bool is_at_end = finding->place.instruction > clipping->last - clipping->first;
    if (is_at_end || clipping->first == 1)
        clipping->last = lesser(capped_sum(clipping->last, step), clipping->thread->instructions);
    if (!is_at_end || clipping->last == before.last)
        clipping->first = greater(capped_difference(clipping->first, step), 1);
    return clipping->first != before.first || clipping->last != before.last;
}

static bool widen_all(struct cutting *cutting, const struct findings *found,
                      const struct findings *source, uint64_t step)
{
    bool has_widened = false;
    size_t errors = found->items ? findings_with_severity(found, SEVERITY_ERROR) : 0;
    for (size_t i = 0; i < cutting->clippings.count; i++) {
        struct clipping *clipping = &cutting->clippings.items[i];
        size_t fault = 0;
        while (fault < errors && (found->items[fault].place.tid != clipping->thread->tid ||
                                  is_inherited(&found->items[fault], source)))
            fault++;
        has_widened |= fault < errors && widen(clipping, &found->items[fault], step);
    }
    return has_widened;
}

static uint64_t count_instructions(const struct cutting *cutting)
{
    uint64_t count = 0;
    for (size_t i = 0; i < cutting->clippings.count; i++)
        count += cutting->clippings.items[i].last - cutting->clippings.items[i].first + 1;
    return count;
}

static bool write_draft(const struct cutting *cutting, const char *draft, const char *directory,
                        struct error *error)
{
    const struct trace *trace = cutting->survey->trace;
    struct sentence cause;
    empty_out(draft);
    if (!trace->format->write_cutting(cutting, draft, &cause))
        return error_set(error, "%s: %s", directory, cause.text);
    /* In a shard that was damaged before, a reader cannot tell a new loss from the old. */
    for (size_t i = 0; i < cutting->clippings.count; i++) {
        if (!stream_is_still_whole(trace, cutting->clippings.items[i].thread->stream, error))
            return false;
    }
    return true;
}

static bool write_until_valid(struct cutting *cutting, const char *draft, const char *directory,
                              const struct workspace *workspace, struct cut_result *result,
                              struct error *error)
{
    const struct trace *trace = cutting->survey->trace;
    uint64_t asked = count_instructions(cutting);
    struct report source = { 0 };
    check_survey(cutting->survey, &source);
    bool is_written = true;
    for (uint64_t step = 1; step != 0 && is_written;) {
        struct report report = { 0 };
        is_written = write_draft(cutting, draft, directory, error) &&
                     check_draft(draft, trace, workspace, &report, error);
        *result =
            (struct cut_result){ count_instructions(cutting), count_instructions(cutting) - asked,
                                 findings_with_severity(&report.findings, SEVERITY_ERROR) };
        step = widen_all(cutting, &report.findings, &source.findings, step)
                   ? capped_product(step, 2)
                   : 0;
        report_clear(&report);
    }
    report_clear(&source);
    return is_written;
}

bool cut_write(struct cutting *cutting, const char *directory, const struct workspace *workspace,
               struct cut_result *result, struct error *error)
{
    char *path = without_last_slashes(directory);
    char *draft = memory_printf("%s.partial-%d", path, (int)getpid());
    bool is_begun = mkdir(draft, ACCESSPERMS) == 0 || error_system(error, directory);
    unfinished_draft = is_begun ? draft : NULL;
    bool is_written =
        is_begun && write_until_valid(cutting, draft, directory, workspace, result, error);
    /* This replaces nothing but an empty directory. */
    if (is_written && rename(draft, path) != 0)
        is_written = errno == ENOTEMPTY || errno == EEXIST || errno == ENOTDIR
                         ? refuse_taken(directory, error)
                         : error_system(error, directory);
    if (is_written)
        unfinished_draft = NULL;
    cut_abandon();
    free(draft);
    free(path);
    return is_written;
}
