/* Several memory pools can be in use at once, although each reserves addresses beyond the GPU's
 * size.
 *
 * kind: contract
 * needs: device, memory-pools
 * measures: reserved_mib_per_pool
 * source: NVIDIA/nccl 2064
 */
#include "case.h"

enum { POOLS = 4, WORDS = 1024 };

void case_run(void)
{
    struct cudaMemPoolProps properties = {.allocType = cudaMemAllocationTypePinned,
                                          .location = {cudaMemLocationTypeDevice, case_device()}};
    case_use_device();
    struct case_kernel kernel = case_load_kernel();
    double before = case_status_kib("VmSize");
    for (uint32_t i = 0; i < POOLS; i++) {
        cudaMemPool_t pool;
        void *array;
        CHECK_CUDA(cudaMemPoolCreate(&pool, &properties));
        CHECK_CUDA(cudaMallocFromPoolAsync(&array, WORDS * sizeof(uint32_t), pool, NULL));
        case_compute(kernel, array, WORDS, i);
    }
    case_metric("reserved_mib_per_pool", (case_status_kib("VmSize") - before) / 1024 / POOLS);
    case_exercise_heap();
}
