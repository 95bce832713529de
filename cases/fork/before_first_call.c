/* A child forked before the first CUDA call can use CUDA, and so can its parent afterwards.
 *
 * kind: contract
 */
#include "case.h"

static void use_cuda(void)
{
    if (CHECK_FIRST_CALL(cudaFree(NULL)) == cudaSuccess)
        CHECK_CUDA(cudaFree(case_used_allocation(MIB)));
    case_exercise_heap();
}

void case_run(void)
{
    case_exercise_heap();
    case_wait(case_fork(use_cuda));
    use_cuda();
}
