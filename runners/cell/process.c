#include "process.h"

#include "protocol.h"
#include "stack.h"
#include "text.h"
#include "tree.h"

#include <errno.h>
#include <fcntl.h>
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

struct watch {
    const struct launch *launch;
    struct observation *seen;
    char *folder;
    int output;
    int reports;
    int signals;
    char *block;
    char line[REPORT_LIMIT + 1];
    size_t line_length;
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

/* What the trial would otherwise inherit from whoever started the run. */
static void forget_caller(int keep)
{
    sigset_t none;
    sigemptyset(&none);
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    sigprocmask(SIG_SETMASK, &none, NULL);
    HELD value *descriptors = numbered_entries("/proc/self/fd");
    EACH (descriptor, descriptors)
        if (json_object_get_int(descriptor) > 2 && json_object_get_int(descriptor) != keep)
            close(json_object_get_int(descriptor));
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
}

__attribute__((noreturn)) static void become_trial(const struct watch *watch, int output)
{
    const struct launch *launch = watch->launch;
    char **arguments = argument_vector(launch->arguments);

    clearenv();
    EACH_FIELD (variable, launch->environment)
        setenv(KEY(variable), text_of(VALUE(variable)), 1);
    setenv(TRIAL_VARIABLE, watch->folder, 1);
    setenv("LD_DEBUG", "files", 1);
    setenv("LD_DEBUG_OUTPUT", format("%s/" LOADER_LOG, watch->folder), 1);

    setsid();
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    int nothing = open("/dev/null", O_RDONLY);
    if (nothing >= 0)
        dup2(nothing, STDIN_FILENO);
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    forget_caller(watch->reports);
    if (chdir(watch->folder) == 0 && !(launch->traced && ptrace(PTRACE_TRACEME, 0, NULL, NULL)))
        execv(arguments[0], arguments);
    dprintf(watch->reports, "result\tinvalid\t\tcannot start %s: %s\n", base_name(arguments[0]),
            strerror(errno));
    _exit(127);
}

/* Reads once, so that a flood cannot keep the deadline from being checked. */
static void read_output(struct watch *watch)
{
    ssize_t length = watch->output < 0 ? -1 : read(watch->output, watch->block, READ_SIZE);
    if (length > 0) {
        observation_add_output(watch->seen, watch->block, (size_t)length);
    } else if (length == 0) {
        close(watch->output);
        watch->output = -1;
    }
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

static bool is_fault(int number)
{
    return number == SIGSEGV || number == SIGBUS || number == SIGABRT || number == SIGILL ||
           number == SIGFPE || number == SIGTRAP || number == SIGSYS;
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

static void reap(struct watch *watch)
{
    struct observation *seen = watch->seen;
    int status;
    struct rusage usage;
    for (pid_t changed; (changed = wait4(-1, &status, WNOHANG | __WALL, &usage)) > 0;) {
        if (WIFSTOPPED(status)) {
            resume_traced(watch, changed, status);
            continue;
        }
        if (changed == seen->pid) {
            watch->ended = true;
            seen->exit_code = WIFEXITED(status) ? WEXITSTATUS(status) : 0;
            note_peak(seen, usage.ru_maxrss);
        }
        if (WIFSIGNALED(status) && (changed == seen->pid || is_fault(WTERMSIG(status)))) {
            read_reports(watch); /* the phase must be known before the signal freezes it */
            if (!seen->fatal_signal)
                seen->fatal_signal = WTERMSIG(status);
        }
    }
}

static void wait_for_end(struct watch *watch, double deadline)
{
    while (!watch->ended && !watch->interrupted) {
        struct pollfd sources[] = {
            {.fd = watch->output, .events = POLLIN},
            {.fd = watch->reports, .events = POLLIN},
            {.fd = watch->signals, .events = POLLIN},
        };
        double left = deadline - seconds_now();
        poll(sources, COUNT(sources), left <= 0 ? 0 : left < 60 ? (int)(left * 1000) + 1 : 60000);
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

void process_observe(const struct launch *launch, struct observation *seen)
{
    observation_init(seen);
    seen->through_tool = launch->through_tool;
    checked(prctl(PR_SET_CHILD_SUBREAPER, 1), "prctl(PR_SET_CHILD_SUBREAPER)");
    sigset_t mask;
    int signals = divert_signals(&mask);
    OWNED char *folder = make_folder(launch->spare_folder);
    OWNED char *fifo = format("%s/" TRIAL_REPORTS, folder);
    OWNED char *block = allocated(malloc(READ_SIZE));
    checked(mkfifo(fifo, 0600), fifo);
    int output[2];
    checked(pipe2(output, O_CLOEXEC), "pipe");
    fcntl(output[0], F_SETFL, O_NONBLOCK);
    struct watch watch = {
        .launch = launch,
        .seen = seen,
        .folder = folder,
        .output = output[0],
        .reports = checked(open(fifo, O_RDWR | O_NONBLOCK | O_CLOEXEC), fifo),
        .signals = signals,
        .block = block,
    };

    double start = seconds_now();
    seen->pid = checked(fork(), "fork");
    if (seen->pid == 0)
        become_trial(&watch, output[1]);
    close(output[1]);
    wait_for_end(&watch, start + launch->timeout);
    watch.ended = true;
    set(seen->metrics, "seconds", new_number((double)(long)((seconds_now() - start) * 1e4) / 1e4));

    if (!tree_kill())
        fprintf(stderr, "allocmatrix: a process below %d survives SIGKILL\n", seen->pid);
    read_output(&watch);
    read_reports(&watch);
    observation_add_files(seen, folder);

    if (watch.output >= 0)
        close(watch.output);
    close(watch.reports);
    close(signals);
    remove_folder(folder);
    sigprocmask(SIG_SETMASK, &mask, NULL);
    if (watch.interrupted)
        raise(watch.interrupted);
}
