/* The ways in which a process or its driver goes away without running destructors. */
#include "follower.h"
#include "line.h"

#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

void _exit(int status)
{
    report_driver(getpid());
    NEXT(_exit)(status);
    __builtin_unreachable();
}

void _Exit(int status)
{
    _exit(status);
}

int dlclose(void *handle)
{
    report_driver(getpid());
    return NEXT(dlclose)(handle);
}

/* A pool of workers is often ended in this way. */
int kill(pid_t pid, int sig)
{
    if (pid > 0 && (sig == SIGTERM || sig == SIGKILL || sig == SIGINT))
        report_driver(pid);
    return NEXT(kill)(pid, sig);
}

/* The witness misses the fault of a worker that has its own handler. */
static void report_death(int number)
{
    int saved = errno;
    struct line line;
    line.length = 0;
    add_text(&line, "faulted");
    add_number(&line, number);
    if (is_fault(number))
        send_line(&line);
    errno = saved;
}

pid_t wait4(pid_t pid, int *stat_loc, int options, struct rusage *usage)
{
    int own = 0;
    int *status = stat_loc ? stat_loc : &own;
    pid_t ended = NEXT(wait4)(pid, status, options, usage);
    if (ended > 0 && WIFSIGNALED(*status))
        report_death(WTERMSIG(*status));
    return ended;
}

pid_t wait3(int *stat_loc, int options, struct rusage *usage)
{
    return wait4(-1, stat_loc, options, usage);
}

pid_t waitpid(pid_t pid, int *stat_loc, int options)
{
    return wait4(pid, stat_loc, options, NULL);
}

pid_t wait(int *stat_loc)
{
    return wait4(-1, stat_loc, 0, NULL);
}

int waitid(idtype_t idtype, id_t id, siginfo_t *infop, int options)
{
    int result = NEXT(waitid)(idtype, id, infop, options);
    if (!result && infop && infop->si_pid &&
        (infop->si_code == CLD_KILLED || infop->si_code == CLD_DUMPED))
        report_death(infop->si_status);
    return result;
}
