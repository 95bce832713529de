/* After a registered block is freed without cudaHostUnregister, the next block can be registered.
 *
 * Whether the next block gets the same address depends on the size, so it tries three.
 *
 * kind: hazard
 * needs: device, host-register
 * source: lattice/quda 1639, pytorch/pytorch 16280
 */
#include "pinning.h"

void case_run(void)
{
    case_use_device();
    for (size_t bytes = 64 * MIB; bytes >= 64 * KIB; bytes /= 32) {
        void *first = heap_block(bytes);
        CHECK_CUDA(cudaHostRegister(first, bytes, cudaHostRegisterDefault));
        free(first);

        void *second = heap_block(bytes);
        register_and_use(second, bytes);
        free(second);
    }
}
