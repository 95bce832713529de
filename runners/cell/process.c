#include "process.h"

#include "child.h"
#include "executable.h"
#include "hash.h"
#include "protocol.h"
#include "stack.h"
#include "text.h"
#include "tree.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* One read empties a pipe of the default size with 64 KiB pages too. */
enum { READ_SIZE = 1 << 20 };

#define SHORTEST_PAUSE 0.05
#define LONGEST_PAUSE 2.0

struct watch {
    const struct launch *launch;
    struct observation *seen;
    char *folder;
    int output;
    int compared; /* the output that is hashed; -1 if none is */
    struct hasher *hasher;
    struct server *server;
    int reports;
    int signals;
    char *block;
    char line[REPORT_LIMIT + 1];
    size_t line_length;
    double start;
    double next_look;
    bool first_ended;
    bool ended;
    bool tracing_set_up;
    int interrupted;
};

static int checked(int result, const char *call)
{
    if (result < 0)
        die(EXIT_NO_ANSWER, "%s: %s", call, strerror(errno));
    return result;
}

static char *make_folder(const char *spare)
{
    const char *places[] = {getenv("TMPDIR"), "/tmp", spare};
    for (size_t i = 0; i < COUNT(places); i++) {
        OWNED char *folder = format("%s/allocmatrix-XXXXXX", places[i] ? places[i] : "");
        if (places[i] && *places[i] && mkdtemp(folder))
            return allocated(realpath(folder, NULL));
    }
    die(EXIT_NO_ANSWER, "cannot make a temporary folder: %s; set TMPDIR", strerror(errno));
}

__attribute__((noreturn)) static void become_trial(const struct watch *watch, int output,
                                                   int errors)
{
    const struct launch *launch = watch->launch;
    char **arguments = argument_vector(launch->arguments);
    child_set_environment(launch->environment);
    setenv(TRIAL_VARIABLE, watch->folder, 1);
    if (!launch->is_workload) {
        setenv("LD_DEBUG", "files", 1);
        setenv("LD_DEBUG_OUTPUT", format("%s/" LOADER_LOG, watch->folder), 1);
    }
    child_detach(output, errors, watch->reports);
    const char *folder = launch->is_workload ? launch->folder : watch->folder;
    bool placed = !*folder || chdir(folder) == 0;
    char path[PATH_MAX];
    if (launch->is_workload && find_executable(arguments[0], getenv("PATH"), path, sizeof path) &&
        is_static(path))
        dprintf(watch->reports, "unfollowed\tstatic\t%s\n", path);
    if (placed && !(launch->traced && ptrace(PTRACE_TRACEME, 0, NULL, NULL)))
        execvp(arguments[0], arguments);
    dprintf(watch->reports, "result\tinvalid\t\tcannot start %s: %s\n", base_name(arguments[0]),
            strerror(errno));
    _exit(127);
}

/* Reads once, so that a flood cannot keep the deadline from being checked. */
static void read_pipe(struct watch *watch, int pipe_end)
{
    ssize_t length = pipe_end < 0 ? -1 : read(pipe_end, watch->block, READ_SIZE);
    if (length <= 0)
        return;
    observation_add_output(watch->seen, watch->block, (size_t)length);
    if (pipe_end == watch->compared)
        hasher_add(watch->hasher, watch->block, (size_t)length);
    else if (watch->server && !watch->ended)
        server_take_output(watch->server, watch->block, (size_t)length);
}

static void read_output(struct watch *watch)
{
    read_pipe(watch, watch->compared);
    read_pipe(watch, watch->output);
}

static void read_reports(struct watch *watch)
{
    ssize_t length = read(watch->reports, watch->block, READ_SIZE);
    for (ssize_t i = 0; i < length; i++) {
        if (watch->block[i] != '\n') {
            if (watch->line_length < REPORT_LIMIT)
                watch->line[watch->line_length++] = watch->block[i];
            continue;
        }
        watch->line[watch->line_length] = '\0';
        watch->line_length = 0;
        pid_t waiting = observation_add_report(watch->seen, watch->line);
        if (waiting && !watch->ended && !watch->launch->traced)
            stack_of_thread(watch->seen->stacks, waiting);
        watch->ended |= waiting != 0;
    }
}

