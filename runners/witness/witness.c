/* Preloaded into every tested process: says which file serves malloc, and stops the process on a
 * fatal signal so that the supervisor can read its stack.
 *
 * It defines nothing that the process could bind to and never allocates. It is linked with
 * -z initfirst, so it runs before libc is initialised: no stdio and no getenv() here.
 */
#include "line.h"
#include "protocol.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <unistd.h>

/* For a stack overflow in the main thread. Large enough for any register file's signal frame. */
static char signal_stack[128 * 1024];

static struct fault unshared;
static volatile struct fault *noted = &unshared;

static void attach_note(const char *digits)
{
    unsigned id = 0;
    for (const char *digit = digits; *digit; digit++)
        id = id * 10 + (unsigned)(*digit - '0');
    struct fault_note *note = shmat((int)id, NULL, 0);
    if (note == (void *)-1)
        return;
    /* In another IPC namespace, the id may be somebody else's. */
    if (note->magic == FAULT_NOTE_MAGIC)
        noted = &note->fault;
    else
        shmdt(note);
}

__attribute__((noinline)) static void stop_for_supervisor(int number)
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

/* The note comes before the line's buffer, since even a new page of stack can lose the race. */
static void on_fault(int number)
{
    noted->process = getpid();
    noted->signal = number;
    stop_for_supervisor(number);
}

static void catch_fatal_signals(void)
{
    stack_t stack = {.ss_sp = signal_stack, .ss_size = sizeof signal_stack};
    sigaltstack(&stack, NULL);

    struct sigaction action = {.sa_handler = on_fault, .sa_flags = SA_ONSTACK};
    for (int number = 1; number < NSIG; number++) {
        struct sigaction before;
        if (is_fault(number) && sigaction(number, NULL, &before) == 0 &&
            before.sa_handler == SIG_DFL)
            sigaction(number, &action, NULL);
    }
}

static void report_malloc(void)
{
    char path[PATH_MAX];
    if (!own_malloc(path, sizeof path))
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
    if (!find_supervisor(environment))
        return;
    report_malloc();
    const char *note = variable_in(environment, FAULT_NOTE_VARIABLE "=");
    if (note)
        attach_note(note);
    catch_fatal_signals();
}
