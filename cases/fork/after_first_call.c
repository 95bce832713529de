/* A child forked after initialisation is refused CUDA and keeps a sound heap; its parent goes on.
 *
 * kind: hazard
 * needs: device
 * source: inducer/pycuda 137
 */
#include "case.h"

static void try_cuda(void)
{
    void *block;
    CHECK_CUDA_RETURNS(cudaMalloc(&block, MIB), cudaErrorInitializationError,
                       cudaErrorInitializationError);
    case_exercise_heap();
}

void case_run(void)
{
    case_use_device();
    CHECK_CUDA(cudaFree(case_used_allocation(MIB)));
    case_wait(case_fork(try_cuda));
    CHECK_CUDA(cudaFree(case_used_allocation(MIB)));
}
