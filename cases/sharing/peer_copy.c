/* A result can be copied from one GPU to another, through the host where they have no direct path.
 *
 * kind: contract
 * needs: two-devices
 */
#include "case.h"

enum { WORDS = 1 << 20, BYTES = WORDS * sizeof(uint32_t) };

void case_run(void)
{
    void *arrays[2];
    for (int device = 1; device >= 0; device--) {
        CHECK_CUDA(cudaSetDevice(device));
        CHECK_CUDA(cudaMalloc(&arrays[device], BYTES));
    }
    case_compute(case_load_kernel(), arrays[0], WORDS, 1);
    CHECK_CUDA(cudaMemcpyPeer(arrays[1], 1, arrays[0], 0, BYTES));
    CHECK_CUDA(cudaSetDevice(1));
    case_verify_device(arrays[1], WORDS, 1);
}
