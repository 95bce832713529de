/* There is a limit on address space within which a context works. Children find the smallest.
 *
 * kind: contract
 * needs: device
 * measures: smallest_rlimit_as_mib
 */
#include "case.h"

#include <math.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static struct rlimit limit;

static void try_context(void)
{
    /* To die or to stall for want of memory is an answer here, not a finding. */
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    alarm(20);
    void *block;
    _exit(setrlimit(RLIMIT_AS, &limit) || cudaSetDevice(case_device()) || cudaMalloc(&block, MIB));
}

static bool works_within(double mib)
{
    int status;
    limit.rlim_cur = (rlim_t)mib * MIB;
    return waitpid(case_fork(try_context), &status, 0) > 0 && status == 0;
}

void case_run(void)
{
    double too_small = 256;
    double enough = 1 << 27;
    CHECK_EQUAL(getrlimit(RLIMIT_AS, &limit), 0);
    if (limit.rlim_max != RLIM_INFINITY)
        case_skip("the address space is limited already");
    while (enough / too_small > 1.03) {
        double middle = round(sqrt(too_small * enough));
        *(works_within(middle) ? &enough : &too_small) = middle;
    }
    case_metric("smallest_rlimit_as_mib", enough);

    /* The kernel's compiler needs room too. */
    limit.rlim_cur = (rlim_t)(enough * 1.25 + 2048) * MIB;
    CHECK_EQUAL(setrlimit(RLIMIT_AS, &limit), 0);
    case_use_device();
    CHECK_CUDA(cudaFree(case_used_allocation(MIB)));
}