static void resume_traced(struct watch *watch, pid_t thread, int status)
{
    long number = WSTOPSIG(status);
    if (!watch->tracing_set_up) {
        long options = PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK |
                       PTRACE_O_TRACEEXEC | PTRACE_O_EXITKILL;
        ptrace(PTRACE_SETOPTIONS, thread, NULL, (void *)options);
        watch->tracing_set_up = true;
        number = 0;
    } else if (status >> 16 || number == SIGSTOP) {
        number = 0; /* a ptrace event, or a new thread's first stop */
    } else if (is_fault((int)number)) {
        /* The program may handle this one, so only the last before its death is kept. */
        json_object_put(watch->seen->stacks);
        watch->seen->stacks = new_list();
        stack_of_traced(watch->seen->stacks, thread);
    }
    ptrace(PTRACE_CONT, thread, NULL, (void *)number);
}

/* A child's peak starts at the size of the process that forked it, and exec keeps it. A large plan
 * makes that size matter. */
static void note_peak(struct observation *seen, long peak_kib)
{
    enum { NEGLIGIBLE_KIB = 12 * 1024, SLACK_KIB = 1024 };
    OWNED char *status = read_file("/proc/self/status");
    const char *line = status ? strstr(status, "VmRSS:") : NULL;
    long own_kib = line ? strtol(line + strlen("VmRSS:"), NULL, 10) : 0;
    if (own_kib < NEGLIGIBLE_KIB || peak_kib > own_kib + SLACK_KIB)
        set_integer(seen->metrics, "peak_rss_kib", peak_kib);
}

static void take_ending(struct watch *watch, pid_t process, int status, long peak_kib)
{
    struct observation *seen = watch->seen;
    bool is_first = process == seen->pid;
    bool is_client = watch->server && process == watch->server->client;
    watch->first_ended |= is_first;
    /* A server's wrapper may be gone before the server. */
    if ((is_first || (watch->server && !is_client)) &&
        peak_kib > integer_at(seen->metrics, "peak_rss_kib"))
        note_peak(seen, peak_kib);
    if (watch->server && server_take_ending(watch->server, process, status))
        return;
    if (!is_first && watch->launch->is_workload) {
        read_reports(watch);
        /* An orphan may have asked for SIGKILL at its parent's death. */
        if (!WIFSIGNALED(status) || WTERMSIG(status) != SIGKILL)
            observation_add_ending(seen, process, status);
        return;
    }
    if (is_first && WIFEXITED(status))
        seen->exit_code = WEXITSTATUS(status);
    if (WIFSIGNALED(status) && (is_first || is_fault(WTERMSIG(status)))) {
        read_reports(watch); /* the phase must be known before the signal freezes it */
        if (!seen->fatal_signal) {
            seen->fatal_signal = WTERMSIG(status);
            seen->in_child = !is_first;
        }
    }
}

static void reap(struct watch *watch)
{
    int status;
    struct rusage usage;
    for (pid_t changed; (changed = wait4(-1, &status, WNOHANG | __WALL, &usage)) > 0;) {
        if (WIFSTOPPED(status))
            resume_traced(watch, changed, status);
        else
            take_ending(watch, changed, status, usage.ru_maxrss);
    }
    watch->ended |= watch->first_ended && !(watch->server && server_is_stopping(watch->server));
}

static void look_at_processes(struct watch *watch)
{
    followed_look(&watch->seen->followed, watch->server ? watch->server->client_session : 0);
}

/* For the workers that end in a way that the follower cannot see. The looks grow rarer with time.
 */
static double look_if_due(struct watch *watch)
{
    double now = seconds_now();
    if (now >= watch->next_look) {
        look_at_processes(watch);
        double pause = (now - watch->start) / 4;
        watch->next_look = now + (pause < SHORTEST_PAUSE  ? SHORTEST_PAUSE
                                  : pause > LONGEST_PAUSE ? LONGEST_PAUSE
                                                          : pause);
    }
    return watch->next_look - now;
}

