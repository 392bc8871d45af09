#include "weft/session.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "weft/gaps.h"
#include "weft/worker.h"

enum {
    TICK_MS = 50,
    REFRESH_MS = 250,
    REFRESH_COST_SHARE = 5, /* partial analyses take at most a fifth of one cpu */
};

struct session {
    const struct trace *trace;
    struct workspace workspace;
    struct scan *scan;
    int wake_fd;
    pthread_t thread;
    atomic_bool stopping;
    struct analysis *taken; /* the main thread's */

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t changed;
    struct analysis *fresh;
    struct analysis *stale; /* that the main thread is done with, and has no time to free */
    struct progress progress;
    struct pairing pairing; /* a copy, since an abandoned session outlives its caller */
    bool has_pairing;
    struct contrast contrast;
    bool contrast_ready;
};

static struct analysis *analyse(struct session *session, const struct schedule *expected)
{
    struct analysis *analysis = memory_zeroed(1, sizeof *analysis);
    struct survey *survey = survey_take(session->trace, scan_index(session->scan), SURVEY_WHOLE);
    analysis->survey = survey;
    if (survey->complete)
        analysis->markers = schedule_from_markers(survey);
    check_run((struct recording){ survey, analysis->markers, NULL }, &analysis->report);
    analysis->lanes =
        lanes_of_survey(survey, lanes_usual_subject(survey), survey->complete ? NULL : expected);
    analysis->gaps = gaps_longest(survey, 0, ANALYSIS_GAPS);
    return analysis;
}

static void analysis_free(struct analysis *analysis)
{
    if (!analysis)
        return;
    table_free(analysis->gaps);
    lanes_free(analysis->lanes);
    report_clear(&analysis->report);
    schedule_free(analysis->markers);
    survey_free(analysis->survey);
    free(analysis);
}

static void free_stale(struct session *session)
{
    pthread_mutex_lock(&session->lock);
    struct analysis *stale = session->stale;
    session->stale = NULL;
    pthread_mutex_unlock(&session->lock);
    analysis_free(stale);
}

static void publish(struct session *session, struct analysis *analysis)
{
    pthread_mutex_lock(&session->lock);
    struct analysis *unseen = session->fresh ? session->fresh : session->stale;
    session->stale = NULL;
    session->fresh = analysis;
    pthread_mutex_unlock(&session->lock);
    analysis_free(unseen);
    worker_wake(session->wake_fd);
}

static bool report_progress(void *context, const struct trace *trace, unsigned percent)
{
    struct session *session = context;
    pthread_mutex_lock(&session->lock);
    bool is_news = session->progress.trace != trace || session->progress.percent != percent;
    session->progress = (struct progress){ trace, percent };
    pthread_mutex_unlock(&session->lock);
    if (is_news)
        worker_wake(session->wake_fd);
    return !session->stopping;
}

static struct schedule *load_expected(const struct session *session, const struct survey *survey)
{
    if (session->trace->sharding != BY_THREAD)
        return NULL;
    struct claim *claim = claim_load(session->trace, CLAIM_BY_CPU, session->workspace.means.pager);
    struct schedule *expected = claim ? schedule_from_claim(claim, survey) : NULL;
    claim_free(claim);
    return expected;
}

/* When the latest partial analysis was made, and what it took. */
struct pace {
    uint64_t at_ms;
    uint64_t cost_ms;
    uint64_t bytes; /* scanned by then */
};

/* An analysis costs in proportion to what has been scanned, and holds up the final one. */
static bool is_due(const struct pace *latest, const struct index *index)
{
    uint64_t waited_ms = worker_monotonic_ms() - latest->at_ms;
    uint64_t expected_ms =
        capped_product(latest->cost_ms, index_scanned_bytes(index)) / greater(latest->bytes, 1);
    return latest->at_ms == 0 ||
           (waited_ms >= REFRESH_MS &&
            (waited_ms >= expected_ms * REFRESH_COST_SHARE || latest->bytes == 0));
}

/* Returns the complete analysis, or NULL if the session stops first. */
static const struct analysis *follow_scan(struct session *session)
{
    struct index *index = scan_index(session->scan);
    struct survey *headers = survey_take(session->trace, index, SURVEY_WHOLE);
    scan_start(session->scan);
    struct schedule *expected = load_expected(session, headers);
    survey_free(headers);

    /* A survey may turn out complete before the workers are seen to end. It is then the last. */
    struct analysis *analysis = NULL;
    bool complete = false;
    for (struct pace latest = { 0 };
         !complete && report_progress(session, session->trace, index_percent(index));) {
        bool scanned = scan_wait(session->scan, TICK_MS);
        free_stale(session);
        if (!scanned && !is_due(&latest, index))
            continue;
        report_progress(session, session->trace, index_percent(index));
        latest = (struct pace){ worker_monotonic_ms(), 0, index_scanned_bytes(index) };
        analysis = analyse(session, expected);
        complete = analysis->survey->complete;
        publish(session, analysis);
        latest.cost_ms = worker_monotonic_ms() - latest.at_ms;
    }
    schedule_free(expected);
    return complete ? analysis : NULL;
}

