/* The one pass over a Pin trace. */
#include "../pc_set.h"
#include "pin.h"

enum {
    LINES_PER_UPDATE = 65536,
    RECENT_PCS = 4096,
};

struct pass {
    const struct trace *trace;
    uint64_t lines, records;
    uint64_t counts[MAX_COUNTERS];
    struct pc_set pcs;
    uint64_t recent_pcs[RECENT_PCS]; /* are in the set; each is stored plus one */
    uint64_t latest_pc;
    uint64_t eof_line; /* 0 unless an #eof has come since the latest record */
    struct findings findings;
};

static struct location location_of_record(const struct pass *pass, uint64_t record)
{
    uint64_t number = max_u64(record, 1);
    return (struct location){ 0,
                              NO_ID,
                              NO_ID,
                              number,
                              trace_has(pass->trace, CAP_INSTRUCTION_RECORDS) ? number : UNKNOWN,
                              UNKNOWN };
}

static void take_record(struct pass *pass, const struct pin_line *line)
{
    uint64_t *recent = &pass->recent_pcs[line->pc % RECENT_PCS];
    if (*recent != line->pc + 1)
        pc_set_add(&pass->pcs, line->pc);
    *recent = line->pc + 1;
    pass->counts[PIN_COUNT_REPEATS] += pass->records++ > 0 && line->pc == pass->latest_pc;
    pass->counts[PIN_COUNT_READS] += line->kind == PIN_READ;
    pass->counts[PIN_COUNT_WRITES] += line->kind == PIN_WRITE;
    pass->latest_pc = line->pc;
    if (pass->eof_line > 0)
        findings_fold(&pass->findings, 0,
                      finding_at(CHECK_EARLY_EOF, location_of_record(pass, pass->records)),
                      "the trace goes on after the #eof in line %s, so more than one process or "
                      "run has written it",
                      text_count(pass->eof_line).text);
    pass->eof_line = 0;
}

static void take_line(struct pass *pass, const struct pin_line *line)
{
    pass->lines += line->kind != PIN_CUT;
    if (pin_is_record(line))
        take_record(pass, line);
    else if (line->kind == PIN_EOF)
        pass->eof_line = pass->lines;
    else if (line->kind == PIN_CUT)
        pass->eof_line = 0;
    else if (line->kind == PIN_TORN || (line->kind == PIN_OTHER && line->starts_with_address))
        findings_fold(&pass->findings, 0,
                      finding_at(CHECK_TORN_LINE, location_of_record(pass, pass->records)),
                      "line %s is torn, and is not counted", text_count(pass->lines).text);
    else if (line->kind == PIN_OTHER && pass->records > 0 && pass->eof_line == 0)
        findings_fold(&pass->findings, 0,
                      finding_at(CHECK_UNREAD_LINES, location_of_record(pass, pass->records)),
                      "line %s holds no address, and is skipped", text_count(pass->lines).text);
}

static void finish(struct pass *pass, const struct lines *lines)
{
    pass->counts[PIN_COUNT_DISTINCT] = pc_set_count(&pass->pcs);
    if (trace_has(pass->trace, CAP_INSTRUCTION_RECORDS))
        pass->counts[PIN_COUNT_READS] = pass->counts[PIN_COUNT_WRITES] = UNKNOWN;
    else
        pass->counts[PIN_COUNT_REPEATS] = UNKNOWN;
    if (!format_report_text(pass->trace, lines, pass->lines, &pass->findings) &&
        pass->eof_line == 0)
        findings_add(&pass->findings,
                     finding_at(CHECK_CUT_FILE, location_of_record(pass, pass->records)),
                     "%s: there is no #eof after line %s, so the trace is incomplete, and its %s a "
                     "lower bound",
                     path_name(pass->trace->path), text_count(pass->lines).text,
                     str64_printf("%s %s", text_counted(pass->records, "record").text,
                                  pass->records == 1 ? "is" : "are")
                         .text);
}

static void publish(const struct pass *pass, struct index *index, bool done)
{
    struct summary summary = {
        .records = pass->records,
        .instructions = trace_has(pass->trace, CAP_INSTRUCTION_RECORDS) ? pass->records : UNKNOWN,
        .done = done,
        .damaged = findings_with_severity(&pass->findings, SEVERITY_ERROR) > 0,
        .counts = done ? pass->counts : NULL,
    };
    index_publish(index, 0, &summary, &pass->findings);
}

void pin_scan(const struct trace *trace, uint32_t stream, uint32_t part, struct index *index)
{
    (void)stream;
    (void)part;
    struct pin_trace *pin = trace->detail;
    struct pass pass = { .trace = trace };
    struct lines *lines = lines_open(&pin->container);
    struct pasted_text input = { .lines = lines };
    uint64_t bytes = 0;
    bool is_wanted = true;
    for (struct pin_line line; is_wanted && pin_next_line(trace, &input, pass.records, &line);) {
        take_line(&pass, &line);
        if (pass.lines % LINES_PER_UPDATE != 0)
            continue;
        is_wanted = index_advance(index, source_progress(lines_source(lines)) - bytes);
        bytes = source_progress(lines_source(lines));
        publish(&pass, index, false);
    }
    if (is_wanted) {
        finish(&pass, lines);
        pin_seek_points_write(&pin->seek_points, index_cache_extra(index, 0));
        publish(&pass, index, true);
    }
    lines_close(lines);
    pc_set_clear(&pass.pcs);
    findings_clear(&pass.findings);
}
