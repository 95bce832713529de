/* After a fault, every call gives the same error, and a pool's exit handler can still end cleanly.
 *
 * In the report, the pool's destructor took that error from cudaFree for fatal, and aborted.
 *
 * kind: hazard
 * needs: device, virtual-memory, faults-gpu
 * source: MXNet issue 11359
 */
#include "edge.h"

static void *pool;
static cudaError_t fault;

static void release_pool(void)
{
    CHECK_CUDA_RETURNS(cudaFree(pool), fault, cudaErrorCudartUnloading);
    case_exercise_heap();
}

void case_run(void)
{
    void *more;
    case_use_device();
    pool = case_used_allocation(MIB);
    fault = read_past_mapping();
    CHECK(fault != cudaSuccess);
    CHECK_CUDA_RETURNS(cudaMalloc(&more, MIB), fault, fault);
    CHECK_EQUAL(atexit(release_pool), 0);
}
