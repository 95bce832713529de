/* Preloaded into every tested process: says which file serves malloc, and stops the process on a
 * fatal signal so that the supervisor can read its stack.
 *
 * It defines nothing that the process could bind to and never allocates. It is linked with
 * -z initfirst, so it runs before libc is initialised: no stdio and no getenv() here.
 */
#include "binding.h"
#include "protocol.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static char reports_path[PATH_MAX];

/* For a stack overflow in the main thread. Large enough for any register file's signal frame. */
static char signal_stack[128 * 1024];

struct line {
    char text[REPORT_LIMIT];
    size_t length;
};

static void add_text(struct line *line, const char *text)
{
    while (*text && line->length < sizeof line->text - 1)
        line->text[line->length++] = *text++;
}

static void add_number(struct line *line, long number)
{
    char digits[24] = {0};
    char *first = digits + sizeof digits - 1;
    do {
        *--first = (char)('0' + number % 10);
        number /= 10;
    } while (number);
    add_text(line, "\t");
    add_text(line, first);
}

/* Opens the FIFO each time: the program may close or reuse any descriptor that we kept. */
static bool send_line(struct line *line)
{
    int reports = open(reports_path, O_WRONLY | O_NONBLOCK | O_CLOEXEC);
    if (reports < 0)
        return false;
    fcntl(reports, F_SETFL, 0);
    line->text[line->length++] = '\n';
    bool sent = write(reports, line->text, line->length) > 0;
    close(reports);
    return sent;
}

static void stop_for_supervisor(int number)
{
    int saved = errno;
    struct line line;
    line.length = 0;
    add_text(&line, "fatal");
    add_number(&line, getpid());
    add_number(&line, syscall(SYS_gettid));
    add_number(&line, number);
    if (send_line(&line))
        raise(SIGSTOP);
    signal(number, SIG_DFL);
    raise(number);
    errno = saved;
}

static void catch_fatal_signals(void)
{
    stack_t stack = {.ss_sp = signal_stack, .ss_size = sizeof signal_stack};
    sigaltstack(&stack, NULL);

    static const int fatal[] = {SIGSEGV, SIGBUS, SIGABRT, SIGILL, SIGFPE, SIGTRAP, SIGSYS};
    struct sigaction action = {.sa_handler = stop_for_supervisor, .sa_flags = SA_ONSTACK};
    for (size_t i = 0; i < sizeof fatal / sizeof *fatal; i++) {
        struct sigaction before;
        if (sigaction(fatal[i], NULL, &before) == 0 && before.sa_handler == SIG_DFL)
            sigaction(fatal[i], &action, NULL);
    }
}

/* Never called. It gives this library a call slot for malloc, which the loader must fill. */
__attribute__((used)) static void *import_malloc(size_t size)
{
    return malloc(size);
}

static void report_malloc(void)
{
    Dl_info unused;
    struct link_map *self;
    char path[PATH_MAX];
    if (!dladdr1(reports_path, &unused, (void **)&self, RTLD_DL_LINKMAP) ||
        !file_serving(self, "malloc", path, sizeof path))
        return;
    struct line line = {.length = 0};
    add_text(&line, "malloc");
    add_number(&line, getpid());
    add_text(&line, "\t");
    add_text(&line, path);
    send_line(&line);
}

__attribute__((constructor)) static void start(int count, char **arguments, char **environment)
{
    (void)count;
    (void)arguments;
    static const char prefix[] = TRIAL_VARIABLE "=";
    static const char suffix[] = "/" TRIAL_REPORTS;
    for (; environment && *environment; environment++) {
        if (strncmp(*environment, prefix, sizeof prefix - 1) != 0 ||
            strlen(*environment) + sizeof suffix > sizeof reports_path)
            continue;
        memcpy(stpcpy(reports_path, *environment + sizeof prefix - 1), suffix, sizeof suffix);
        report_malloc();
        catch_fatal_signals();
        return;
    }
}
