/* Allocating and freeing device memory over and over leaks no host memory.
 *
 * kind: contract
 * needs: device
 * measures: live_bytes_per_call, rss_bytes_per_call
 */
#include "case.h"

static void allocate_and_free(void)
{
    void *block;
    CHECK_CUDA(cudaMalloc(&block, case_random(1, 4 * MIB)));
    CHECK_CUDA(cudaFree(block));
}

void case_run(void)
{
    case_use_device();
    case_measure_growth(320, allocate_and_free);
}
