/* A copy can start inside a registered range and end beyond it.
 *
 * kind: hazard
 * needs: device, host-register
 * source: JuliaGPU/CUDA.jl 258
 */
#include "pinning.h"

#define BYTES (2 * MIB)

void case_run(void)
{
    uint32_t *block = heap_block(BYTES);
    case_use_device();
    CHECK_CUDA(cudaHostRegister(block, BYTES / 2, cudaHostRegisterDefault));
    case_round_trip(case_load_kernel(), block, BYTES / sizeof *block, 1);
    CHECK_CUDA(cudaHostUnregister(block));
    free(block);
}
