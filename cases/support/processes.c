#include "case.h"

#include <sys/wait.h>
#include <unistd.h>

pid_t case_fork(void (*body)(void))
{
    pid_t child = fork();
    CHECK(child >= 0);
    if (child == 0) {
        body();
        _exit(0);
    }
    return child;
}

void case_wait(pid_t child)
{
    int childs_status;
    CHECK_EQUAL(waitpid(child, &childs_status, 0), child);
    CHECK_EQUAL(childs_status, 0);
}
