/* A process can return from main() while other threads are still calling CUDA.
 *
 * It has no keeper, beside which it may crash less often.
 *
 * kind: hazard
 * needs: device, cold-gpu
 */
#include "case.h"

#include <pthread.h>

enum { THREADS = 8 };

static pthread_barrier_t all_busy;

static void allocate_for_ever(void)
{
    void *block;
    case_use_device();
    CHECK_CUDA(cudaMalloc(&block, MIB));
    CHECK_CUDA(cudaFree(block));
    pthread_barrier_wait(&all_busy);
    /* Errors are to be expected once the runtime unloads. A crash is what we look for. */
    for (;;)
        if (cudaMalloc(&block, MIB) == cudaSuccess)
            cudaFree(block);
}

void case_run(void)
{
    CHECK_EQUAL(pthread_barrier_init(&all_busy, NULL, THREADS + 1), 0);
    case_spawn_detached(THREADS, allocate_for_ever);
    pthread_barrier_wait(&all_busy);
}
