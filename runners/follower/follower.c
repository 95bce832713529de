#include "follower.h"

#include "line.h"
#include "maps.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <unistd.h>

static pid_t first_pid;
static char malloc_file[PATH_MAX];
static char program[PATH_MAX];
static void *functions[WRAPPED_COUNT];

void *next_function(enum wrapped function)
{
#define AS_NAME(function) #function,
    static const char *const names[] = {WRAPPED(AS_NAME)};
    /* Another library's constructor may run before ours. */
    if (!functions[function])
        functions[function] = dlsym(RTLD_NEXT, names[function]);
    return functions[function];
}

bool is_first_of_its_program(void)
{
    return getpid() == first_pid;
}

static void report_process(void)
{
    struct line line;
    line.length = 0;
    add_text(&line, "process");
    add_number(&line, getpid());
    const char *const parts[] = {"\t", malloc_file, "\t", program};
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        add_text(&line, parts[i]);
    send_line(&line);
}

static void report_library(const char *path, void *owner)
{
    if (!is_of_cuda(path))
        return;
    report_process();
    struct line line;
    line.length = 0;
    add_text(&line, "driver");
    add_number(&line, getpid());
    add_number(&line, *(pid_t *)owner);
    add_text(&line, "\t");
    add_text(&line, path);
    send_line(&line);
}

void report_driver(pid_t owner)
{
    int saved = errno;
    if (first_pid)
        each_mapped_library(owner, report_library, &owner);
    errno = saved;
}

__attribute__((constructor)) static void start(int count, char **arguments, char **environment)
{
    (void)count;
    (void)arguments;
    int saved = errno;
    for (enum wrapped function = 0; function < WRAPPED_COUNT; function++)
        next_function(function);
    if (find_supervisor(environment) && own_malloc(malloc_file, sizeof malloc_file) &&
        readlink("/proc/self/exe", program, sizeof program - 1) > 0) {
        first_pid = getpid();
        report_process();
    }
    errno = saved;
}

__attribute__((destructor)) static void end(void)
{
    report_driver(getpid());
}
