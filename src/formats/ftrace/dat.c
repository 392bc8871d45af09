/* trace-cmd's trace.dat, versions 6 and 7, through its own library. */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <trace-cmd.h>
#include <unistd.h>

#include "../capture/tracepoints.h"

enum {
    EVENTS_PER_ROUND = 4096
};

struct dat {
    struct intake *intake;
    struct tracecmd_input *input; /* NULL if the library has refused the file */
    struct tep_handle *formats;
    struct map tracepoints;    /* by their ids */
    struct tep_record **heads; /* each cpu's next, or NULL */
    int cpus;
};

static struct tracecmd_input *open_input(const char *path)
{
    tracepoints_lock();
    tracecmd_set_loglevel(TEP_LOG_NONE);
    struct tracecmd_input *input =
        tracecmd_open(path, TRACECMD_FL_LOAD_NO_PLUGINS | TRACECMD_FL_LOAD_NO_SYSTEM_PLUGINS);
    tracepoints_unlock();
    return input;
}

static void close_input(struct tracecmd_input *input)
{
    tracepoints_lock();
    tracecmd_close(input);
    tracepoints_unlock();
}

/* The library can crash or spin on a damaged header, so a child process tries it first. */
static bool is_accepted(const struct container *container, const char *name, struct error *error)
{
    enum {
        MOST_SECONDS = 20,
        STATUS_TOO_MANY_CPUS = 3,
    };
    int status = 0;
    tracepoints_lock();
    pid_t child = fork();
    tracepoints_unlock();
    if (child == 0) {
        for (int number = 1; number < NSIG; number++)
            (void)signal(number, SIG_DFL);
        setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
        setrlimit(RLIMIT_CPU, &(struct rlimit){ MOST_SECONDS, MOST_SECONDS });
        close(STDERR_FILENO);
        struct tracecmd_input *input = open_input(container->path);
        bool has_too_many = input && (unsigned)tep_get_cpus(tracecmd_get_tep(input)) > MAX_CPUS;
        close_input(input);
        _exit(has_too_many ? STATUS_TOO_MANY_CPUS : input == NULL);
    }
    if (child < 0)
        return error_set(error, "%s: cannot start a process to try it: %s", name, strerror(errno));
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    if (WIFEXITED(status) && WEXITSTATUS(status) == STATUS_TOO_MANY_CPUS)
        return error_set(error, "%s: %s", name, limit_passed(MAX_CPUS, "cpus").text);
    return status == 0 ||
           error_set(error,
                     "%s: libtracecmd cannot read this trace.dat of %s bytes: it is cut short, "
                     "damaged, or of a version above 7",
                     name, text_count(container->size).text);
}

/* The library maps the file, and would crash where that has shrunk. */
static bool is_as_it_was(struct dat *dat)
{
    const struct container *container = &dat->intake->capture->files.items[0];
    struct stat status;
    if (stat(container->path, &status) == 0 && (uint64_t)status.st_size == container->size &&
        path_time_ns(status.st_mtim) == container->stamp.modified_ns)
        return true;
    intake_report(dat->intake, CHECK_UNREADABLE_FILE, "it has changed or gone since it was opened");
    return false;
}

static void *open_dialect(struct intake *intake)
{
    struct dat *dat = memory_zeroed(1, sizeof *dat);
    dat->intake = intake;
    dat->tracepoints.value_size = sizeof(struct tracepoint);
    intake->tells_loss = true;
    if (!is_as_it_was(dat))
        return dat;
    dat->input = open_input(intake->capture->files.items[0].path);
    if (!dat->input) {
        intake_report(intake, CHECK_UNREADABLE_FILE, "libtracecmd cannot read it any more");
        return dat;
    }
    dat->formats = tracecmd_get_tep(dat->input);
    dat->cpus = tep_get_cpus(dat->formats);
    dat->heads = memory_zeroed((size_t)dat->cpus, sizeof(struct tep_record *));
    for (int cpu = 0; cpu < dat->cpus; cpu++)
        dat->heads[cpu] = tracecmd_read_data(dat->input, cpu);
    return dat;
}

static void close_dialect(void *state)
{
    struct dat *dat = state;
    for (int cpu = 0; cpu < dat->cpus; cpu++)
        tracecmd_free_record(dat->heads[cpu]);
    free(dat->heads);
    close_input(dat->input);
    map_clear(&dat->tracepoints);
    free(dat);
}

static void take_record(struct dat *dat, struct tep_record *record)
{
    enum {
        COMMON_BYTES = 8
    };
    struct kernel_event event = event_blank(EVENT_LOSS);
    event.time = record->ts;
    event.cpu = record->cpu;
    /* A page may know only that some were lost. */
    event.value = record->missed_events > 0 ? (uint64_t)record->missed_events : 0;
    if (record->missed_events != 0)
        merger_add(dat->intake->merger, &event);
    int id = record->size >= COMMON_BYTES ? tep_data_type(dat->formats, record) : -1;
    struct tep_event *format = tep_find_event(dat->formats, id);
    if (!format) {
        intake_report(dat->intake, CHECK_UNKNOWN_RECORD,
                      "an event of cpu %d has the unknown type %d, and is skipped", record->cpu,
                      id);
        return;
    }
    bool added;
    struct tracepoint *tracepoint = map_obtain(&dat->tracepoints, (uint64_t)id, &added);
    if (added)
        *tracepoint = tracepoint_of(format, &dat->intake->lexicon);
    event.tid = tep_data_pid(dat->formats, record);
    tracepoint_decode(tracepoint, record->data, (size_t)record->size, dat->intake, &event);
    merger_add(dat->intake->merger, &event);
    dat->intake->bytes_read += (uint64_t)record->record_size;
}

/* The library can merge the cpus too, but not through its public interface in every version. */
static bool advance(void *state)
{
    struct dat *dat = state;
    if (!dat->input || !is_as_it_was(dat))
        return false;
    for (int i = 0; i < EVENTS_PER_ROUND; i++) {
        int first = -1;
        for (int cpu = 0; cpu < dat->cpus; cpu++) {
            if (dat->heads[cpu] && (first < 0 || dat->heads[cpu]->ts < dat->heads[first]->ts))
                first = cpu;
        }
        if (first < 0)
            return false;
        take_record(dat, dat->heads[first]);
        tracecmd_free_record(dat->heads[first]);
        dat->heads[first] = tracecmd_read_data(dat->input, first);
    }
    merger_end_round(dat->intake->merger);
    return true;
}

static const struct dialect dialect = { open_dialect, advance, close_dialect };

static enum opening open_dat(struct trace *trace, const char *path, struct error *error)
{
    static const char magic[] = "\x17\x08\x44tracing";
    char head[sizeof magic] = "";
    struct container container;
    if (!container_open(&container, path, error))
        return OPENING_NOT_MINE;
    if (container.members.count == 1)
        source_peek(&container, 0, head, strlen(magic), NULL);
    if (strcmp(head, magic) != 0) {
        container_close(&container);
        return OPENING_NOT_MINE;
    }
    capture_adopt(trace, &container, &dialect, "trace-dat");
    if (strcmp(container.name, "plain") == 0)
        return is_accepted(&container, trace->path, error) ? OPENING_DONE : OPENING_FAILED;
    error_set(error, "%s: a trace.dat packed with %s; unpack it first", trace->path,
              container.name);
    return OPENING_FAILED;
}

const struct format format_trace_dat = CAPTURE_FORMAT(open_dat);