static const struct pairing *await_pairing(struct session *session)
{
    for (;;) {
        pthread_mutex_lock(&session->lock);
        while (!session->has_pairing && !session->stopping && !session->stale)
            pthread_cond_wait(&session->changed, &session->lock);
        const struct pairing *pairing = session->has_pairing ? &session->pairing : NULL;
        pthread_mutex_unlock(&session->lock);
        free_stale(session);
        if (pairing || session->stopping)
            return session->stopping ? NULL : pairing;
    }
}

static void *run(void *argument)
{
    struct session *session = argument;
    worker_step_back(); /* for keys, and the records on the screen */
    const struct analysis *analysis = follow_scan(session);
    report_progress(session, NULL, 100);
    const struct pairing *pairing = analysis ? await_pairing(session) : NULL;
    if (!pairing)
        return NULL;

    struct contrast *contrast = &session->contrast;
    struct recording recording = { analysis->survey, analysis->markers, NULL };
    contrast->comparison =
        comparison_run(pairing, recording, &session->workspace, &contrast->error);
    if (contrast->comparison && contrast->comparison->diff) {
        contrast->lanes = diff_lanes_new(contrast->comparison->diff);
        contrast->alignment = diff_alignment(contrast->comparison->diff);
    }
    pthread_mutex_lock(&session->lock);
    session->contrast_ready = true;
    session->progress.trace = NULL;
    pthread_mutex_unlock(&session->lock);
    worker_wake(session->wake_fd);
    return NULL;
}

struct session *session_start(const struct trace *trace, const struct workspace *workspace,
                              int wake_fd)
{
    struct session *session = memory_zeroed(1, sizeof *session);
    session->trace = trace;
    session->workspace = *workspace;
    session->workspace.on_progress = report_progress;
    session->workspace.context = session;
    session->scan = scan_new(trace, &workspace->means, WHOLE_TRACE);
    session->wake_fd = wake_fd;
    session->progress.trace = trace;
    session->taken = analyse(session, NULL);
    pthread_mutex_init(&session->lock, NULL);
    pthread_cond_init(&session->changed, NULL);
    session->thread = worker_start(run, session);
    return session;
}

bool session_stop(struct session *session, unsigned patience_ms)
{
    pthread_mutex_lock(&session->lock);
    session->stopping = true;
    pthread_cond_signal(&session->changed);
    pthread_mutex_unlock(&session->lock);
    if (!worker_join_within(session->thread, patience_ms))
        return false;

    table_free(session->contrast.alignment);
    diff_lanes_free(session->contrast.lanes);
    comparison_free(session->contrast.comparison);
    analysis_free(session->fresh);
    analysis_free(session->stale);
    analysis_free(session->taken);
    scan_free(session->scan);
    pthread_cond_destroy(&session->changed);
    pthread_mutex_destroy(&session->lock);
    free(session);
    return true;
}

const struct analysis *session_analysis(struct session *session)
{
    pthread_mutex_lock(&session->lock);
    if (session->fresh) {
        session->stale = session->taken;
        session->taken = session->fresh;
        session->fresh = NULL;
        pthread_cond_signal(&session->changed);
    }
    pthread_mutex_unlock(&session->lock);
    return session->taken;
}

void session_compare(struct session *session, const struct pairing *pairing)
{
    pthread_mutex_lock(&session->lock);
    if (!session->has_pairing)
        session->pairing = *pairing;
    session->has_pairing = true;
    pthread_cond_signal(&session->changed);
    pthread_mutex_unlock(&session->lock);
}

const struct contrast *session_contrast(struct session *session)
{
    pthread_mutex_lock(&session->lock);
    bool ready = session->contrast_ready;
    pthread_mutex_unlock(&session->lock);
    return ready ? &session->contrast : NULL;
}

struct progress session_progress(struct session *session)
{
    pthread_mutex_lock(&session->lock);
    struct progress progress = session->progress;
    pthread_mutex_unlock(&session->lock);
    return progress;
}

void session_prefer(struct session *session, uint32_t stream)
{
    scan_prefer(session->scan, stream);
}