static void wait_for_end(struct watch *watch, double deadline)
{
    while (!watch->ended && !watch->interrupted) {
        struct pollfd sources[] = {
            {.fd = watch->output, .events = POLLIN},
            {.fd = watch->compared, .events = POLLIN},
            {.fd = watch->reports, .events = POLLIN},
            {.fd = watch->signals, .events = POLLIN},
        };
        double left = deadline - seconds_now();
        double pause = watch->launch->is_workload ? look_if_due(watch) : 60;
        pause = left < pause ? left : pause;
        poll(sources, COUNT(sources), pause <= 0 ? 0 : (int)(pause * 1000) + 1);
        read_output(watch);
        read_reports(watch);
        struct signalfd_siginfo signal;
        while (read(watch->signals, &signal, sizeof signal) > 0)
            if (signal.ssi_signo != SIGCHLD)
                watch->interrupted = (int)signal.ssi_signo;
        if (!watch->ended)
            reap(watch);
        if (!watch->ended && left <= 0) {
            watch->seen->timed_out = true;
            watch->seen->awaited = watch->server ? server_awaits(watch->server) : "";
            if (!watch->launch->traced)
                stacks_of_tree(watch->seen->stacks);
            return;
        }
    }
}

/* Returns a descriptor for the signals, which stay blocked until `before` is restored. */
static int divert_signals(sigset_t *before)
{
    sigset_t diverted;
    sigemptyset(&diverted);
    signal(SIGCHLD, SIG_DFL);
    sigaddset(&diverted, SIGCHLD);
    static const int endings[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < COUNT(endings); i++) {
        struct sigaction action;
        /* Under nohup, SIGHUP is ignored and must stay so. */
        if (sigaction(endings[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&diverted, endings[i]);
    }
    sigprocmask(SIG_BLOCK, &diverted, before);
    return checked(signalfd(-1, &diverted, SFD_NONBLOCK | SFD_CLOEXEC), "signalfd");
}

static void open_pipe(int ends[2])
{
    checked(pipe2(ends, O_CLOEXEC), "pipe");
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
}

void process_observe(const struct launch *launch, struct observation *seen)
{
    observation_init(seen);
    seen->through_tool = launch->through_tool;
    seen->followed.ignored = launch->ignored;
    seen->phase = launch->is_workload ? "run" : seen->phase;
    checked(prctl(PR_SET_CHILD_SUBREAPER, 1), "prctl(PR_SET_CHILD_SUBREAPER)");
    sigset_t mask;
    int signals = divert_signals(&mask);
    OWNED char *folder = make_folder(launch->spare_folder);
    OWNED char *fifo = format("%s/" TRIAL_REPORTS, folder);
    OWNED char *block = allocated(malloc(READ_SIZE));
    checked(mkfifo(fifo, 0600), fifo);
    int output[2];
    int compared[2] = {-1, -1};
    open_pipe(output);
    if (launch->hashes_output)
        open_pipe(compared);
    int result_end = launch->hashes_output ? compared[1] : output[1];
    struct server server;
    if (launch->server)
        server_begin(&server, launch->server, seen, result_end, output[1]);
    struct watch watch = {
        .launch = launch,
        .seen = seen,
        .folder = folder,
        .output = output[0],
        .compared = compared[0],
        .hasher = launch->hashes_output ? hasher_new() : NULL,
        .server = launch->server ? &server : NULL,
        .reports = checked(open(fifo, O_RDWR | O_NONBLOCK | O_CLOEXEC), fifo),
        .signals = signals,
        .block = block,
    };

    double start = seconds_now();
    watch.start = start;
    watch.next_look = start + SHORTEST_PAUSE;
    seen->pid = checked(fork(), "fork");
    if (seen->pid == 0)
        become_trial(&watch, launch->server ? output[1] : result_end, output[1]);
    wait_for_end(&watch, start + launch->timeout);
    watch.ended = true;
    set(seen->metrics, "seconds", new_number((double)(long)((seconds_now() - start) * 1e4) / 1e4));

    if (launch->is_workload) {
        read_reports(&watch);
        look_at_processes(&watch);
    }
    seen->is_over = true;
    if (!tree_kill())
        fprintf(stderr, "allocmatrix: a process below %d survives SIGKILL\n", seen->pid);
    read_output(&watch);
    read_reports(&watch);
    observation_add_files(seen, folder);
    seen->output_hash = watch.hasher ? hasher_finish(watch.hasher) : NULL;
    if (launch->server)
        server_end(&server);

    int descriptors[] = {watch.output, output[1],     watch.compared,
                         compared[1],  watch.reports, signals};
    for (size_t i = 0; i < COUNT(descriptors); i++)
        if (descriptors[i] >= 0)
            close(descriptors[i]);
    remove_folder(folder);
    sigprocmask(SIG_SETMASK, &mask, NULL);
    if (watch.interrupted)
        raise(watch.interrupted);
}
